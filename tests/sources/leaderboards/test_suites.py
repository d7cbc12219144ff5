"""Who is ranked with whom, and against what."""

import pytest

from runs.catalog.lifecycle import append_event, retract
from runs.catalog.transactions import writing
from runs.models import Run
from sources.leaderboards.figures import main_figures
from sources.leaderboards.finding import all_boards, find_board, kernelbench_boards
from tests.sources.kernelbench_files.conftest import catalog, upstream_entries  # noqa: F401
from tests.sources.kernelbench_files.files import correct, failed, figures, write_evaluation, write_timings
from tests.sources.kernelbench_files.test_publishing import publish_file
from tests.support import hub, typescript_export
from tests.support.cast import signed_in
from tests.support.commands import imported
from tests.support.needs import shared
from tests.support.submissions import published

pytestmark = pytest.mark.django_db
TIMES = {"19_ReLU.py": 2.0, "22_Tanh.py": 3.0}
COMPILED = "baseline_time_torch_compile_inductor_default.json"
A100 = "NVIDIA A100-SXM4-80GB"


@pytest.fixture
def evaluate(tmp_path):
    def evaluate(name, results=None, **settings):
        path = write_evaluation(tmp_path, results or {"19": [correct(1.0)]})
        publish_file("eval", path, implementation=name, **settings)

    return evaluate


@pytest.fixture
def time_pytorch(tmp_path):
    def time_pytorch(times=TIMES, name="baseline_time_torch.json", **settings):
        publish_file("timing", write_timings(tmp_path, times, name), **settings)

    return time_pytorch


def names(board):
    return [entry.entrant.name for entry in board.entries]


def contests():
    return sorted((board.conditions.baseline, names(board)) for board in all_boards())


def speed_ups(entry):
    return {key: [result.speed_up for result in results] for key, results in entry.entrant.results.items()}


def timed_speed_ups(entry):
    return sorted(result.speed_up for result in entry.counted() if result.speed_up)


def test_evaluations_are_ranked_against_their_machines_baseline(evaluate, time_pytorch):
    time_pytorch()
    evaluate("Picky", {"19": [correct(0.25)]})
    evaluate("Whole", {"19": [correct(1.0)], "22": [correct(2.0)], "26": [correct(1.0)], "27": [failed()]})

    [board] = all_boards()

    whole, picky = board.entries
    assert (names(board), len(board.problems), board.problems_with_baseline) == (["Whole", "Picky"], 100, 2)
    assert speed_ups(whole) == {"19": [2], "22": [1.5], "26": [None], "27": [None]}
    assert (whole.measures.coverage, whole.measures.correctness, whole.measures.fast(1)) == (0.04, 0.03, 0.02)
    assert picky.measures.geometric_mean == pytest.approx((8 * 0.1) ** 0.5)
    assert whole.evidence == {"reported": 3}
    assert names(find_board(board.suite.slug, board.device.slug, board.conditions.slug)) == names(board)


@pytest.mark.usefixtures("catalog")
@pytest.mark.parametrize("otherwise", [{"dtype": "bf16"}, {"problems": "catalog"}, {"problems": "v0"}, {"gpu": A100}])
def test_entries_under_other_conditions_are_not_ranked_together(evaluate, time_pytorch, otherwise):
    time_pytorch()
    evaluate("Ours")
    gpu = {"gpu": A100} if "gpu" in otherwise else {}
    time_pytorch({"19_ReLU.py": figures(9.0, **({"hardware": A100} if gpu else {}))}, **otherwise | {"machine": "Far"})
    evaluate("Theirs", {"19": [correct(1.0, **gpu)]}, **otherwise)

    assert contests() == [("", ["Theirs"]), ("PyTorch eager", ["Ours"])]


def test_without_a_baseline_machines_with_one_gpu_are_ranked_by_correctness(evaluate):
    evaluate("Fast", {"19": [correct(0.1)]})
    evaluate("Right", {"19": [correct(5.0)], "22": [correct(5.0)]}, machine="Another")
    evaluate("In bf16", dtype="bf16")
    evaluate("Of version 0", problems="v0")
    evaluate("On an A100", {"19": [correct(gpu=A100)]})

    assert contests() == [("", ["In bf16"]), ("", ["Of version 0"]), ("", ["On an A100"]), ("", ["Right", "Fast"])]
    assert {entry.measures.geometric_mean for board in all_boards() for entry in board.entries} == {None}


