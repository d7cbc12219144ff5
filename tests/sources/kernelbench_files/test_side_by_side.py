import csv
import io
import json
from random import Random
from unittest.mock import patch

import pytest
from django.core import signing
from django.core.management import CommandError

from kernelindex.lib.web.formats import FORMATS
from runs.models import Run
from runs.vocabulary.weak_problems import Weakness
from sources.leaderboards import finding
from sources.scoring import weak
from sources.scoring.page import carried_tables, uploads
from tests.sources.kernelbench_files.files import correct, failed, figures, write_evaluation
from tests.support.commands import imported, run_command
from tests.support.needs import shared
from tests.support.submissions import as_file
from tests.support.web import page, words

# Every baseline is 2 ms. Both solve 1 and 2, and their times differ materially on 2 alone.
QUICK = {1: correct(1.0), 2: correct(0.5), 3: correct(4.0), 4: failed(compiled=False)}
CAREFUL = {
    1: [correct(1.2), correct(1.0, sample_id=1), failed(2)],
    2: [correct(1.0), failed(1), failed(2)],
    3: [failed(0), failed(1), failed(2)],
    4: [correct(8.0)],
    5: [failed(0), correct(2.0, sample_id=1), failed(2)],
}
ON_AN_A100 = {1: correct(gpu="NVIDIA A100-SXM4-40GB")}
RELEASED_HEADER = (
    "level,problem,name,status,compiled,correct,runtime_ms,baseline_ms,speed_up,samples,correct_samples,warnings"
)
ZEROS = Weakness("zeros", "Zeros pass", "Zeros are within the tolerance.")


def timings_named(title_of):
    return {f"level{level}": {f"{n}_{title_of(level, n)}.py": figures(2.0) for n in range(1, 101)} for level in (1, 2)}


TIMINGS = timings_named(lambda level, number: "Invented")


@pytest.fixture
def command(db, tmp_path):
    """Runs the command. Each evaluation among its arguments is written to a folder named run0, run1, and so on."""
    (timings := tmp_path / "timings.json").write_text(json.dumps(TIMINGS))

    def run(*arguments):
        evaluations = [place for place, argument in enumerate(arguments) if isinstance(argument, dict)]
        written = list(arguments)
        for number, place in enumerate(evaluations):
            (folder := tmp_path / f"run{number}").mkdir(exist_ok=True)
            write_evaluation(folder, arguments[place])
            written[place] = folder
        has_baseline = any(str(argument).startswith("--baseline=") for argument in written)
        return run_command("score_kernelbench", *written, *([] if has_baseline else [f"--baseline={timings}"]))

    return run


@pytest.fixture
def scored(command):
    return lambda *arguments: json.loads(command(*arguments, "--json"))


@pytest.fixture
def problem_2_is_weak(monkeypatch):
    monkeypatch.setattr(weak, "weaknesses_of", lambda level, number, dtype: (ZEROS,) if number == 2 else ())
    monkeypatch.setattr(weak, "is_another_problem", lambda *problem: False)


def post(client, *evaluations, timings=TIMINGS, **fields):
    names = ["evaluation", *(f"evaluation_{row}" for row in range(2, len(evaluations) + 1))]
    files = {name: as_file(each, "eval_results.json") for name, each in zip(names, evaluations, strict=True) if each}
    return client.post("/score", {"level": 1, "timings": as_file(timings), **files, **fields})


def downloaded(client, shown, label):
    button = shown.select_one(f'button[aria-label="{label}"]')
    return client.post("/score.csv", {"table": button.parent.input["value"], "format": button["value"]})


@pytest.mark.any_database
def test_two_evaluations_score_and_differ_as_worked_out_by_hand(scored):
    (comparison,) = scored(QUICK, CAREFUL, "--level=1")["comparisons"]
    assert [entrant["name"] for entrant in comparison["entrants"]] == ["run0", "run1"]
    quick, careful = (entrant["score"] for entrant in comparison["entrants"])
    assert quick["pass_at_k"] == {"1": 0.03}
    # Problem 4 has one sample, so it counts for k = 1 alone.
    assert careful["pass_at_k"] == pytest.approx({"1": (4 / 3 + 1) / 100, "2": (1 + 4 / 3) / 100, "3": 0.03})
    assert quick["geometric_mean_of_all"] == pytest.approx((2 * 4 * 0.5 * 0.1**97) ** 0.01)
    differences = {each["problem"]: each["differs_in"] for each in comparison["differences"]}
    assert differences == {2: ["speed"], 3: ["correctness"], 4: ["correctness"]}


