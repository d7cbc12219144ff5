"""From an upload to published runs, and all that a submitter cannot do."""

import gzip
import json
from collections import Counter
from dataclasses import replace

import pytest
from django.core import mail

from runs.catalog.export import export_catalog
from runs.catalog.verify import find_differences
from runs.manifests.scope import scope_of, with_scope
from runs.models import Artifact, Implementation, Operation, Run
from sources.imports.importing import import_source
from sources.models import Submission, SubmittedFile
from tests.support.cast import PASSWORD, act, bearer, signed_in
from tests.support.entries import SOURCE, documents_of, fresh, make_entry, manifest, publish_run, then_an_empty_database
from tests.support.needs import shared
from tests.support.reruns import FakeRunner, make_result
from tests.support.submissions import ANSWERS, as_file, previewed, published, sent, uploaded
from tests.support.typescript_export import invented, over_a_suite, rows_of, text_of
from tests.support.web import page, words
from tests.support.work import work

pytestmark = pytest.mark.django_db


def manifests(*args, **kwargs):
    return documents_of(make_entry(*args, **kwargs))


def test_nothing_is_public_until_a_moderator_approves_and_then_it_is_credited(client):
    user, moderator = signed_in(), signed_in("moderator")
    submission = sent(user, make_result(candidate="class ModelNew: pass"))
    assert (Run.objects.count(), Artifact.objects.count()) == (0, 0)
    assert mail.outbox[-1].to == ["moderator@example.org"]
    address = submission.get_absolute_url()
    assert [each.get(address).status_code for each in (client, signed_in("other"), moderator)] == [302, 404, 200]
    assert moderator.post(f"{address}/discard").status_code == 403
    act(signed_in("third"), [submission], "approve")
    assert not Run.objects.exists()

    for _ in range(2):
        act(moderator, [submission], "approve", "Thank you")
        work()
    run = Run.objects.get()
    assert "Submitted by user" in words(client.get(run.get_absolute_url()))
    assert client.get(f"/runs/{run.id}/citation.txt").text.startswith("user (")
    assert (run.evidence, run.record_at, run.provenance.licence) == ("reproducible", run.published_at, "MIT")
    assert (mail.outbox[-1].to, "Thank you" in mail.outbox[-1].body, len(mail.outbox)) == (
        ["user@example.org"],
        True,
        2,
    )
    assert (SubmittedFile.objects.count(), list(find_differences())) == (0, [])
    assert FakeRunner().rerun(fresh(run)) == "confirmed"


def test_a_rejection_is_told_with_its_reason_and_leaves_no_file():
    user = signed_in()
    submission = sent(user, manifests())
    act(signed_in("moderator"), [submission], "reject", "The unit is wrong")
    assert "The unit is wrong" in mail.outbox[-1].body
    assert "The unit is wrong" in words(user.get("/account"))
    assert (Run.objects.count(), SubmittedFile.objects.count()) == (0, 0)


def test_the_preview_gives_the_ranks_that_publishing_then_does():
    user = signed_in()
    (old,) = published(user, manifests(300_000, "Mine"))
    published(user, manifests(200_000, "Staying"))
    newer = [
        *manifests(100_000, "Mine", observed="2026-02-01T00:00:00.000Z"),
        *manifests(250_000, "Third"),
        {"kind": "x"},
    ]
    submission = previewed(user, newer)
    preview = submission.preview
    assert [preview[name] for name in ("new", "superseded", "skipped")] == [2, 1, 1]
    assert [(row["rank"], row["among"], row["supersedes"]) for row in preview["rows"]] == [
        (1, 3, str(old.id)),
        (3, 3, None),
    ]
    assert "results.json, line 1, item 13 apiVersion" in words(user.get(submission.get_absolute_url()))
    assert [(run.rank, run.supersedes) for run in published(user, newer)] == [(1, old.id), (3, None)]
    assert previewed(user, newer).preview["new"] == 0


def test_each_machine_of_each_submitter_has_its_own_groups_and_supersedes_nobody_elses():
    upstream, one, other = publish_run(500_000, external_id="x"), signed_in(), signed_in("other")
    runs = [
        *published(one, manifests(100_000, external_id="x")),
        *published(one, manifests(100_000, external_id="x"), machine="laptop"),
        *published(other, manifests(100_000, external_id="x")),
        upstream,
    ]
    assert len({run.group_id for run in runs}) == 4
    assert [(fresh(run).rank, fresh(run).superseded_by) for run in runs] == [(1, None)] * 4
    assert {run.source_id for run in runs[:3]} == {"submissions"}


