"""How a primitive's page chooses, words and draws, without a database. The figures are invented."""

from dataclasses import replace
from itertools import product
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelindex.lib.web.charts import Look
from kernelindex.lib.web.paging import BadParameter
from runs.models import Device
from runs.pages.primitives.charts import overview_chart, sweep_chart
from runs.pages.primitives.verdict import verdict
from runs.policy.roofline import floor_of
from runs.policy.work import work_of_case
from runs.queries.fastest_known import Selection
from runs.queries.primitives.question import ALL_AXES, CHOICES, Question
from runs.queries.primitives.samples import Timing
from runs.queries.primitives.sweeps import Sweep, longest_sweep, sweep_among
from runs.search.finding.tallied_leaders import TalliedLeader
from runs.search.index.shape_tree import EMPTY, Mark
from runs.vocabulary.primitives import PRIMITIVES, splits_a_loss
from tests.support.primitive_pages import decode, geglu
from tests.support.primitives import H100, gemm

DEVICES = [Device(slug=slug, name=name) for slug, name in {"sxm": H100, "pcie": "H100 PCIe", "b200": "B200"}.items()]
# The most contested first.
SELECTIONS = [
    Selection("gemm", *choices, shapes=9, contested=contested)
    for *choices, contested in (
        ("b200", "", "fp8", "forward", "block-scales", 9),
        ("sxm", "", "bf16", "backward", "", 8),
        ("pcie", "", "bf16", "forward", "", 7),
        ("b200", "", "fp8", "forward", "", 6),
        ("sxm", "", "bf16", "forward", "", 5),
        ("sxm", "", "", "forward", "", 0),
    )
]


@pytest.mark.parametrize(
    ("asked", "place", "unmet"),
    [
        ({}, 2, []),
        ({"gpu": "h100"}, 2, []),
        ({"gpu": "h100 sxm"}, 4, []),
        ({"gpu": "sxm", "dtype": ""}, 5, []),
        ({"gpu": "b200", "dtype": "", "pass": ""}, 3, []),
        ({"dtype": "e4m3", "variant": "block-scales"}, 0, []),
        ({"pass": "Backward"}, 1, []),
        ({"gpu": "b200", "dtype": "bf16"}, 3, ["dtype"]),
        ({"gpu": "l4", "dtype": "fp8"}, 3, ["gpu"]),
    ],
)
def test_what_is_left_out_is_filled_in_and_the_gpu_is_kept_first(asked, place, unmet):
    question = Question.read(PRIMITIVES["gemm"], asked, DEVICES)
    chosen = question.closest(SELECTIONS)
    assert (SELECTIONS.index(chosen), question.unmet_by(chosen)) == (place, unmet)


def test_a_selection_that_has_the_shape_is_preferred(monkeypatch):
    monkeypatch.setattr(Question, "shapes_in", lambda _, each: [(64, 64, 64)] if each is SELECTIONS[0] else [])
    assert Question(PRIMITIVES["gemm"], axes={"m": 64}).closest(SELECTIONS) == SELECTIONS[0]


def test_a_loss_is_shown_with_both_passes_since_fused_ones_divide_the_work_otherwise():
    passes = [Selection("cross-entropy", "sxm", "", "bf16", name, "", 9, 9) for name in ("forward", "backward", "full")]
    assert Question(PRIMITIVES["cross-entropy"]).closest(passes).pass_name == "full"
    assert [splits_a_loss("cross-entropy", each.pass_name, "") for each in passes] == [True, True, False]
    assert not splits_a_loss("cross-entropy", "forward", "no-grad")
    assert not splits_a_loss("softmax", "forward", "")


def test_a_variant_is_read_in_any_order_and_a_window_may_be_zero():
    question = Question.read(PRIMITIVES["attention-decode"], {"variant": "uneven fp8-kv", "window": "0"}, [])
    assert (question.choices, question.axes) == ({"variant": ["fp8-kv+uneven"]}, {"window": 0})


@settings(max_examples=60, derandomize=True)
@given(st.sampled_from([*CHOICES, *ALL_AXES]), st.text(max_size=20) | st.integers().map(str))
def test_any_parameter_is_read_or_refused_by_its_name(name, value):
    try:
        question = Question.read(PRIMITIVES["gemm"], {name: value}, DEVICES)
    except BadParameter as error:
        assert str(error).startswith(f"{name}: ")
    else:
        assert all(0 < size < 10**13 for size in question.axes.values())


def leader(maker, shapes, contested, rivals=("Oak",)):
    return TalliedLeader(maker, shapes, contested, 1.5 if contested else None, 0, list(rivals), {}, 1, "")