@pytest.mark.any_database
def test_each_of_several_scores_as_it_does_alone(scored):
    assert scored(QUICK, "--level=1") == scored(QUICK, CAREFUL, "--level=1")["evaluations"][0] | {"catalog": []}


@pytest.mark.any_database
def test_leaving_a_slow_problem_out_raises_only_the_mean_of_the_correct_ones(scored):
    (comparison,) = scored(QUICK, {1: QUICK[1], 2: QUICK[2]}, "--level=1")["comparisons"]
    whole, picked = (entrant["score"] for entrant in comparison["entrants"])
    assert picked["geometric_mean_speed_up"] > whole["geometric_mean_speed_up"]
    assert picked["geometric_mean_of_all"] < whole["geometric_mean_of_all"]


@pytest.mark.any_database
def test_the_levels_of_one_name_are_added_up_and_a_missing_level_counts_against_it(command, scored):
    arguments = QUICK, "--name=A", "--level=1", CAREFUL, "--name=A", "--level=2", QUICK, "--name=B", "--level=1"
    both, first, second = scored(*arguments)["comparisons"]
    assert [each["levels"] for each in (both, first, second)] == [[1, 2], [1], [2]]
    totals = [(each["levels"], each["score"]["correct"], each["score"]["fast_p"]["1"]) for each in both["entrants"]]
    assert totals == [([1, 2], 6, 4 / 200), ([1], 3, 2 / 200)]
    assert "B has no level 2" in command(*arguments)


@pytest.mark.any_database
def test_other_conditions_never_share_a_table(command, scored, tmp_path):
    (other := tmp_path / "other.json").write_text(json.dumps(TIMINGS))
    for kind, arguments in {
        "GPU": [ON_AN_A100],
        "precision": [QUICK, "--dtype=fp32", "--dtype=bf16"],
        "baseline": [QUICK, f"--baseline={tmp_path / 'timings.json'}", f"--baseline={other}"],
    }.items():
        comparisons = scored(QUICK, *arguments, "--level=1")["comparisons"]
        assert [len(each["entrants"]) for each in comparisons] == [1, 1]
        assert comparisons[0]["conditions"] != comparisons[1]["conditions"]
        assert f"differ in {kind}." in command(QUICK, *arguments, "--level=1")


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--level=1", "--level=2"], "there are 3 evaluations, and --level is given 2 times"),
        (["--level=1", *["--name=A"] * 4], "--name is given 4 times"),
        (["--level=1", "--name=A"], "run0/eval_results.json and .*run1/eval_results.json are both “A” at level 1"),
    ],
)
def test_the_command_refuses_options_that_do_not_match_its_files(command, options, cause):
    with pytest.raises(CommandError, match=cause):
        command(QUICK, QUICK, QUICK, *options)


@pytest.mark.any_database
def test_weak_problems_are_flagged_and_left_out_of_a_second_score(client, command, scored, problem_2_is_weak):
    report = scored(QUICK, "--level=1")
    assert [(each["problem"], each["weaknesses"][0]["code"]) for each in report["weak_problems"]] == [(2, "zeros")]
    assert (report["scores"]["kernelbench"]["correct"], report["problems"][1]["weaknesses"]) == (3, "zeros")
    assert report["without_weak_problems"]["fast_p"]["1"] == 1 / 99
    for evaluations in ([QUICK], [QUICK, CAREFUL]):
        assert "2 (zeros pass)" in command(*evaluations, "--level=1")
        shown = words(post(client, *evaluations))
        assert all(text in shown for text in ("Zeros pass", ZEROS.reason, "1.0% (1/99)"))


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("names", "flagged"),
    [(["19_ReLU.py"], True), (["19_Other.py"], False), (["19_ReLU.py", "97_CosineSimilarityLoss.py"], False)],
)
def test_a_weakness_of_todays_problem_is_not_claimed_of_another(scored, tmp_path, monkeypatch, names, flagged):
    monkeypatch.setattr(weak, "weaknesses_of", lambda level, number, dtype: (ZEROS,) if number == 19 else ())
    (path := tmp_path / "named.json").write_text(json.dumps({"level1": dict.fromkeys(names, figures())}))
    assert bool(scored(QUICK, "--level=1", f"--baseline={path}")["weak_problems"]) == flagged


