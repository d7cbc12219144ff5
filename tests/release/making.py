"""Fills a site with some of everything. All people and figures are invented, and all secrets are test secrets."""

import gzip
import hashlib
from datetime import UTC, datetime
from unittest import mock

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.contrib.sessions.models import Session
from django.core.mail import send_mail
from django.test import Client, override_settings
from django.utils import timezone
from kernelindex_runner.agent.signing import ENROLMENT_FORMAT, public_key_of, signature_of

from accounts.api_keys import READ, WRITE, create_key, revoke_key
from attestations.models import Member, Note, Report
from background.kinds import KINDS
from background.models import Task
from background.queueing import tick
from runs.models import PublicExport, Run
from sources.models import Import, Submission, Upstream
from tests.release.inputs import GPUS, KERNEL
from tests.support import own_files, submissions
from tests.support.cast import PASSWORD, act, make_user
from tests.support.commands import imported, run_command
from tests.support.entries import publish_run
from tests.support.reruns import FakeRunner, dispatch, publish_measured, queue
from tests.support.work import work

_TABLE_ANSWERS = {"gpu": GPUS["mi300x"], "unit": "ms", "observed": "2026-03-05"}
_FAR_AWAY = datetime(2200, 1, 1, tzinfo=UTC)
# What a rerun reports, to earn each verdict.
_RESULTS = {
    "differs": {"latency": 5_000_000, "software": {"torch": "9.9"}},
    "not_reproduced": {"latency": 2_000_000},
    "failed": {"status": "incorrect_numerical", "cause": "Output 1 is off by 3."},
    "inconclusive": {"calibration": {"afterNs": 1051}},
}


def import_input(each):
    options = [f"--set={key}={value}" for key, value in each["settings"].items()]
    return imported(each["reader"], each["path"], *options)


def fill(imports):
    """The site has the starter catalog. Gives what a test needs to know of the rest: ids, keys and signed results."""
    clients = {role: _sign_in(role) for role in ("administrator", "moderator", "user")}
    administrator, moderator, user = clients.values()
    facts = {"password": PASSWORD, "sessions": {role: _keep_session(clients[role], role) for role in clients}}
    facts["keys"] = _make_keys(user.user)
    runs = _import(imports)
    facts["runners"], facts["undelivered"] = _rerun(runs, user)
    _discuss(runs, user, moderator)
    # Makes the public export, which the submissions then leave out of date.
    dispatch()
    facts["submissions"] = _submit(user, moderator) | _leave_tasks_waiting(runs, user, moderator, administrator)
    Import.objects.exclude(location="").update(location="invented-input")
    facts["runs"] = {name: str(run.id) for name, run in runs.items()}
    return facts


def _sign_in(role):
    client = Client()
    client.user = make_user(role)
    assert client.post("/accounts/login/", {"login": role, "password": PASSWORD}).status_code == 302
    return client


def _keep_session(client, role):
    key = f"testsession{role}"
    Session.objects.filter(session_key=client.cookies["sessionid"].value).update(session_key=key, expire_date=_FAR_AWAY)
    client.cookies["sessionid"] = key
    return key


def _make_keys(user):
    keys = {}
    for number, (name, scopes) in enumerate({"write": [READ, WRITE], "read": [READ], "revoked": [READ]}.items()):
        with mock.patch("secrets.token_hex", return_value=f"{number}" * 56):
            keys[name] = create_key(user, name, scopes)
    revoke_key(user, user.api_keys.get(name="revoked").id)
    return keys


def _import(imports):
    for each in imports:
        assert import_input(each)["published"]
    table = next(each for each in imports if each["path"].match("mi300x/table.csv"))
    newer = table["path"].with_name("newer.csv")
    newer.write_text(own_files.TABLE.replace("0.015520", "0.014"))
    settings = table["settings"] | {"observed": "2026-03-06"}
    assert import_input(table | {"path": newer, "settings": settings})["published"]
    liger = Run.objects.filter(source="liger").order_by("id")
    return {
        "superseded": Run.objects.exclude(superseded_by=None).earliest("id"),
        "retracted": liger.filter(rank=1)[0],
        "disputed": liger.filter(rank=2).last(),
        "withheld": Run.objects.filter(source="flashinfer", rank=1).earliest("id"),
        "held": publish_run(1000, "Impossibly fast", size=10**9),
        "cleared": publish_run(2000, "Impossibly fast, and cleared", size=10**9),
        "baseline": Run.objects.filter(external_id__startswith="Invented_h100/", rank=2).earliest("id"),
    }