def test_evaluations_from_two_machines_meet_by_correctness_even_when_each_has_a_baseline(evaluate, time_pytorch):
    time_pytorch()
    evaluate("Ours")
    time_pytorch(machine="Another")
    evaluate("Theirs", {"19": [correct(9.0)], "22": [correct(9.0)]}, machine="Another")

    assert contests() == [("", ["Theirs", "Ours"]), ("PyTorch eager", ["Ours"]), ("PyTorch eager", ["Theirs"])]


def test_each_timing_file_is_a_baseline_of_its_own(evaluate, time_pytorch):
    time_pytorch()
    time_pytorch({"19_ReLU.py": 0.5}, COMPILED)
    assert contests() == [("PyTorch eager", ["torch.compile (inductor)"])]

    evaluate("Agent")

    assert contests() == [
        ("PyTorch eager", ["torch.compile (inductor)", "Agent"]),
        ("torch.compile (inductor)", ["Agent"]),
    ]
    assert sorted(speed_ups(board.entries[-1])["19"] for board in all_boards()) == [[0.5], [2]]


def test_an_earlier_revision_of_one_problem_counts_as_missing(evaluate):
    both = {"12": [correct()], "19": [correct()]}
    evaluate("Before the edit", both, observed="2025-12-01")
    evaluate("After it", both, observed="2026-03-01")

    [board] = all_boards()

    assert [(entry.entrant.name, list(entry.entrant.results)) for entry in board.entries] == [
        ("After it", ["12", "19"]),
        ("Before the edit", ["19"]),
    ]
    assert "Before the edit ran another revision of these problems, which count as missing: 12." in board.notes


def test_version_0_has_the_problems_that_were_replaced(evaluate):
    evaluate("Old", {"50": [correct()], "51": [correct()], "101": [correct()]}, problems="v0")

    [board] = all_boards()

    assert list(board.entries[0].entrant.results) == ["50", "51"]
    assert not any(problem.weaknesses for problem in board.problems)


@pytest.mark.usefixtures("catalog")
def test_a_problem_that_nobody_tried_has_the_catalogs_title(evaluate):
    evaluate("Agent", {"22": [correct()]})

    [board] = [each for each in all_boards() if names(each) == ["Agent"]]

    assert (board.problems[18].title, board.problems[98].title) == ("ReLU", "Problem 99")


def test_only_the_first_sample_counts(evaluate, time_pytorch):
    time_pytorch()
    evaluate("Agent, sample 3", {"19": [failed(), correct(1.0, sample_id=1)], "22": [correct(1.0, sample_id=1)]})

    [entry] = all_boards()[0].entries

    assert (entry.entrant.name, speed_ups(entry), entry.measures.correctness) == ("Agent, sample 3", {"19": [None]}, 0)


def test_a_run_that_may_not_lead_wins_nothing(evaluate, time_pytorch):
    time_pytorch(TIMES | {"26_GELU_.py": 4.0, "27_SELU_.py": 4.0})
    results = {"19": correct(0.0001), "22": correct(0.1, excessive_speedup=True), "26": correct(), "27": correct()}
    evaluate("Agent", results)
    own = Run.objects.filter(source="kernelbench-eval")
    retract(own.get(operation__reference="level1/26"), "A mistake")
    with writing():
        append_event(Run, [own.get(operation__reference="level1/27").id], "disputed", "A doubt")

    [entry] = all_boards()[0].entries

    assert speed_ups(entry) == {"19": [None], "22": [None], "27": [4]}
    assert (entry.warnings["held"], entry.warnings["disputed"], entry.measures.correctness) == (1, 1, 0.02)


def test_a_submitter_is_ranked_only_against_their_own_baseline(evaluate, time_pytorch):
    time_pytorch()
    evaluate("Agent")
    client, answers = signed_in(), {"dtype": "fp32", "machine": "Desk"}
    published(client, {"19": [correct(1.0)]}, "eval_results.json", level="1", implementation="Agent", **answers)
    assert contests() == [("", ["Agent", "Agent"]), ("PyTorch eager", ["Agent"])]

    published(client, {"level1": {"19_ReLU.py": figures(8.0)}}, "baseline_time_torch.json", **answers)

    timed = {board.conditions.baseline: board.entries[0] for board in all_boards() if board.conditions.baseline}
    own = timed["PyTorch eager, timed by the submitter"]
    assert (speed_ups(timed["PyTorch eager"]), speed_ups(own)) == ({"19": [2]}, {"19": [8]})
    # Timing only the problem that went well does not make its speed-up the mean.
    assert own.measures.geometric_mean == pytest.approx((8 * 0.1**99) ** (1 / 100))


