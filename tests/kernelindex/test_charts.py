from hypothesis import given
from hypothesis import strategies as st

from kernelindex.lib.web.charts import TONES, Axis, Part, Plot, stack
from runs.display.looks import looks_of


@given(st.lists(st.floats(1e-9, 1e15), min_size=1, max_size=5))
def test_a_logarithmic_axis_holds_its_values_and_has_a_few_ticks(values):
    axis = Axis.log("", values)
    assert all(0 < axis.percent(value) < 100 for value in [*values, *dict(axis.ticks)])
    assert 1 <= len(axis.ticks) <= 6


def test_sizes_are_labelled_as_far_as_there_is_room():
    assert [label for _, label in Axis.of_sizes("m", [2**n for n in range(25)]).ticks] == [
        *("1", "32", "1,024", "32,768", "1.05M")
    ]


def test_a_plot_counts_from_its_top_left():
    plot = Plot(Axis.log("", [1, 100]), Axis.linear("", 8, []))
    assert plot.line_through([(1, 0), (10, 2), (100, 8)]) == "M4,100 50,75 96,0"


def test_the_parts_of_a_bar_lie_end_to_end():
    placed = stack([Part("a", 74, ""), Part("b", 1, ""), Part("c", 25, "")])
    assert [(each.start, each.width, each.has_room_for_number) for each in placed] == [
        *((0, 74, True), (74, 1, False), (75, 25, True))
    ]


def test_a_maker_keeps_its_look_whoever_else_is_drawn():
    crowded = looks_of(["Liger (cutile)", "Liger (triton)", "PyTorch eager", "gpt-5", "vLLM 0.12"])
    for name, alone in [("Liger (cutile)", "Liger-Kernel"), ("PyTorch eager", "PyTorch"), ("vLLM 0.12", "vLLM")]:
        assert crowded[name] == looks_of([alone])[alone]


@given(st.sets(st.text(max_size=3), max_size=20))
def test_the_series_of_a_chart_differ_in_colour_while_colours_last_and_then_in_mark(names):
    looks = looks_of(names).values()
    assert len({look.tone for look in looks}) == min(len(names), TONES)
    assert len({(look.tone, look.mark) for look in looks}) == len(names)
