import csv
import io
import math
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.catalog.lifecycle import append_event, restore, retract
from runs.models import Run
from runs.models.cited import CitedTable
from sources.evaluations.published import evaluation_of
from sources.models import Submission
from tests.sources.kernelbench_files.files import ANSWERS, correct, failed, write_evaluation
from tests.support.cast import PASSWORD, signed_in
from tests.support.citing import cite_page
from tests.support.commands import imported, run_command
from tests.support.entries import publish_run, then_an_empty_database
from tests.support.evaluations import address_of, import_evaluation, import_timings, send_from_ci
from tests.support.projects import key_headers, trusted_project
from tests.support.submissions import published
from tests.support.web import page, words

pytestmark = pytest.mark.django_db
TIMINGS = {"19_ReLU.py": 2.0, "22_Tanh.py": 3.0, "26_GELU_.py": 4.0}
RESULTS = {19: correct(0.5), 22: correct(6.0), 26: failed()}


def as_json(client, address):
    return client.get(f"/api/v1{address}").json()


def facts(reply, within):
    rows = page(reply).select(f"[aria-labelledby={within}] dl > div")
    return {row.dt.get_text().strip(): " ".join(row.dd.get_text().split()) for row in rows}


def cited_address(reply):
    """Where the BibTeX that the page prints leads."""
    return re.search(r"url = \{(.+?)\}", page(reply).select_one("#citation-bib").text)[1]


def test_its_figures_are_those_of_its_entry_on_each_leaderboard(catalog, client, tmp_path):
    import_timings(tmp_path, {"19_ReLU.py": 0.25}, "baseline_time_torch_compile_inductor_default.json")
    import_timings(tmp_path, TIMINGS)
    import_evaluation(tmp_path, "Rival", {19: correct(1.0), 22: correct(1.0)})
    address = import_evaluation(tmp_path, "Mine", RESULTS)
    reply = client.get(address)
    shown = facts(reply, "figures")
    assert (shown["Coverage"], shown["Correct"], shown["fast_1, partial"]) == ("3.0%", "2.0%", "1.0%")
    assert shown["Mean speed-up, partial"] == f"{math.cbrt(4 * 0.5 * 0.1):.2f}×"
    assert shown["Geometric mean of the correct kernels, partial"] == "1.41×"
    assert "The baseline has 3 of the 100 problems" in words(reply)
    places = as_json(client, address)["places"]
    assert [place["leaderboard"]["conditions"]["baseline"] for place in places] == [
        "PyTorch eager",
        "torch.compile (inductor)",
    ]
    for place in places:
        assert place["entry"] in client.get(place["leaderboard"]["apiUrl"]).json()["entries"]
    linked = {link["href"] for link in page(reply).select(".evaluated a")}
    assert {run.get_absolute_url() for run in Run.objects.filter(implementation__version="Mine")} <= linked
    rows = list(csv.DictReader(io.StringIO(client.get(address, {"format": "csv"}).text)))
    assert [row["status"] for row in rows].count("missing") == 97
    assert [rows[18][name] for name in ("name", "runtime_ms", "baseline_ms", "speed_up")] == [
        "ReLU",
        "0.5",
        "2.0",
        "4.0",
    ]
    listed = [row.get_text(" ").split() for row in page(client.get("/evaluations")).select("tbody tr")]
    assert [(row[0], *row[-4:-1]) for row in listed] == [
        ("Mine", "2.0%", "1.0%", "partial"),
        ("Rival", "2.0%", "2.0%", "partial"),
    ]
    first = client.get("/api/v1/evaluations?limit=1").json()
    second = client.get("/api/v1/evaluations", {"limit": 1, "cursor": first["nextCursor"]}).json()
    assert first["evaluations"][0]["entry"] == places[0]["entry"]
    assert (second["evaluations"][0]["entry"]["name"], second["nextCursor"]) == ("Rival", None)
    assert address in client.get("/sitemaps/pages.xml").text