@pytest.mark.any_database
def test_a_visitor_sees_evaluations_side_by_side_and_downloads_every_table(client, command):
    shown = page(post(client, QUICK, CAREFUL, name="run0", name_2="run1"))
    assert [cell.text for cell in shown.select_one(".score-measures").select("thead th")] == ["Measure", "run0", "run1"]
    assert [" ".join(each.text.split()) for each in shown.select(".score-summary li")] == [
        *("2 Solved by both", "1 Solved only by run0", "1 Solved only by run1", "96 Solved by neither"),
        "1 Times 1.25× or more apart",
    ]
    assert len(shown.select(".chart path.line")) == 2
    for form in shown.select("form.score-downloads"):
        assert [button["value"] for button in form.select("button")] == list(FORMATS)
        for extension in FORMATS:
            assert "run1" in client.post("/score.csv", {"table": form.input["value"], "format": extension}).text
    scores = downloaded(client, shown, "JSON of the scores of level 1").json()
    assert [(row["evaluation"], row["fast_1"], row["pass@3"]) for row in scores] == [
        ("run0", 0.02, None),
        ("run1", 0.02, 0.03),
    ]
    by_problem = downloaded(client, shown, "CSV of the table by problem").text
    assert by_problem == command(QUICK, CAREFUL, "--level=1", "--csv")
    assert len(list(csv.DictReader(io.StringIO(by_problem)))) == 200
    latex = downloaded(client, shown, "LaTeX of the scores of level 1").text
    assert "RTX 4090" in latex
    assert command(QUICK, CAREFUL, "--level=1", "--latex").startswith(latex)
    assert not Run.objects.exists()


@pytest.mark.any_database
def test_names_stay_text(db, client):
    shown = page(post(client, QUICK, CAREFUL, name="=<b>\\input{x}_&", name_2="Measure"))
    assert not shown.main.select("b")
    assert "\n'=<b>" in downloaded(client, shown, "CSV of the scores of level 1").text
    latex = downloaded(client, shown, "LaTeX of the scores of level 1").text
    assert "\\input{" not in latex
    assert "pass@1" in latex


@pytest.mark.any_database
def test_a_row_takes_its_level_and_precision_from_the_one_above(db, client):
    shown = page(post(client, QUICK, None, QUICK, QUICK, dtype="bf16", level_3=2))
    headings = [
        [cell.text for cell in each.select("thead th")[1:]] for each in shown.select(".columns .score-measures")
    ]
    assert headings == [["Evaluation 1"], ["Evaluation 3", "Evaluation 4"]]
    assert all("in bf16" in each.text for each in shown.select(".score-comparison .sub"))


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("evaluations", "fields", "place", "cause"),
    [
        ([QUICK], {"name_5": "B"}, "details[open] #id_evaluation_5_error", "Choose a file"),
        ([QUICK, QUICK], {"name": "A", "name_2": " A"}, "#id_name_2_error", "Evaluation 1 is also “A” at level 1"),
        ([QUICK, {"x": 1}], {}, "#id_evaluation_2_error", "eval_results.json: should be an object of results"),
        ([QUICK, QUICK], {"level_2": 3}, "#id_timings_error", "no usable timing of level 3"),
        ([QUICK] * 13, {}, ".score-form .notice", "at most 12 evaluations"),
    ],
)
def test_an_error_stands_beside_its_field(db, client, evaluations, fields, place, cause):
    assert cause in page(post(client, *evaluations, **fields), 400).select_one(place).text


