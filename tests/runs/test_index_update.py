"""A write to a large operation reads only its own groups, and leaves the index as a rebuild would."""

import random
from dataclasses import replace

import pytest

from runs.catalog.derive import index, index_update
from runs.catalog.lifecycle import append_event, restore, retract
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Provenance
from runs.models import Operation, OperationTerm, Run
from runs.publish import publish
from tests.support.entries import make_entry, manifest, publish_run
from tests.support.primitives import gemm, make_case_entry

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]


@pytest.fixture
def read_whole(monkeypatch):
    """Every operation with a listed run counts as large. Gives the slugs of those that are read whole all the same."""
    monkeypatch.setattr(index_update, "_MANY_GROUPS", 1)
    monkeypatch.setattr(index_update, "_GROUPS_FOR_EACH_RANKED", 0)
    slugs, update_index = [], index.update_index
    monkeypatch.setattr(index, "update_index", lambda given: (slugs.extend(given), update_index(given)))
    return slugs


def index_differences():
    changes = [*index.operation_changes(Operation.objects.values_list("slug", flat=True))]
    return [line for change in (*changes, *index.term_changes(index.all_terms())) for line in change.describe()]


def random_entry(rng):
    m, name, gpu = rng.choice([1, 64, 4096]), rng.choice(["Ash", "Birch", "Elm"]), rng.choice(["H100 PCIe", "L4"])
    return make_case_entry(
        # The site would take over a workload that a submitter had described.
        gemm(8 if name == "Elm" else m),
        rng.randrange(20_000_000, 90_000_000),
        name,
        gpu=f"NVIDIA {gpu}",
        observed=f"2026-01-0{rng.randint(1, 4)}T00:00:00.000Z",
        external_id=f"{m} {name} {gpu}",
        status=rng.choice(["passed"] * 5 + ["runtime_error"]),
        project=manifest("SoftwareProject", "Trees", {"name": "Trees"}) if name != "Elm" else None,
        provenance=Provenance(owner="someone" if name == "Elm" else None),
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_index_follows_publishing_superseding_retracting_and_restoring(read_whole, seed):
    rng = random.Random(seed)
    publish([make_case_entry(gemm(8), 20_000_000, "Oak")])
    first = Run.objects.get()
    read_whole.clear()
    for step in range(18):
        runs = list(Run.objects.exclude(id=first.id).order_by("digest"))
        if step < 2 or rng.random() < 0.4:
            publish([random_entry(rng) for _ in range(rng.randint(1, 4))])
        else:
            run = rng.choice(runs)
            (restore if run.is_retracted else retract)(run, "Checked")
        assert index_differences() == [], step
    assert Run.objects.filter(superseded_by__isnull=False).exists()
    assert read_whole == []


def test_what_ranks_do_not_show_is_found_by_reading_the_operation_whole(read_whole):
    run = publish_run(external_id="a")
    own = make_entry(name="Mine", provenance=Provenance(owner="someone"))
    renamed = own.implementation.model_copy(
        update={"metadata": own.implementation.metadata.model_copy(update={"title": "Renamed"})}
    )
    for write in (
        lambda: append_event(Run, [run.id], "vanished", "Gone"),
        lambda: publish([own]),
        lambda: publish([replace(own, implementation=renamed)]),
        lambda: append_event(Run, Run.objects.values_list("id", flat=True), "retracted", "Wrong"),
    ):
        write()
        assert index_differences() == []
    assert not OperationTerm.objects.exists()


def test_an_index_that_cannot_be_subtracted_from_is_made_anew(read_whole):
    run = publish_run(size=64)
    publish_run(size=128)
    OperationTerm.objects.update(mentions=0)
    retract(run, "Wrong")
    assert list(find_differences()) == []
