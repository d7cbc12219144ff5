"""The site's side of `kernelindex-runner reproduce`. All figures are invented."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from accounts.api_keys import READ
from accounts.personal_data import delete_account
from attestations.models import Note, Report
from attestations.notes import withdraw_note
from runs.catalog.lifecycle import append_event
from runs.manifests.fields import format_instant
from runs.models import Artifact, Confirmation, Run
from tests.support import submissions
from tests.support.cast import act, bearer, make_user, signed_in
from tests.support.commands import imported, run_command
from tests.support.entries import fresh, publish_run, then_an_empty_database
from tests.support.kernelbench import FakeUpstream
from tests.support.reproductions import KERNEL, measured_run, post_reproduction
from tests.support.reruns import make_result
from tests.support.solutions import publish_solution
from tests.support.web import page, words

pytestmark = pytest.mark.django_db


def described(run, **query):
    return Client().get(f"/api/v1/runs/{run.id}/reproduction", query)


@pytest.mark.any_database
def test_anyone_is_told_what_to_measure_and_whose_code_it_is(client):
    (run,) = submissions.published(signed_in("ada", "user"), make_result(candidate=KERNEL))
    reply = described(run).json()
    assert reply["codeOrigin"] == "Submitted by user ada. Licence: MIT."
    assert "no moderator" in reply["problemOrigin"]
    assert (reply["isSameDevice"], reply["submitting"]) == (None, {"licences": ["MIT"]})
    assert reply["terms"]["candidate"]["fileName"] == "fused by ada.py"
    assert client.get(f"/artifacts/{reply['terms']['candidate']['digest']}").text == KERNEL
    assert described(run)["ETag"] == described(run)["ETag"]
    answers = {name: described(run, deviceName=name).json()["isSameDevice"] for name in ("H100 PCIe", "NVIDIA L4")}
    assert answers == {"H100 PCIe": True, "NVIDIA L4": False}


@pytest.mark.any_database
def test_a_run_that_cannot_be_reproduced_says_why_to_readers_and_posters():
    without_text, withheld = measured_run(candidate="ModelNew = 1"), measured_run(problem="Model = 2")
    Artifact.objects.filter(digest=without_text.implementation.source_file_id).update(content=None)
    append_event(Run, [withheld.id], "withheld", "Licence")
    user = make_user()
    for run, why in ((publish_run(), "no such code"), (without_text, "source text"), (withheld, "withheld")):
        for reply in (described(run), post_reproduction(user, run)):
            assert (reply.status_code, reply.json()["code"]) == (409, "cannot_be_reproduced")
            assert why in reply.json()["detail"]


def commands(run):
    shown = page(Client().get(run.get_absolute_url())).find(id="commands")
    return shown and shown.text.splitlines()


def test_without_its_source_a_page_fetches_the_problem_from_upstream(tmp_path, monkeypatch):
    monkeypatch.setattr("reruns.kinds.base.reads_all_inputs", lambda family, workload: False)
    imported("kernelbench", FakeUpstream.with_one_timing(tmp_path))
    Artifact.objects.update(content=None)
    download, measure = commands(Run.objects.get())
    assert download.startswith("curl -fsSLo problem.py 'https://github.com/") and "19_ReLU.py?raw=true" in download
    assert measure == "kernelindex-runner measure problem.py --device cuda --partial-reads"


def test_a_page_gives_the_command_only_where_it_works(tmp_path):
    superseded, _ = measured_run(), measured_run(measuredAt="2026-02-01T00:00:00.000Z")
    assert commands(superseded) == [f"kernelindex-runner reproduce http://testserver/runs/{superseded.id}"]
    assert (fresh(superseded).is_listed, described(superseded).status_code) == (False, 200)
    assert commands(publish_solution(tmp_path / "lacks-its-tensor")) is None


WRONG = {"status": "incorrect_numerical", "cause": "Off by 3."}
L4 = {"device": {"name": "NVIDIA L4"}}


@pytest.mark.any_database
def test_the_site_decides_what_a_result_shows_and_the_level_never_moves(client):
    run, user = measured_run(), make_user()
    for latency, changes, kind, comparison in [
        (1_050_000, {}, "reproduced", "within_band"),
        (2_000_000, {}, "could_not_reproduce", "outside_band"),
        (2_000_000, {"software": {"torch": "9"}}, "environment_note", "unlike_software"),
        (1_000_000, WRONG, "could_not_reproduce", "failed"),
        (1_000_000, L4, "environment_note", "other_hardware"),
        (9_000_000, L4, "environment_note", "other_hardware"),
        (1_000_000, L4 | WRONG, "environment_note", "other_hardware"),
        (1_000_000, {"calibration": {"afterNs": 2000}}, "environment_note", "inconclusive"),
    ]:
        reply = post_reproduction(user, run, latency, **changes)
        assert (reply.status_code, reply.json()["type"], reply.json()["comparison"]) == (201, kind, comparison)
    assert post_reproduction(make_user("second", "user"), run).json()["type"] == "reproduced"
    assert (fresh(run).evidence, fresh(run).rank, Run.objects.count()) == ("reproducible", 1, 1)
    assert not (Confirmation.objects.exists() or Report.objects.exists())
    run_command("verify_catalog")


def test_samples_and_environment_are_on_the_page_and_in_the_api(client):
    run = measured_run()
    post_reproduction(make_user(), run, 1_050_000, body="<b>Mine</b>", software={"driver": "<i>570</i>"})
    page = client.get(run.get_absolute_url())
    assert all(part in words(page) for part in ("1.05× this run's", "Its 100 samples.", "author's own result"))
    # The same sentence stands under a result from a CPU.
    assert "own result, from the same model of device," in words(page)
    assert not any(markup in page.text for markup in ("<b>Mine", "<i>570"))
    (note,) = client.get(f"/api/v1/runs/{run.id}").json()["attestations"]
    assert (note["observedNs"], note["measurement"]["comparison"]) == (1_050_000, "within_band")
    whole = client.get(note["measurement"]["url"])
    assert whole.json()["result"]["samplesNs"] == [1_049_990, 1_050_010] * 50
    assert whole.json()["result"]["software"]["driver"] == "<i>570</i>"
    assert not any(private in whole.text for private in ("GPU-author", KERNEL))


def test_neither_another_devices_time_nor_a_wrong_answers_is_set_beside_the_runs(client):
    run, user = measured_run(), make_user()
    post_reproduction(user, run, 3_000_000, **L4)
    post_reproduction(user, run, 7_000_000, status="incorrect_numerical", cause="See /home/ada/x.py")
    shown = words(client.get(f"/runs/{run.id}/notes"))
    assert "Observed 3.00 ms" in shown and "another model of device" in shown and "See ~/x.py" in shown
    assert not any(part in shown for part in ("this run's 1.00", "The line is", "7.00 ms"))


@pytest.mark.any_database
def test_a_result_that_is_not_this_runs_or_says_nothing_is_refused():
    run, user = measured_run(), make_user()
    tomorrow = format_instant(datetime.now(UTC) + timedelta(days=3))
    for changes, why in [
        ({"problem": "class Model: ..."}, "its problem is another"),
        ({"candidate": "ModelNew = 2"}, "its code is another"),
        ({"candidate": None}, "its code is another"),
        ({"protocol": {"castTo": "fp16"}}, "its precision is another"),
        ({"protocol": {"tf32Matmul": True}}, "TF32"),
        ({"status": "resource_exceeded"}, "says nothing"),
        ({"status": "timeout"}, "says nothing"),
        ({"protocol": {"samples": 9}, "samplesNs": [5] * 9}, "needs 10 to 1,000"),
        ({"protocol": {"samples": 1001}, "samplesNs": [5] * 1001}, "needs 10 to 1,000"),
        ({"referenceSamplesNs": [10**12] * 10_000}, "larger than 100,000 bytes"),
        ({"samplesNs": [5] * 50}, "holds 50 of its 100"),
        ({"measuredAt": tomorrow}, "in the future"),
        ({"measuredAt": format_instant(run.observed_at)}, "the run's own result"),
    ]:
        reply = post_reproduction(user, run, **changes)
        assert (reply.status_code, why in reply.json()["detail"]) == (422, True), reply.text
    assert (
        post_reproduction(user, measured_run(candidate=None), candidate=None, compile_mode="default").status_code == 422
    )
    assert not Note.objects.exists()


@pytest.mark.any_database
def test_posting_needs_a_key_that_may_write_and_shares_the_limit_on_notes(client):
    run, user = measured_run(), make_user()
    url, body = f"/api/v1/runs/{run.id}/reproductions", {"result": make_result(candidate=KERNEL)}
    keys = [{}, bearer(user, [READ]), bearer(make_user("suspended"))]
    assert [client.post(url, body, "application/json", headers=key).status_code for key in keys] == [401, 403, 403]
    key = bearer(user)
    assert len({client.post(url, body, "application/json", headers=key).json()["id"] for _ in range(2)}) == 1
    forged = {"type": "reproduced", "body": "So", "measurement": {"comparison": "within_band"}}
    assert (
        client.post(f"/api/v1/runs/{run.id}/attestations", forged, "application/json", headers=key).status_code == 422
    )
    assert [post_reproduction(user, run, 1000 + n).status_code for n in range(20)] == [201] * 19 + [429]


def test_a_result_leaves_with_its_note_and_is_in_its_authors_download(client):
    run, author, moderator = measured_run(), signed_in(), signed_in("moderator")
    hidden, withdrawn, kept = (
        Note.objects.get(id=post_reproduction(author.user, run, body=body, software={"os": body}).json()["id"])
        for body in ("Rude OS", "Regretted", "Kept")
    )
    assert "&quot;os&quot;:&quot;Rude OS" in moderator.get(f"/admin/attestations/note/{hidden.id}/change/").text
    act(moderator, [hidden], "hide")
    withdraw_note(author.user, withdrawn.id)
    statuses = [client.get(f"/api/v1/attestations/{note.id}/result").status_code for note in (hidden, withdrawn, kept)]
    assert statuses == [404, 404, 200]
    assert post_reproduction(author.user, run, 1_000_500, body="Rude OS").status_code == 409
    download = json.loads(author.get("/account/data.json").getvalue())
    assert [note["result"]["software"]["os"] for note in download["notes"]] == ["Rude OS", "Regretted", "Kept"]
    delete_account(author.user)
    assert list(Note.objects.exclude(result_json="")) == [kept]


def test_an_export_restores_a_reproduction_whole(client, tmp_path):
    with then_an_empty_database():
        run = measured_run()
        post_reproduction(make_user(), run, **L4)
        stored = Note.objects.values_list("kind", "comparison", "result_json").get()
        run_command("export_catalog", tmp_path / "catalog.jsonl")
    imported("manifests", tmp_path / "catalog.jsonl")
    assert Note.objects.values_list("kind", "comparison", "result_json").get() == stored


def test_more_reproductions_cost_a_runs_page_and_json_no_more_queries(client):
    run, user, counts = measured_run(), make_user(), []
    for latency in (1000, 2000, 3000):
        post_reproduction(user, run, latency)
        with CaptureQueriesContext(connection) as queries:
            for path in (f"/runs/{run.id}", f"/runs/{run.id}/notes", f"/api/v1/runs/{run.id}"):
                assert client.get(path).status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2]