@pytest.mark.any_database
def test_every_bad_file_is_named_at_once(client, command):
    evaluations = {"x": 1}, QUICK, TIMINGS
    shown = page(post(client, *evaluations), 400)
    assert [each["id"] for each in shown.select(".errorlist")] == ["id_evaluation_error", "id_evaluation_3_error"]
    with pytest.raises(CommandError, match=r"run0/.*should be an object.*\n.*run2/.*a baseline timing file$"):
        command(*evaluations, "--level=1")


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("folder", "last_problem", "sign"),
    [
        ("codex_l2", 100, "suggests level 2"),
        ("gemini_level2_run", 100, "suggests level 2"),
        ("mine", 50, "ends at problem 50, as level 3 does"),
        ("level_1_first_20", 20, None),
        ("model2_on_l40s", 49, None),
    ],
)
def test_a_sign_of_a_wrong_level_gives_a_warning(scored, tmp_path, folder, last_problem, sign):
    (tmp_path / folder).mkdir()
    path = write_evaluation(tmp_path / folder, {last_problem: correct()})
    messages = {each["code"]: each["message"] for each in scored(path, "--level=1")["warnings"]}
    assert sign in messages["other_level"] if sign else "other_level" not in messages


@pytest.mark.any_database
def test_a_warning_about_a_whole_score_is_never_folded_away(db, client):
    untimed = [{number: correct() | {"runtime": -1, "runtime_stats": {}}} for number in range(1, 6)]
    shown = page(post(client, ON_AN_A100, *untimed, None, evaluation_7=as_file(QUICK, "mine_l2.json")))
    folded = shown.select_one(".notice details:not([open])").extract()
    assert "without a time" in folded.text
    assert all(text in shown.text for text in ("also compare the GPUs", "suggests level 2"))


@pytest.mark.any_database
def test_one_timing_file_under_two_paths_is_one_baseline(scored, tmp_path):
    paths = [f"--baseline={tmp_path}/{path}" for path in ("timings.json", "run0/../timings.json")]
    assert len(scored(QUICK, CAREFUL, "--level=1", *paths)["comparisons"]) == 1


@pytest.mark.any_database
def test_wide_characters_keep_a_terminals_columns_in_line(command):
    lines = command(QUICK, CAREFUL, "--level=1", "--name=千问", "--name=B").splitlines()
    place = next(place for place, line in enumerate(lines) if line.startswith("Compiled"))
    assert len(lines[place - 1].replace("千问", "wide")) == len(lines[place])


@pytest.mark.any_database
def test_every_download_states_its_conditions(db, client):
    for form in page(post(client, QUICK, CAREFUL, dtype="bf16")).select("form.score-downloads"):
        for extension in FORMATS:
            text = client.post("/score.csv", {"table": form.input["value"], "format": extension}).text
            assert all(condition in text for condition in ("4090", "bf16", "timing file")), extension


@pytest.mark.any_database
@pytest.mark.parametrize("evaluations", [[ON_AN_A100], [ON_AN_A100, ON_AN_A100]], ids=len)
def test_a_printed_table_warns_of_a_baseline_from_another_gpu(db, client, evaluations):
    for form in page(post(client, *evaluations)).select("form.score-downloads"):
        for extension in ("md", "tex"):
            text = client.post("/score.csv", {"table": form.input["value"], "format": extension}).text
            assert text.count("also compare the GPUs") == 1


@pytest.mark.any_database
def test_a_timing_that_cannot_be_read_is_named_with_its_cause(db, client):
    unreadable = {"2_B.py": {"mean": 0}, "3_C.py": None}
    cause = "level1/2_B.py: mean is zero (and 1 more left out)"
    assert cause in words(post(client, QUICK, timings={"level1": {"1_A.py": figures(), **unreadable}}))
    assert f"no usable timing of level 1; {cause}" in words(post(client, QUICK, timings={"level1": unreadable}), 400)


@pytest.mark.any_database
def test_two_files_in_one_field_are_refused(db, client):
    assert "one in each of the fields" in words(post(client, None, evaluation=[as_file(QUICK), as_file(QUICK)]), 400)


