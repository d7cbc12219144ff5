import csv
import io
import json
from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st

from runs.models import Run
from sources.evaluations.curve import THRESHOLDS, Curve, curve_of
from sources.readers.kernelbench.own_files.samples import Sample
from sources.scoring import baselines
from sources.scoring.page import views
from sources.scoring.report import make_report
from sources.scoring.scores import Reference, first_samples, join, score_of
from tests.sources.kernelbench_files.files import correct, failed, write_evaluation, write_timings
from tests.support.commands import run_command
from tests.support.needs import shared
from tests.support.web import page, words

# Out of order on purpose. Sample 0 is 4, 1 and 0.25 times as fast on problems 1 to 3; 6 has no baseline.
RESULTS = {
    3: [correct(0.5, sample_id=1), correct(12.0)],
    1: [correct(0.25)],
    2: [correct(2.0)],
    4: [failed(), correct(2.0, sample_id=1)],
    5: [failed(compiled=False)],
    6: [correct(1.0)],
}
TIMINGS = {"10_J.py": 9.0, "5_E.py": 5.0, "4_D.py": 4.0, "3_C.py": 3.0, "2_B.py": 2.0, "1_=A.py": 1.0, "6_F.py": None}


def scored(*arguments):
    return json.loads(run_command("score_kernelbench", "--level=1", "--json", *arguments))


def warnings_of(report):
    return {warning["code"]: warning["problems"] for warning in report["warnings"]}


@pytest.fixture
def files(tmp_path):
    return write_evaluation(tmp_path, RESULTS), write_timings(tmp_path, TIMINGS)


def post(client, evaluation, timings=None, **fields):
    uploads = {"evaluation": evaluation, "timings": timings}
    chosen = {name: SimpleUploadedFile(path.name, path.read_bytes()) for name, path in uploads.items() if path}
    return client.post("/score", {"level": 1, **chosen, **fields})


def test_scores_are_those_worked_out_by_hand(db, files):
    report = scored(files[0], "--baseline", files[1], "--dtype=bfloat16", "--baseline-dtype=bf16")
    usual, evaluated, best = report["scores"].values()
    assert (usual["compile_rate"], usual["correctness_rate"]) == (0.05, 0.04)
    assert usual["fast_p"] == {"0": 3 / 6, "0.5": 2 / 6, "0.8": 2 / 6, "1": 1 / 6, "1.5": 1 / 6, "2": 1 / 6}
    assert usual["geometric_mean_speed_up"] == pytest.approx(1)
    assert (evaluated["correctness_rate"], evaluated["fast_p"]["0"]) == (4 / 6, 3 / 5)
    assert (best["fast_p"]["1.5"], best["fast_p"]["2"]) == (3 / 6, 2 / 6)
    assert best["geometric_mean_speed_up"] == pytest.approx((4 * 1 * 6 * 2) ** 0.25)
    assert list(warnings_of(report)) == ["host_unknown", "other_name", "no_baseline"]
    assert "fast_0.5, partial 33.3% (2/6)" in " ".join(
        run_command("score_kernelbench", files[0], "--level=1", "--baseline", files[1]).split()
    )


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("with_baseline", "headline", "is_partial"),
    [(100, ["6.0%", "1.00×"], False), (17, ["6.0%", "1.00×"], True), (2, ["2.0–12.0%", "–"], True)],
)
def test_the_headline_is_always_the_levels(db, client, tmp_path, with_baseline, headline, is_partial):
    evaluation = write_evaluation(tmp_path, {number: correct(0.5 if number <= 6 else 2.0) for number in range(1, 13)})
    timings = write_timings(tmp_path, {f"{number}_Invented.py": 1.0 for number in range(1, with_baseline + 1)})
    shown = page(post(client, evaluation, timings))
    assert [cell.text for cell in shown.select(".score-totals strong")[2:]] == headline
    printed = run_command("score_kernelbench", evaluation, "--level=1", "--baseline", timings)
    for text in (shown.text, printed):
        assert (f"Only {with_baseline} of the level's 100" in text) == ("fast_1, partial" in text) == is_partial
    score = scored(evaluation, "--baseline", timings)["scores"]["kernelbench"]
    least, most = score["fast_p_range"]["1"]
    assert least <= 0.06 <= most
    assert score["is_partial"] == is_partial


