"""The fastest known run of a primitive's case, among all its comparison groups. The figures are invented."""

from dataclasses import replace

import pytest

from runs.catalog.lifecycle import restore, retract
from runs.catalog.verify import find_differences
from runs.manifests.provenance import Provenance
from runs.models import FastestKnown
from runs.publish import publish
from runs.queries.fastest_known import selections
from runs.queries.matches import Match, matches
from runs.search.finding.tallied_leaders import leaders_of_tallies, tallies_of
from runs.vocabulary.primitives import PrimitiveCase
from sources.imports.importing import import_source
from tests.support.aiconfigurator import write_table
from tests.support.entries import fresh
from tests.support.primitives import GEMM, H100_SLUG, fastest_known, gemm, make_case_entry, publish_case

pytestmark = pytest.mark.django_db


def test_the_lowest_figure_of_any_group_leads_and_the_ranks_stay_apart():
    crowd = [publish_case(GEMM, 60_000 + n, name) for n, name in enumerate(["Ash", "Birch", "Cedar"])]
    alone = publish_case(GEMM, 50_000, "Elm", operation="Another source's product")
    row = fastest_known(GEMM)
    assert (row.best, row.runner_up, row.lead, row.group_count) == (alone, crowd[0], 1.2, 2)
    assert row.floor_share == alone.floor_share == alone.roofline.share
    assert fresh(crowd[0]).rank == alone.rank == 1


@pytest.mark.any_database
def test_other_shapes_dtypes_passes_variants_and_gpus_do_not_compete():
    others = [gemm(m=65), gemm(dtype="fp16"), gemm(pass_name="backward"), gemm(variant="no-grad")]
    entries = [make_case_entry(case, 50_000, "Other") for case in others]
    publish([*entries, make_case_entry(GEMM, 50_000, "Other", gpu="NVIDIA H200")])
    run = publish_case(GEMM, 90_000)
    assert (fastest_known(GEMM).best, fastest_known(GEMM).runner_up) == (run, None)
    assert FastestKnown.objects.count() == 6


@pytest.mark.any_database
def test_a_makers_other_backend_is_no_rival_and_a_submitter_cannot_pose_as_that_maker():
    publish([make_case_entry(GEMM, 50_000, "Elm (one)"), make_case_entry(GEMM, 51_000, "Elm (another)")])
    assert (fastest_known(GEMM).maker, fastest_known(GEMM).runner_up) == ("Elm", None)
    publish_case(GEMM, 40_000, "Elm (mine)", harness="Mine", provenance=Provenance(owner="someone"))
    assert (fastest_known(GEMM).maker, fastest_known(GEMM).runner_up_maker) == ("Elm (submitted)", "Elm")


def test_only_runs_that_may_lead_count():
    publish_case(GEMM, 30_000, "Failed", status="incorrect_numerical")
    publish_case(GEMM, 100, "Held")
    assert fastest_known(GEMM) is None
    publish_case(GEMM, 40_000, "Elm", external_id="elm")
    newer = publish_case(GEMM, 50_000, "Elm", external_id="elm", observed="2026-02-01T00:00:00.000Z")
    assert fastest_known(GEMM).best == newer
    slower = publish_case(GEMM, 60_000, "Ash", harness="Another")
    retract(newer, "Wrong")
    assert fastest_known(GEMM).best == slower
    restore(fresh(newer), "Right after all")
    assert fastest_known(GEMM).best == newer
    assert list(find_differences()) == []


def test_leaders_are_ordered_by_contested_shapes():
    races = {1: (50_000, 100_000), 2: (50_000, 400_000), 3: (60_000, 50_000)}
    entries = [
        make_case_entry(gemm(m), latency, name)
        for m, latencies in races.items()
        for name, latency in zip(("Elm", "Ash"), latencies, strict=True)
    ]
    publish(entries + [make_case_entry(gemm(m), 50_000, "Unopposed") for m in (4, 5, 6)])
    (selection,) = selections("gemm")
    assert (selection.shapes, selection.contested) == (6, 3)
    leaders = leaders_of_tallies(tallies_of(selection.rows()))
    assert [(each.maker, each.shapes, each.contested, each.lead) for each in leaders] == [
        ("Elm", 2, 2, pytest.approx(4)),
        ("Ash", 1, 1, pytest.approx(1.2)),
        ("Unopposed", 3, 0, None),
    ]


def test_a_case_is_matched_exactly_or_by_the_nearest_of_its_pass(django_assert_num_queries):
    publish(make_case_entry(case) for case in (GEMM, gemm(k=16384), gemm(m=1, dtype="fp8", variant="block-scales")))
    asked = [
        GEMM,
        gemm(k=14336),
        gemm(dtype="fp16"),
        gemm(m=1, dtype="fp8"),
        replace(GEMM, pass_name="backward"),
        gemm(m=10**6),
        PrimitiveCase("rmsnorm", {"tokens": 64, "hidden": 4096}, "bf16"),
    ]
    # The catalog's version, the shapes of two primitives, and the rows.
    with django_assert_num_queries(4):
        found = [(match.kind, *match.differences) for match in matches(asked, H100_SLUG)]
    assert found == [
        ("exact",),
        ("nearest", "k = 16384, not 14336"),
        ("nearest", "bf16, not fp16"),
        ("nearest", "block scales"),
        ("none",),
        ("none",),
        ("none",),
    ]


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("asked", "found", "difference"),
    [
        ("block-scales+balanced", "balanced", "lacks “block scales”"),
        ("block-scales+balanced", "block-scales+uniform", "uniformly random routing, not balanced routing"),
        ("balanced", "ungated+balanced", "experts without a gate"),
    ],
)
def test_a_nearest_case_names_only_the_part_of_its_variant_that_differs(asked, found, difference):
    match = Match(gemm(variant=asked), FastestKnown(case_key=gemm(variant=found).key))
    assert match.differences == [difference]


@pytest.mark.parametrize(("version", "leader"), [("1.0.0", "vLLM"), ("1.3.0rc20", "TensorRT-LLM")])
def test_decoding_that_was_timed_without_its_values_never_leads(tmp_path, version, leader):
    write_table(tmp_path, table="generation_attention")
    write_table(tmp_path, [{"latency": 1.0}], table="generation_attention", framework="trtllm", version=version)
    import_source("aiconfigurator", str(tmp_path))
    best = FastestKnown.objects.get().best
    assert best.implementation.maker == leader
    assert (best.rank, best.holds_record, best.group.leader_id, best.group.ranked_count) == (1, True, best.id, 2)