@pytest.mark.any_database
@pytest.mark.parametrize("padding", ["x" * (uploads.MAX_CHARACTERS // 2), [0] * (uploads.MAX_VALUES // 2)], ids=type)
def test_the_limits_on_size_are_for_all_evaluations_together(db, client, padding):
    half = {1: correct() | {"padding": padding}}
    (error,) = page(post(client, half, half, QUICK), 400).select(".errorlist")
    assert error["id"] == "id_evaluation_2_error"
    assert "10 MB unpacked and 200,000 values in all" in error.text


@pytest.mark.any_database
def test_a_table_that_could_not_be_sent_back_is_not_offered(db, client):
    letters = [chr(code) for code in range(0x4E00, 0x9000)]
    timings = timings_named(lambda level, number: "".join(Random(100 * level + number).choices(letters, k=180)))
    shown = page(post(client, QUICK, QUICK, QUICK, QUICK, timings=timings, level_3=2))
    assert "cannot carry the table by problem" in shown.text
    assert "larger than 200 kB" in words(
        client.post("/score.csv", {"table": "x" * carried_tables.MAX_TABLE_BYTES}), 400
    )


@pytest.mark.any_database
def test_a_page_from_before_an_upgrade_still_gives_its_csv(db, client):
    row = [1, 19, "ReLU", "passed", True, True, 1.0, 2.0, 2.0, 1, 1, ""]
    text = client.post("/score.csv", {"table": signing.dumps([row], salt="score table", compress=True)}).text
    assert text.splitlines() == [RELEASED_HEADER, "1,19,ReLU,passed,True,True,1.0,2.0,2.0,1,1,"]


@pytest.mark.any_database
def test_the_csv_of_one_evaluation_keeps_its_released_columns(command):
    assert command(QUICK, "--level=1", "--csv").splitlines()[0] == RELEASED_HEADER


def test_the_catalogs_entries_are_shown_apart_with_their_conditions(client, scored, tmp_path):
    for name, results in {"Elsewhere": ON_AN_A100, "Nearby": QUICK}.items():
        settings = ["level=1", "dtype=fp32", "machine=Desk", f"implementation={name}"]
        imported("kernelbench-eval", write_evaluation(tmp_path, results), *(f"--set={each}" for each in settings))
    with patch.object(finding, "kernelbench_boards", wraps=finding.kernelbench_boards) as loads:
        (near,) = scored(CAREFUL, "--level=1", "--dtype=fp32")["catalog"]
        (far,) = scored({1: correct(gpu="NVIDIA L40S")}, "--level=1")["catalog"]
    assert [load.args for load in loads.call_args_list] == [(1, "nvidia-geforce-rtx-4090")] * 2
    assert [(each["name"], each["correctness_rate"]) for each in near["entries"]] == [("Nearby", 0.03)]
    assert "This is your GPU and precision" in near["caution"]
    assert ("4090" in far["conditions"]["gpu"], "do not compare" in far["caution"]) == (True, True)
    board = page(post(client, QUICK, CAREFUL, dtype="bf16")).select_one(".score-board")
    assert all(text in board.text for text in ("RTX 4090", "Measured in fp32", "another precision or", "Nearby"))
    paths = [near["path"], near["entries"][0]["path"]]
    assert [link["href"] for link in board.select("a")][:2] == paths
    assert [client.get(path).status_code for path in paths] == [200, 200]


@pytest.mark.any_database
def test_more_evaluations_of_a_level_take_no_more_queries(db, client, django_assert_max_num_queries):
    with django_assert_max_num_queries(15):
        assert post(client, *[QUICK] * uploads.MAX_EVALUATIONS).status_code == 200


@pytest.mark.any_database
def test_on_real_files_the_two_means_disagree_about_who_is_ahead(db):
    folders = [shared(f"data/kernelbench-eval/rtx4090/{name}_retime_l1") for name in ("codex_gpt55", "gemma4")]
    timings = shared("data/kernelbench/timing/H100_Modal/baseline_time_torch.json")
    printed = run_command("score_kernelbench", *folders, "--level=1", "--baseline", timings, "--json")
    (comparison,) = json.loads(printed)["comparisons"]
    codex, gemma = (entrant["score"] for entrant in comparison["entrants"])
    assert (codex["correct"], gemma["correct"], len(comparison["differences"])) == (42, 10, 39)
    assert codex["geometric_mean_speed_up"] < gemma["geometric_mean_speed_up"]
    assert codex["geometric_mean_of_all"] > gemma["geometric_mean_of_all"]