@pytest.mark.any_database
def test_its_citation_gives_the_figures_and_its_address_says_whether_they_still_hold(client, tmp_path):
    import_timings(tmp_path, TIMINGS)
    address = import_evaluation(tmp_path, "Mine", RESULTS)
    reply = client.get(address)
    note, cited = client.get(f"{address}/citation.json").json()[0]["note"], cited_address(reply)
    assert "Coverage 3.0%; Correct 2.0%; pass@1 2.0%" in note
    assert "fast_2, partial 1.0%; Mean speed-up, partial 0.58×" in note
    assert ("citation that you followed" in words(reply), CitedTable.objects.count()) == (False, 0)
    import_evaluation(tmp_path, "Rival", {19: correct(0.1)})
    assert "These are the figures of the citation" in words(client.get(cited))
    import_timings(tmp_path, {"19_ReLU.py": 2.5})
    assert "The results have changed since the citation" in words(client.get(cited))


def test_cited_as_it_stands_it_opens_the_same_figures_whatever_becomes_of_it(client, tmp_path):
    import_timings(tmp_path, TIMINGS)
    address = import_evaluation(tmp_path, "Mine", RESULTS)
    cited = cite_page(client, address)

    def speed_ups():
        return [row["speed_up"] for row in client.get(cited, {"format": "json"}).json() if row["speed_up"]]

    assert import_evaluation(tmp_path, "Mine", {22: correct(1.0)}) == address
    reply = client.get(address)
    assert "Its results are from 2 files" in words(reply)
    assert "3 runs published; 1 since superseded" in words(reply)
    assert "Speed-up: 0.50× → 3.00×" in words(client.get(cited))

    retract(Run.objects.get(latency_ns=500_000), "It reads stale memory")
    assert as_json(client, address)["state"] == "partly_retracted"
    assert "Retracted: 1 of its 3 runs" in client.get(f"{address}/citation.bib").text
    for run in Run.objects.listed().filter(source="kernelbench-eval"):
        retract(run, "All wrong")
    said = words(client.get(address))
    assert "This evaluation is retracted" in said
    assert "2 runs retracted: All wrong" in said
    assert "1 run retracted: It reads stale memory" in said
    assert (as_json(client, address)["state"], speed_ups()) == ("retracted", [4, 0.5])
    assert "It reads stale memory" in words(client.get(cited))
    assert "Retracted: 3 of its 3 runs" in client.get(f"{address}/citation.txt").text
    assert client.get(f"{address}?format=csv").status_code == 404
    assert "None is published" in words(client.get("/evaluations"))


@pytest.mark.any_database
def test_pass_at_k_rests_on_every_sample_and_retracting_a_wrong_one_does_not_raise_it(client, tmp_path):
    samples = {19: [failed(0), correct(1.0, 1), failed(2), failed(3)], 22: [correct(1.0, n) for n in range(4)]}
    address = import_evaluation(tmp_path, "Mine", samples)

    def shares():
        return {each["k"]: round(each["share"], 6) for each in as_json(client, address)["passAtK"]}

    assert shares() == {1: 0.0125, 2: 0.015, 4: 0.02}
    retract(Run.objects.get(implementation__title="Mine, sample 3", figure=None), "Embarrassing")
    assert shares() == {1: 0.0125, 2: 0.015, 4: 0.02}
    retract(Run.objects.get(implementation__title="Mine, sample 1", operation__reference="level1/19"), "Wrong")
    assert shares() == {1: 0.01, 2: 0.01, 4: 0.01}
    link = page(client.get(address)).find("a", string="4 of 4")["href"]
    assert [row["problem"] for row in client.get(f"{link}&format=json").json()] == ["level1/22"] * 4