def under_scope(scope):
    entry = make_entry()
    protocol = with_scope(entry.protocol, scope)
    run = entry.run.model_copy(update={"spec": entry.run.spec.model_copy(update={"protocol_digest": protocol.digest})})
    return documents_of(replace(entry, protocol=protocol, run=run))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: manifests(source=SOURCE.model_copy(update={"slug": "kernelbench"})), "claims to be from kernelbench"),
        (lambda: manifests(source=SOURCE.model_copy(update={"slug": "reruns"})), "claims to be from reruns"),
        (lambda: documents_of(invented()), "claims to be from gpumode-kernelbot"),
        (lambda: manifests(harness="kernelindex-runner"), "own harness"),
        (lambda: under_scope(scope_of(published(signed_in("other"), manifests())[0].group.protocol.manifest)), "scope"),
        (lambda: manifests(observed="2999-01-01T00:00:00.000Z"), "future"),
        (lambda: manifests(name="/home/someone/kernel.py"), "home directory"),
    ],
)
@pytest.mark.any_database
def test_a_false_claim_or_a_private_path_is_skipped_and_cannot_be_sent(content, reason):
    user = signed_in()
    submission = previewed(user, content())
    assert reason in submission.skipped[0][1]
    user.post(f"{submission.get_absolute_url()}/send/{submission.revision}")
    assert Submission.objects.get(id=submission.id).state == "ready"


@pytest.mark.any_database
def test_measured_source_or_an_answer_that_names_a_home_directory_is_refused():
    user = signed_in()
    assert "home directory" in previewed(user, make_result(problem="open('/home/someone/x')")).error
    assert "home directory" in previewed(user, make_result(), machine="/home/someone").error


@pytest.mark.any_database
def test_the_typescript_sites_export_is_no_upload():
    assert "operator" in previewed(signed_in(), text_of(rows_of(invented())).encode(), "catalog.jsonl").error


def test_a_score_of_another_source_is_published_as_the_submitters_own(client):
    scored = over_a_suite(invented(source="sol-execbench"), 2e-5)
    (run,) = published(signed_in(), documents_of(scored))
    assert (run.source_id, run.former_id, run.figure, run.rank) == ("submissions", None, 2e-5, 1)
    assert "suite of 2 cases" in words(client.get(run.get_absolute_url()))


def test_an_export_is_no_upload(tmp_path):
    publish_run()
    export_catalog(tmp_path / "catalog.jsonl")
    assert "operator" in previewed(signed_in(), (tmp_path / "catalog.jsonl").read_bytes(), "catalog.jsonl").error


def test_a_submission_renames_nothing_and_moves_into_no_page():
    theirs, user = publish_run(), signed_in()
    renaming = manifests(5)
    for document in renaming:
        document["metadata"] |= {"title": "Renamed", "labels": {"project": "mine"}}
    published(user, [*renaming, manifest("SoftwareProject", "mine", {"name": "Mine"}).to_json()])
    assert list(Implementation.objects.values_list("title", "project")) == [("Kernel", None)]
    squatting = manifests(operation="Other")
    squatting[0]["metadata"]["labels"] = {"kernelindex_slug": theirs.operation_id, "level": "1", "problem": "19"}
    assert published(user, squatting)[0].operation_id != theirs.operation_id
    assert sorted(Operation.objects.values_list("title", "reference")) == [("Doubling", ""), ("Other", "")]


def test_only_its_submitter_retracts_a_run():
    user, other = signed_in(), signed_in("other")
    (run,), upstream = published(user, manifests()), publish_run()
    for who, target in ((other, run), (user, upstream)):
        assert who.post(f"/runs/{target.id}/retract", {"reason": "No"}).status_code == 403
    assert "Retract it" not in words(other.get(run.get_absolute_url()))
    address = page(user.get(run.get_absolute_url())).find("a", string="Retract it")["href"]
    user.post(address, {"reason": "The GPU was shared"})
    assert "By its submitter: The GPU was shared" in words(other.get(run.get_absolute_url()))


def test_credit_is_exported_and_a_deleted_account_loses_it_for_good(client, tmp_path):
    with then_an_empty_database():
        (run,) = published(signed_in("someone"), manifests())
        export_catalog(tmp_path / "restored.jsonl")
    import_source("manifests", str(tmp_path / "restored.jsonl"))
    assert client.get(f"/api/v1/runs/{run.id}").json()["submittedBy"] == "someone"

    user = signed_in()
    (run,) = published(user, manifests(7))
    export_catalog(tmp_path / "older.jsonl")
    user.post("/account/delete", {"username": "user", "password": PASSWORD})
    import_source("manifests", str(tmp_path / "older.jsonl"))
    assert "Submitted by deleted account" in words(client.get(run.get_absolute_url()))


@pytest.mark.any_database
def test_a_packed_or_large_file_is_read_in_the_background():
    user = signed_in()
    address = user.post("/submit", {"file": as_file(gzip.compress(json.dumps(make_result()).encode()))}).url
    assert "Being read" in words(user.get(address))
    work()
    assert [field["name"] for field in page(user.get(address)).select(".field [required]")] == ["machine", "licence"]


@pytest.mark.any_database
def test_a_moderator_downloads_a_packed_file_that_a_browser_could_not_show():
    packed = gzip.compress(json.dumps(make_result()).encode())
    submission = sent(signed_in(), packed, "result.json.gz")
    reply = signed_in("moderator").get(f"{submission.get_absolute_url()}/files/{submission.files.get().id}")
    assert (reply.content, reply["Content-Disposition"]) == (packed, 'attachment; filename="result.json.gz"')