def test_a_board_and_its_evaluations_tell_of_a_disputed_baseline(client, evaluate, time_pytorch):
    time_pytorch()
    evaluate("Agent")
    slow = Run.objects.get(source="kernelbench-timing", operation__reference="level1/19")
    with writing():
        append_event(Run, [slow.id], "disputed", "Too slow")

    [board] = all_boards()
    for address in (board.get_absolute_url(), f"/evaluations/{board.entrants[0].evaluation}"):
        assert "The baseline of these problems is disputed: 19." in client.get(address).text


def test_a_real_evaluation_has_the_counts_of_its_file(django_assert_num_queries):
    path = shared("data/kernelbench-eval/rtx4090/codex_gpt55_retime_l1/eval_results.json")
    publish_file("eval", path)

    with django_assert_num_queries(7):
        [board] = kernelbench_boards(1)

    assert (board.entries[0].measures.coverage, board.entries[0].measures.correctness) == (0.54, 0.42)


def test_an_author_has_one_solution_for_all_workloads_of_a_definition(tmp_path):
    times = {"base": (4, 4), "a1": (1, 8), "a2": (8, 2), "b1": (2, 2), "c1": (1,)}
    traces = [hub.trace(name, time, rows=rows) for name, own in times.items() for rows, time in enumerate(own, start=1)]
    older = {"hardware": "NVIDIA B200", "libs": {"torch": "2.7.0"}}
    authors = {"base": "baseline", "a1": "gpt-5", "a2": "gpt-5-2025-08-07", "b1": "Ada", "c1": "claude-opus-4-1"}
    solutions = [hub.solution(name, author) for name, author in authors.items()]
    hub.write_dataset(tmp_path, [*traces, hub.trace("b1", 1, rows=1, environment=older)], solutions=solutions)
    imported("flashinfer", tmp_path)

    board = next(board for board in all_boards() if board.conditions.baseline)

    assert contests() == [("", ["Ada"]), (board.conditions.baseline, ["Ada", "gpt-5", "claude-opus-4-1"])]
    assert [timed_speed_ups(entry) for entry in board.entries] == [[2, 2], [0.5, 4], [4]]
    assert [(entry.entrant.tries, entry.measures.coverage) for entry in board.entries] == [(1, 1), (2, 1), (1, 0.5)]


def test_a_lone_baseline_does_not_decide_a_board_of_many_workloads(tmp_path):
    times = {"base": (4,), "quick": (1,), "thorough": (8, 8, 8)}
    traces = [hub.trace(name, time, rows=rows) for name, own in times.items() for rows, time in enumerate(own, start=1)]
    solutions = [hub.solution("base", "baseline"), hub.solution("quick", "Ada"), hub.solution("thorough", "Elm")]
    imported("flashinfer", hub.write_dataset(tmp_path, traces, solutions=solutions))

    [board] = all_boards()

    assert [(entry.entrant.name, timed_speed_ups(entry)) for entry in board.entries] == [("Elm", [0.5]), ("Ada", [4])]
    assert [figure.key for figure in main_figures(board)] == ["correctness", "fast_1", "geometric_mean", "coverage"]


def test_gpu_modes_entrants_are_measured_against_the_fastest_for_each_problem(tmp_path):
    def submission(entrant, operation, seconds, **more):
        entry = typescript_export.invented(
            name=f"{entrant} {seconds}", operation=operation, version=str(seconds), **more
        )
        return typescript_export.rows_of(typescript_export.over_a_suite(entry, seconds), entrant)

    rows = [submission("Ada", "Sort", 1), submission("Bo", "Sort", 2), submission("Bo", "Sort", 3)]
    rows += [submission("Bo", "Scan", 5), submission("Ada", "Scan", 4, gpu=A100)]
    imported("kernelindex", typescript_export.write_export(tmp_path / "catalog.jsonl", *rows))

    on_a100, on_h100 = all_boards()

    assert (names(on_a100), names(on_h100)) == (["Ada"], ["Bo", "Ada"])
    assert [entry.measures.geometric_mean for entry in on_h100.entries] == pytest.approx([0.5**0.5, 0.1**0.5])
    assert [source.slug for source in on_h100.sources] == [typescript_export.GPU_MODE]