@pytest.mark.any_database
def test_its_history_gives_the_reasons_that_hold_and_withholding_changes_no_figure(client, tmp_path):
    address = import_evaluation(tmp_path, "Mine", RESULTS)
    cited = cited_address(client.get(address))
    quick, slow, wrong = (Run.objects.get(latency_ns=time) for time in (500_000, 6_000_000, None))
    append_event(Run, [quick.id, slow.id], "withheld", "A licence complaint")
    said = words(client.get(cited))
    assert "These are the figures of the citation" in said
    assert "A moderator has withheld the files of 2 of its runs" in said
    assert "2 runs with files withheld: A licence complaint" in said
    assert "files withheld”: 2" in client.get(f"{address}/citation.txt").text

    append_event(Run, [slow.id], "released", "It is the author's own")
    append_event(Run, [quick.id], "disputed", "Odd")
    retract(wrong, "By mistake")
    restore(wrong, "Sorry")
    retract(wrong, "It crashed the machine")
    assert [(each["kind"], each["reason"], each["runs"]) for each in as_json(client, address)["events"]] == [
        ("retracted", "It crashed the machine", 1),
        ("disputed", "Odd", 1),
        ("withheld", "A licence complaint", 1),
    ]


@pytest.mark.any_database
def test_with_only_later_samples_it_keeps_its_page_and_is_not_listed(client, tmp_path):
    address = import_evaluation(tmp_path, "Late", {19: [correct(1.0, 5)]})
    assert "only later samples are listed" in words(client.get(address))
    assert "None is published" in words(client.get("/evaluations"))
    assert (as_json(client, address)["places"], client.get("/api/v1/evaluations").json()["evaluations"]) == ([], [])


def test_its_tables_for_reading_have_its_conditions_and_keep_names_as_text(client, tmp_path):
    import_timings(tmp_path, TIMINGS, machine="Lab_1")
    address = import_evaluation(tmp_path, r"\input{x} 5%", RESULTS, machine="Lab_1")
    latex = client.get(address, {"format": "tex"}).text
    assert r"\input{x}" not in latex
    assert re.search(r"^19 & .+ & passed & 500.0 .+s & 2.00 ms & 4.00", latex, re.MULTILINE)
    for part in (r"5\% on KernelBench level 1", r"Machine: Lab\_1", "The baseline has 3 of the 100 problems"):
        assert part in latex
    assert "The baseline has 3 of the 100 problems" in client.get(address, {"format": "md"}).text


def test_an_upload_leads_to_its_page_which_outlives_the_account(client):
    user, author = signed_in(), "<b>50% & {mine}"
    runs = published(user, RESULTS, "eval_results.json", level="1", dtype="fp32", implementation=author)
    address = address_of(author)
    for reply in (user.get(Submission.objects.get().get_absolute_url()), client.get(runs[0].get_absolute_url())):
        assert page(reply).find("a", href=address).text == f"{author} on KernelBench level 1"
    assert f"/evaluations/{client.get(f'/api/v1/runs/{runs[0].id}').json()['evaluation']}" == address
    reply = client.get(address)
    assert facts(reply, "baseline") == {"machine": "desk", "dtype": "fp32", "problems": "unknown"}
    assert (facts(reply, "conditions")["published by"], page(reply).select("b")) == ("user", [])
    assert r"50\% \& " in client.get(f"{address}/citation.bib").text
    assert client.get(f"{address}/citation.json").json()[0]["author"] == [{"literal": "user"}]

    timings = {"level1": {"19_ReLU.py": correct(2.0)["runtime_stats"]}}
    published(user, timings, "baseline_time_torch.json", **facts(reply, "baseline"))
    cited = cite_page(client, address)
    assert facts(client.get(address), "figures")["fast_1, partial"] == "1.0%"

    user.post("/account/delete", {"username": "user", "password": PASSWORD})
    assert facts(client.get(address), "conditions")["published by"] == "deleted account"
    for path in (address, cited):
        assert client.get(f"{path}/citation.txt").text.startswith("deleted account")


def test_a_project_has_one_page_for_all_commits_of_its_main_branch(client):
    headers = key_headers(trusted_project()[1])
    address = send_from_ci(headers, "Agent", RESULTS, 1, branch="trial")
    assert as_json(client, address)["state"] == "off_main"
    assert send_from_ci(headers, "Agent", {19: failed()}, 2) == send_from_ci(headers, "Agent", {19: correct()}, 3)
    shown = as_json(client, address)
    assert (shown["project"]["name"], shown["places"][0]["entry"]["correctness"]) == ("fastnorm", 0.01)
    assert [(file["commit"], file["superseded"]) for file in shown["latestFiles"]] == [("0000003", 0), ("0000002", 1)]