@pytest.mark.any_database
def test_a_time_that_cannot_be_believed_gives_no_speed_up(db, tmp_path):
    results = {19: [correct(1e-5), correct(1.0, sample_id=1)], 20: correct(1.0) | {"runtime": 0.001}, 21: correct()}
    timings = {"19_ReLU.py": {"mean": 2.0}, "20_LeakyReLU.py": 2.0, "21_Sigmoid.py": 1e-5}
    report = scored(write_evaluation(tmp_path, results), "--baseline", write_timings(tmp_path, timings))
    means = [report["scores"][view]["geometric_mean_speed_up"] for view in ("kernelbench", "best")]
    assert means == [None, pytest.approx(2)]
    found = warnings_of(report)
    assert (found["faster_than_possible"], "unreadable" in found, 21 in found["no_baseline"]) == ([19], True, True)


@pytest.mark.any_database
def test_a_baseline_from_before_the_resizing_is_warned_of_without_a_catalog(db, tmp_path):
    timings = write_timings(tmp_path, {"19_relu.py": 1.0, "97_CosineSimilarityLoss.py": 1.0})
    found = warnings_of(scored(write_evaluation(tmp_path, {19: correct(), 97: correct()}), "--baseline", timings))
    assert (found["other_name"], found["other_revision"]) == ([97], [])


@pytest.mark.any_database
def test_a_real_evaluation_scores_as_kernelbenchs_own_functions_have_it(db):
    baseline = baselines.from_file(shared("data/kernelbench/timing/H100_Modal/baseline_time_torch.json"), [2])[2]
    path = shared("data/kernelbench-eval/rtx4090/codex_gpt55_retime_l2/eval_results.json")
    score = make_report(path, 2, baseline, known={}).score
    assert [score.fast(p) for p in THRESHOLDS] == [0.73, 0.18, 0.06, 0.05, 0.05, 0.05]
    assert score.geometric_mean == pytest.approx(0.21891427567958993)


def test_it_warns_of_all_that_makes_a_score_doubtful(catalog, tmp_path):
    results = {19: correct(0.1), 22: correct(excessive_speedup=True), 26: failed() | {"correctness": True}}
    path = write_evaluation(tmp_path, results | {1: [correct(sample_id=1)], 2: "?", 101: correct()})
    found = warnings_of(scored(path, "--baseline=H100_Modal/torch", "--dtype=bf16"))
    assert len(found.pop("no_baseline")) == 97
    assert found == {
        **{code: [] for code in ("other_gpu", "other_host", "other_precision", "unreadable")},
        **{"problem_changed": [26], "implausible": [19, 22], "not_timed": [26]},
        **{"beyond_level": [101], "no_first_sample": [1]},
    }
    found = warnings_of(scored(path, "--baseline", write_timings(tmp_path, {"19_Sigmoid.py": 0.1})))
    assert (found["other_name"], found["precision_unknown"], "other_gpu" in found) == ([19], [], False)


def test_a_copy_of_upstreams_timing_file_is_known_to_be_from_its_host(catalog, tmp_path):
    path = write_evaluation(tmp_path, {26: correct()})
    copy = write_timings(tmp_path, {"19_ReLU.py": 2.0, "22_Tanh.py": 3.0, "26_GELU_.py": 4.0})
    found = warnings_of(scored(path, "--baseline", copy, "--dtype=bf16"))
    assert {"other_host", "other_precision", "problem_changed"} <= found.keys()


def test_the_command_names_the_baselines_that_there_are(catalog, files):
    with pytest.raises(CommandError, match=r"choose from H100_Modal/torch$"):
        scored(files[0], "--baseline=H100")
    with pytest.raises(CommandError, match="no usable timing of level 2"):
        scored(files[0], "--baseline", files[1], "--level=2")