@pytest.mark.parametrize(
    ("leaders", "sentence"),
    [
        ([("Elm", 6, 6)], "Elm is the fastest in all 6 shapes. In those it is on average 1.50× as fast as Oak."),
        (
            [("Elm", 1, 1), ("Ash", 9, 0)],
            "Elm is the fastest in the one contested shape. There it is 1.50× as fast as Oak.",
        ),
        ([("Elm", 3, 3), ("Ash", 3, 3), ("Yew", 1, 1)], "Elm and Ash are each the fastest in 3 of 7 shapes."),
        ([(name, 1, 1) for name in "ABCD"], "4 makers are each the fastest in 1 of 4 shapes."),
        ([("Elm", 2, 0), ("Ash", 1, 0)], "Nobody has a rival: each of these 3 shapes was measured for one maker only."),
    ],
)
def test_the_verdict_crowns_only_who_beat_a_rival_most_often(leaders, sentence):
    assert verdict([leader(*each) for each in leaders]) == sentence


def test_a_lead_within_the_drift_of_a_clock_is_too_close_to_call():
    assert verdict([replace(leader("Elm", 6, 6), lead=1.01)]).endswith("as fast as Oak, which is too close to call.")


def test_a_line_follows_the_size_axis_where_it_can_and_passes_through_a_chosen_shape():
    along_m, along_k = [gemm(m) for m in (1, 8, 64)], [gemm(1, k=k) for k in (8, 16, 32, 64)]
    assert sweep_of(along_m + along_k) == Sweep("m", {"n": 4096, "k": 4096})
    assert sweep_of(along_m[:2] + along_k) == Sweep("k", {"m": 1, "n": 4096})
    assert sweep_of(along_m + along_k, through=gemm(1, k=8)) == Sweep("k", {"m": 1, "n": 4096})
    assert sweep_of([gemm(1), gemm(2, n=8)]) is None
    assert sweep_of([decode(1, window=0), decode(1, window=128)]) is None


def sweep_of(cases, through=None):
    return longest_sweep(cases[0].definition, {case.sizes for case in cases}, through and through.sizes)


def test_among_too_many_shapes_to_compare_a_whole_line_is_still_found():
    grid = EMPTY.changed(dict.fromkeys(product(range(1, 31), range(1, 6), range(1, 6)), Mark(False, (), ())))
    sweep = sweep_among(PRIMITIVES["gemm"], grid)
    assert (sweep.axis, len(grid.with_sizes([None, *sweep.fixed.values()]))) == ("m", 30)


def drawn(chart, cases, *arguments, gpu=H100):
    """Each case at half the speed that an H100's floor allows."""
    timings = []
    for case in cases:
        work = work_of_case(case)
        timings.append(Timing(case, work, 2 * floor_of(work, H100).ns if work else 1000, "Elm", uuid4(), ()))
    return chart(timings, *arguments, gpu, {"Elm": Look(0)})


@pytest.mark.parametrize(
    ("cases", "across", "height", "peak"),
    [
        ([gemm(1), gemm(64, k=512), gemm(4096), gemm(8192, n=8192)], "FLOPs per byte moved", "TFLOP/s", 989.5),
        ([gemm(4096), gemm(8192, n=8192)], "FLOPs", "TFLOP/s", 989.5),
        ([geglu(16), geglu(65536)], "bytes moved", "GB/s", 3350),
    ],
)
def test_one_roof_holds_for_every_shape(cases, across, height, peak):
    plot = drawn(overview_chart, cases)
    assert (plot.x.title, plot.y.title) == (across, height)
    (roof,), (series,) = plot.roofs, plot.series
    (left, low), (_, high) = roof.corners[0], roof.corners[-1]
    assert high == pytest.approx(peak)
    assert [2 * dot.y for dot in series.dots] == [pytest.approx(min(high, low * dot.x / left)) for dot in series.dots]
    assert len(roof.corners) == 2 or roof.corners[1] == pytest.approx((989.5 / 3.35, 989.5))


def test_an_unknown_peak_has_no_roof_and_unknown_work_is_drawn_as_latency():
    plot = drawn(sweep_chart, [gemm(1), gemm(64)], "m", gpu="Some new card")
    assert (plot.y.title, plot.roofs) == ("TFLOP/s", [])
    plot = drawn(sweep_chart, [decode(1, dtype=""), decode(2, dtype="")], "batch")
    assert (plot.y.title, plot.roofs) == ("latency (lower is better)", [])