def test_an_import_prints_the_address_and_an_export_restores_it(client, tmp_path, settings):
    answers = ANSWERS | {"observed": "2026-03-01"}
    options = ["--from", write_evaluation(tmp_path, RESULTS), *(f"--set={k}={v}" for k, v in answers.items())]
    # This and the digest of its figures are in citations, so they may never change.
    address = "/evaluations/level-1-generated-kernel-80c67e01e129"
    with then_an_empty_database():
        assert "/evaluations" not in run_command("import_source", "kernelbench-eval", *options, "--dry-run")
        printed = run_command("import_source", "kernelbench-eval", *options)
        assert printed.splitlines()[-1] == f"Its page: {settings.SITE_URL}{address}"
        before = client.get(address)
        assert cited_address(before).endswith(f"{address}?figures=7ff1cc60c06a")
        run_command("export_catalog", tmp_path / "catalog.jsonl")
    imported("manifests", tmp_path / "catalog.jsonl")
    assert client.get(address).text == before.text


@pytest.mark.any_database
def test_other_conditions_make_another_evaluation_and_the_case_of_a_name_does_not(client, tmp_path):
    options = [{}, {"level": "2"}, {"dtype": "bf16"}, {"machine": "Other"}, {"problems": "v0"}]
    answers = [ANSWERS | {"implementation": "Mine"} | each for each in (*options, {"implementation": "MINE"})]
    for runtime, given in enumerate(answers, 1):
        path = write_evaluation(tmp_path, {19: correct(runtime)})
        imported("kernelbench-eval", path, *(f"--set={key}={value}" for key, value in given.items()))
    addresses = [link["href"] for link in page(client.get("/evaluations")).select("tbody a")]
    assert [len(client.get(f"{each}/runs?format=json").json()) for each in addresses] == [2, 1, 1, 1, 1]
    assert len(page(client.get("/evaluations?level=2")).select("tbody tr")) == 1
    assert [each["level"] for each in client.get("/api/v1/evaluations?level=2").json()["evaluations"]] == [2]


@pytest.mark.any_database
def test_a_wrong_address_or_parameter_is_refused_with_its_cause(client, tmp_path):
    address = import_evaluation(tmp_path, "Mine", RESULTS)
    for slug in ("nothing", "level-9-mine-0", "level-0-mine-0", "level-1-mine-000000000000"):
        assert "no such evaluation" in words(client.get(f"/evaluations/{slug}"), 404)
        assert client.get(f"/api/v1/evaluations/{slug}").status_code == 404
    assert "level: Give a number from 1 to 4" in words(client.get("/evaluations?level=5"), 400)
    assert client.get("/api/v1/evaluations?level=5").json()["detail"].startswith("level: ")
    assert "problem: Give a number from 1 to 100" in words(client.get(f"{address}/runs?problem=x"), 400)
    assert "format: Choose from" in words(client.get(f"{address}?format=xls"), 400)


@pytest.mark.any_database
def test_queries_do_not_grow_with_its_runs_or_its_rivals(client, tmp_path, django_assert_num_queries):
    import_timings(tmp_path, TIMINGS)
    address = import_evaluation(tmp_path, "Mine", {19: correct()})

    def counts():
        found = []
        for path in (address, f"/api/v1{address}", f"{address}/runs", "/evaluations", "/api/v1/evaluations"):
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            found.append(sum(query["sql"].startswith("SELECT") for query in queries))
        return found

    few = counts()
    for author in ("Mine", "Rival"):
        import_evaluation(tmp_path, author, {number: [correct(2.0), failed(1)] for number in range(1, 6)})
    assert counts() == few == [14, 14, 4, 9, 9]
    other, runs = publish_run(), list(Run.objects.with_manifests())
    with django_assert_num_queries(0):
        found = {run.source_id for run in runs if evaluation_of(run)}
    assert (found, other in runs) == ({"kernelbench-eval"}, True)