@pytest.mark.any_database
def test_an_attached_kernel_is_shown_in_the_preview_or_refused_and_never_dropped():
    user, code = signed_in(), b"class ModelNew: pass"
    table, answers = b"N,Mine,Torch\n1024,0.5,0.7\n2048,1.5,1.7\n", {"gpu": "H100", "operation": "Add", "unit": "ms"}
    submission = previewed(user, table, "add.csv", [as_file(code, "mine.py")], **answers)
    rows = submission.preview["rows"]
    assert {(row["implementation"], row["withSource"]) for row in rows} == {("Mine", True), ("Torch", False)}
    assert "with source" in words(user.get(submission.get_absolute_url()))
    timings = shared("data/kernelbench/timing/H100_Modal/baseline_time_torch.json")
    refused = previewed(user, timings.read_bytes(), timings.name, [as_file(code, "mine.py")], dtype="fp32")
    assert "takes no kernel source" in refused.error


def test_a_preview_of_older_answers_cannot_be_sent():
    user = signed_in()
    submission = previewed(user, manifests())
    user.post(submission.get_absolute_url(), ANSWERS | {"machine": "other"})
    assert "out of date" in words(user.post(f"{submission.get_absolute_url()}/send/{submission.revision}", follow=True))


@pytest.mark.any_database
def test_a_bad_file_is_named_with_its_place_and_none_of_our_paths():
    submission = previewed(signed_in(), json.dumps(make_result(), indent=1).encode()[:300], "../cut short.json")
    assert submission.error.startswith("cut short.json")
    assert "truncated" in submission.error


@pytest.mark.any_database
def test_an_upload_past_the_limit_is_refused_unread():
    assert signed_in().post("/submit", {}, CONTENT_LENGTH="60000000").status_code == 413


@pytest.mark.any_database
def test_the_same_through_the_api(client):
    user = signed_in().user

    def post(path, body, key=bearer(user)):  # noqa: B008
        return client.post(f"/api/v1/{path}", body, "application/json", headers=key)

    upload = {"file": as_file(make_result()), "machine": "desk"}
    assert client.post("/api/v1/submissions", upload).status_code == 401
    draft = client.post("/api/v1/submissions", upload | {"file": as_file(make_result())}, headers=bearer(user)).json()
    assert (draft["state"], draft["format"]) == ("asking", "runner-result")
    path = f"submissions/{draft['id']}"
    assert "licence: 'Mine' is none of" in post(path, {"answers": {"licence": "Mine"}}).json()["error"]
    ready = post(path, {"answers": {"licence": "MIT"}}).json()
    assert post(f"{path}/send", {"revision": 1}).status_code == 409
    assert post(f"{path}/send", {"revision": ready["revision"]}, bearer(signed_in("other").user)).status_code == 404
    assert post(f"{path}/send", {"revision": ready["revision"]}).json()["state"] == "pending"
    act(signed_in("moderator"), Submission.objects.all(), "approve")
    assert post(f"runs/{Run.objects.get().id}/retraction", {"reason": "Wrong"}).status_code == 200
    assert Run.objects.get().is_retracted


@pytest.mark.parametrize(
    ("path", "found", "answers", "new"),
    [
        ("nvbench/v1.0.0/test_ref.json", "nvbench", {}, 88),
        (
            "triton-perf-report/rmsnorm-fwd-speed-benchmark.csv",
            "triton-csv",
            {"gpu": "A100-SXM4-80GB", "operation": "RMSNorm", "unit": "ms"},
            12,
        ),
        ("kernelbench/timing/H100_Modal/baseline_time_torch.json", "kernelbench-timing", {"dtype": "fp32"}, 250),
        (
            "kernelbench-eval/rtx4090/codex_gpt55_retime_l1/eval_results.json",
            "kernelbench-eval",
            {"dtype": "fp32", "level": "1", "gpu": "RTX 4090"},
            None,
        ),
        ("sol-execbench/traces/rdna4-linear-backward-traces.jsonl", "traces", {}, None),
    ],
)
@pytest.mark.any_database
def test_a_real_file_is_recognised_asked_about_and_published_as_previewed(path, found, answers, new):
    user, file = signed_in(), shared(f"data/{path}")
    asked = uploaded(user, file.read_bytes(), file.name)
    required = {question.key for question in asked.questions if question.is_required}
    assert (asked.format, required - {"gpu"}) == (found, {*answers, *ANSWERS} - {"gpu"})
    runs = published(user, file.read_bytes(), file.name, **answers)
    preview = Submission.objects.get(state="published").preview
    assert len(runs) == preview["new"] == (new or len(runs)) > 0
    assert Counter(row["rank"] for row in preview["rows"]) <= Counter(run.rank for run in runs)


def test_an_undated_figure_can_be_sent_again_after_a_newer_one():
    user, answers = signed_in(), {"gpu": "T4", "operation": "Sum", "unit": "ms"}
    for figure in (b"1.5", b"2.5", b"1.5"):
        published(user, b"N,Mine\n1024.0," + figure + b"\n", "sum.csv", **answers)
    assert [run.latency_ns for run in Run.objects.listed()] == [1_500_000]