@pytest.mark.parametrize("precisions", [["bf16"], ["bf16", "fp16"]])
def test_the_precision_of_the_catalogs_baseline_cannot_be_stated(catalog, files, precisions):
    stated = [f"--baseline-dtype={precision}" for precision in precisions]
    with pytest.raises(CommandError, match="--baseline-dtype is for a timing file"):
        scored(files[0], "--name=A", files[0], "--name=B", "--baseline=H100_Modal/torch", *stated)


def test_a_visitor_gets_the_score_its_curve_and_the_commands_csv(db, files):
    client = Client(enforce_csrf_checks=True)
    shown = page(post(client, *files))
    assert [cell.text for cell in shown.select(".score-totals strong")] == ["5.0%", "4.0%", "1.0–2.0%", "–"]
    assert (len(shown.select(".chart .dot")), len(shown.select(".score-problems tbody tr"))) == (6, 100)
    assert not shown.main.select("[style], style, script")
    table = shown.select_one("[name=table]")["value"]
    text = client.post("/score.csv", {"table": table}).text
    assert text == run_command("score_kernelbench", files[0], "--level=1", "--baseline", files[1], "--csv")
    first = next(csv.DictReader(io.StringIO(text)))
    assert (first["name"], first["speed_up"]) == ("'=A", "4.0")
    assert client.post("/score.csv", {"table": table[1:]}).status_code == 400
    assert not Run.objects.exists()


def test_scoring_against_the_catalog_takes_few_queries(catalog, client, tmp_path, django_assert_max_num_queries):
    path = write_evaluation(tmp_path, {19: correct(), 22: correct(), 26: correct()})
    with django_assert_max_num_queries(24):
        response = post(client, path, baseline="H100_Modal/torch")
    assert "Against PyTorch eager on NVIDIA H100 80GB HBM3 at Modal" in words(response)


def test_an_evaluation_without_a_correct_kernel_has_no_curve(db, client, files, tmp_path):
    assert "there is no curve" in words(post(client, write_evaluation(tmp_path, {1: failed()}), files[1]))


def test_an_error_names_the_file_and_keeps_what_was_chosen(catalog, client, files):
    shown = page(post(client, files[1], baseline="H100_Modal/torch", dtype="bf16"), 400)
    assert shown.select_one(".errorlist").text.startswith("baseline_time_torch.json: should be an object of results")
    assert [option["value"] for option in shown.select("[selected]:not([value=''])")] == [
        "1",
        "bf16",
        "H100_Modal/torch",
    ]
    assert "Choose your timing file" in words(post(client, files[0]), 400)
    assert "leave the timing file out" in words(post(client, *files, baseline="H100_Modal/torch"), 400)


def test_too_large_an_upload_is_refused_unread_and_too_many_must_wait(db, client, files, monkeypatch):
    response = client.post("/score", {"level": 1}, CONTENT_LENGTH=str(views.MAX_UPLOAD_BYTES + 1))
    assert "larger than 20 MB" in words(response, 413)
    assert not response.wsgi_request._read_started
    monkeypatch.setattr(views, "SCORINGS", replace(views.SCORINGS, uses=1))
    assert [post(client, *files).status_code for _ in range(2)] == [200, 429]


TIMES = st.floats(1e-3, 1e9)


@given(st.dictionaries(st.integers(1, 20), st.tuples(st.none() | TIMES, TIMES), min_size=1, max_size=6))
def test_scores_keep_their_bounds_in_any_order(pairs):
    samples = [
        Sample(problem=problem, number=0, is_compiled=True, is_correct=bool(time), status="passed", runtime_ms=time)
        for problem, (time, _) in pairs.items()
    ]
    references = {problem: Reference(mean_ms=time) for problem, (_, time) in pairs.items()}
    score = score_of(join(4, first_samples(samples), references))
    assert score == score_of(join(4, first_samples(reversed(samples)), references))
    shares = [score.fast(p) for p in THRESHOLDS]
    assert shares == sorted(shares, reverse=True)
    assert shares[0] == score.correct / len(pairs)
    if score.speed_ups:
        assert score.speed_ups[0] * 0.999 <= score.geometric_mean <= score.speed_ups[-1] * 1.001
        curve = curve_of([Curve("", score.speed_ups, score.compared)])
        assert all(0 <= place <= 100 for corner in curve.series[0].line for place in curve.place(*corner))