def _rerun(runs, user):
    """Adds the runs that are rerun to `runs`. Gives the runners, and a signed result that is not yet delivered."""
    runners = {}

    def enrol(name, gpu):
        seed = hashlib.sha256(f"test key of {name}".encode()).digest()
        key = Ed25519PrivateKey.from_private_bytes(seed)
        with mock.patch("secrets.token_hex", return_value=f"test-token-of-{name}"):
            runner = FakeRunner(name, key, name=gpu)
        proof = {"publicKey": public_key_of(key), "proof": signature_of(key, ENROLMENT_FORMAT, runner.token)}
        runners[name] = {
            "privateKey": seed.hex(),
            "secret": runner.secret,
            "device": runner.device,
            "enrolment": {"token": runner.token, "device": runner.device, **proof},
            "results": [],
        }
        return runner

    def deliver(runner, run, **result):
        signed = runner.sign(runner.take(run), **result)
        reply = runner.post("results", signed).json()
        runners[runner.name]["results"].append({"signed": signed, "reply": reply})
        return reply["verdict"]

    def measure(name, **changes):
        runs[name] = publish_measured(problem=f"class Model: pass  # {name}", **changes)
        return runs[name]

    first = enrol("first", GPUS["h100"])
    for verdict, result in _RESULTS.items():
        assert deliver(first, measure(verdict), **result) == verdict
    assert deliver(first, measure("unread", candidate=KERNEL), supervisor={"bearsOut": False}) == "inconclusive"
    assert deliver(first, runs["baseline"], latency=runs["baseline"].latency_ns) == "confirmed"
    assert deliver(first, measure("replicated")) == "confirmed"
    assert deliver(enrol("second", GPUS["h100"]), runs["replicated"]) == "confirmed"

    on_unknown_gpu = enrol("third", GPUS["gb200"])
    runs["verified"] = Run.objects.with_manifests().get(source="runner-result", device__name__contains="GB200")
    assert deliver(on_unknown_gpu, runs["verified"]) == "confirmed"
    job = on_unknown_gpu.take(measure("being_rerun", device={"name": GPUS["gb200"]}))

    measure("queued", device={"name": "NVIDIA B200"})
    assert user.post(f"/runs/{runs['differs'].id}/reruns/new", {"motive": "An invented doubt"}).status_code == 302
    return runners, {"runner": on_unknown_gpu.name, "job": job["id"], "signed": on_unknown_gpu.sign(job)}


def _discuss(runs, user, moderator):
    page = f"/runs/{runs['replicated'].id}"
    details = {"latency": "1.1 ms", "environment": "An invented desk", "evidence_url": "https://example.org/log"}
    for body in ("It holds here too: é, <b>.", "To be hidden.", "To be withdrawn."):
        assert user.post(f"{page}/notes/new", {"kind": "reproduced", "body": body, **details}).status_code == 302
    public, hidden, withdrawn = Note.objects.order_by("id")
    act(moderator, [hidden], "hide")
    user.post(f"/notes/{withdrawn.id}/withdraw")
    for client, address in ((Client(), f"{page}/report"), (user, f"/notes/{public.id}/report")):
        report = {"kind": "other", "body": "An invented complaint.", "contact": "reporter@example.org"}
        assert client.post(address, report).status_code == 302
    act(moderator, [Report.objects.get(note=public)], "dismiss")
    for event in ("retracted", "disputed", "withheld", "cleared"):
        act(moderator, [runs[event]], event, f"Invented reason: {event}")
        assert Run.objects.filter(id=runs[event].id, **{f"is_{event}": True}).exists()
    act(moderator, [runs["disputed"].operation], "warned", "An invented warning")
    act(moderator, [make_user("suspended-user", "user")], "suspend", model=Member)


def _submit(user, moderator):
    content, kernel = own_files.TABLE.encode(), submissions.as_file(KERNEL.encode(), "mine.py")
    published = submissions.sent(user, content, "table.csv", [kernel], operation="Published", **_TABLE_ANSWERS)
    rejected = submissions.sent(user, content, "table.csv", operation="Rejected", **_TABLE_ANSWERS)
    act(moderator, [published], "approve")
    act(moderator, [rejected], "reject")
    work()
    return {
        "published": str(published.id),
        "pending": str(submissions.sent(user, content, "table.csv", operation="Pending", **_TABLE_ANSWERS).id),
        "ready": str(submissions.previewed(user, content, "table.csv", operation="Ready", **_TABLE_ANSWERS).id),
    }


def _leave_tasks_waiting(runs, user, moderator, administrator):
    """One of every kind. A packed upload is read and published in the background."""
    packed = gzip.compress(own_files.TABLE.encode())
    approved = submissions.sent(user, packed, "table.csv.gz", operation="Approved", **_TABLE_ANSWERS)
    act(moderator, [approved], "approve")
    user.post("/submit", {"file": submissions.as_file(packed, "table.csv.gz")})
    administrator.get("/admin/sources/upstream/")
    act(administrator, [Upstream.objects.get(slug="liger")], "import_now")
    run_command("recompute_ranks", "--background")
    queue(runs["queued"])
    with override_settings(EMAIL_BACKEND="background.mail.QueuedBackend"):
        send_mail("A waiting mail", "Queued before the upgrade.", "site@example.org", ["user@example.org"])
    PublicExport.objects.update(next_at=timezone.now())
    tick()
    assert set(Task.objects.values_list("kind", flat=True)) == set(KINDS), "leave a task of each new kind waiting"
    return {"approved": str(approved.id), "reading": str(Submission.objects.get(state="reading").id)}
