"""Which run is current, whoever gives what and in whichever order."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

import pytest
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from runs.catalog.lifecycle import retract
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Provenance
from runs.models import Run
from runs.policy.succession import Version, lines_of
from tests.support.commands import counts, imported
from tests.support.entries import documents_of, make_entry
from tests.support.kernelbench import FakeUpstream

RELU = "level1/19_ReLU.py"
START = datetime(2026, 1, 1, tzinfo=UTC)


def versions_of(days_measured, provenance, *, is_handed_in):
    """Given one after the other."""
    return [
        Version(
            id=UUID(int=number),
            workload="w",
            device="d",
            figures=(number,),
            observed_at=START + timedelta(days=day),
            published_at=START + timedelta(days=100 + number),
            provenance=provenance,
            is_handed_in=is_handed_in,
        )
        for number, day in enumerate(days_measured)
    ]


days = st.lists(st.integers(0, 5), min_size=1, max_size=6)


@given(days, st.randoms())
def test_what_an_owner_gives_later_wins_whatever_its_date(days_measured, random):
    versions = versions_of(days_measured, Provenance(owner="someone"), is_handed_in=True)
    assert lines_of(random.sample(versions, len(versions))) == [versions]


@given(days, st.booleans(), st.randoms())
def test_dated_runs_without_an_owner_go_by_their_dates(days_measured, is_handed_in, random):
    versions = versions_of(days_measured, Provenance(), is_handed_in=is_handed_in)
    assert lines_of(random.sample(versions, len(versions))) == [sorted(versions, key=lambda each: each.observed_at)]


@given(days, st.data())
def test_ready_made_runs_replace_only_those_of_their_own_workload_and_gpu(days_measured, data):
    versions = [
        replace(each, workload=data.draw(st.sampled_from("ab")), device=data.draw(st.sampled_from("xy")))
        for each in versions_of(days_measured, Provenance(reader="manifests/1"), is_handed_in=True)
    ]
    lines = lines_of(versions)
    cases = sorted(case for line in lines for case in {(each.workload, each.device) for each in line})
    assert cases == sorted({(each.workload, each.device) for each in versions})
    assert (len(lines), sum(map(len, lines))) == (len(cases), len(versions))


@pytest.fixture
def give(db, tmp_path):
    def import_table(milliseconds, observed=None):
        (tmp_path / "toy.csv").write_text(f"N,Mine\n1024,{milliseconds}\n")
        stated = ["gpu=L4", "machine=desk", "unit=ms", "operation=toy", *([f"observed={observed}"] if observed else [])]
        imported("triton-csv", tmp_path / "toy.csv", *(word for pair in stated for word in ("--set", pair)))
        assert list(find_differences()) == []
        return [run.latency_ns / 10**6 for run in Run.objects.listed()]

    return import_table


@pytest.mark.parametrize("days_ago", [0, 30])
def test_a_dated_correction_replaces_an_undated_table_and_the_other_way_round(give, days_ago):
    give(9)
    assert give(2, (timezone.now() - timedelta(days=days_ago)).date()) == [2]
    assert give(3) == [3]
    assert give(9) == [9]


def test_dated_tables_go_by_date_and_on_one_day_by_which_was_given_last(give):
    give(2, "2026-03-05")
    assert give(1, "2026-03-01") == [2]
    assert give(3, "2026-03-05") == [3]
    assert give(2, "2026-03-05") == [2]
    assert give(1, "2026-03-01") == [2]


def test_a_retracted_run_does_not_supersede_what_is_given_afterwards(give):
    give(9, "2026-03-05")
    retract(Run.objects.get(), "The date and the figure are wrong")
    assert give(2, "2026-03-01") == [2]


def test_a_committed_timing_follows_the_dtype_that_was_stated_last(db, tmp_path):
    upstream = FakeUpstream(tmp_path)
    upstream.problems({RELU: 2.0})
    upstream.commit("2026-02-01T00:00:00Z")
    for dtype in ("bf16", "fp32", "bf16", "bf16", "fp32"):
        imported("kernelbench", upstream.path, "--set", f"dtype={dtype}")
        assert Run.objects.listed().get().group.workload.dtypes == dtype
        upstream.write("README.md", f"{timezone.now()}")
        upstream.commit("2026-02-02T00:00:00Z")
    assert (Run.objects.count(), list(find_differences())) == (2, [])


def manifests_file(path, entries):
    path.write_text(json.dumps([document for entry in entries for document in documents_of(entry)]))
    return path


def test_shapes_and_gpus_under_one_external_id_are_all_listed_and_each_has_its_own_successor(db, tmp_path):
    cases = [{"size": 64}, {"size": 128}, {"size": 64, "gpu": "NVIDIA L4"}]
    together = [make_entry(external_id="submission/1", **case) for case in cases]
    assert counts(imported("manifests", manifests_file(tmp_path / "all.json", together))) == (3, 0, 0, 0)
    later = make_entry(5000, external_id="submission/1", size=128, observed="2026-02-01T00:00:00Z")
    assert counts(imported("manifests", manifests_file(tmp_path / "later.json", [later]))) == (1, 0, 1, 0)
    assert Run.objects.get(id=later.run.id).supersedes == together[1].run.id
    assert (Run.objects.listed().count(), list(find_differences())) == (3, [])


def test_a_file_with_two_versions_of_one_date_changes_nothing_when_it_is_read_again(db, tmp_path):
    file = manifests_file(tmp_path / "two.json", [make_entry(latency, external_id="x") for latency in (1000, 2000)])
    imported("manifests", file)
    before = list(Run.objects.order_by("id").values())
    assert counts(imported("manifests", file)) == (0, 2, 0, 0)
    assert list(Run.objects.order_by("id").values()) == before
