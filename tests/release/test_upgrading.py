"""The site that each release made opens whole: its database in place, its backup and its export."""

import json
import shutil
from dataclasses import dataclass
from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.db import DatabaseError, transaction
from django.test import Client
from django.utils import timezone
from kernelindex_runner.cli import main as runner_main

from background.models import Task
from background.performing import perform
from reruns.models import Job
from runs.models import Run
from sources.models import Import, Submission
from tests.release import routes, stored
from tests.release.making import import_input
from tests.release.misread import MISREAD_INPUTS, WRONG_HOLDERS
from tests.release.pinned import RELEASES
from tests.support.commands import counts, imported, run_command
from tests.support.reruns import FakeRunner
from tests.support.services import MailServer
from tests.support.site import MIGRATED, Site, succeeds
from tests.support.sockets import closed_port

pytestmark = [pytest.mark.database, pytest.mark.xdist_group("released sites")]

# An upgrade or a restore may rewrite or drop these. Add only what is worked out from the rest.
DERIVED_TABLES = {"cache", "django_migrations", "runs_activity"}
DERIVED_COLUMNS = {
    "reruns_rerun.explanation",
    "runs_catalogstate.version",
    "runs_comparisongroup.baseline_id",
    "runs_comparisongroup.baseline_ns",
    "runs_comparisongroup.leader_id",
    "runs_comparisongroup.terms",
    "runs_device.architecture",
    "runs_environment.terms",
    "runs_operation.sort_key",
    "runs_operationterm.distance",
    "runs_operationterm.groups",
    "runs_run.beaten_ns",
    "runs_run.holds_record",
    "runs_run.record_at",
    "runs_term.groups",
    "runs_workload.bytes_read",
    "runs_workload.terms",
}


@dataclass
class Upgraded:
    site: Site
    rows_before: dict


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def saved(release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    release.unpack("site.tar.xz", folder)
    return folder


@pytest.fixture(scope="module")
def facts(release):
    return release.json("site.json")


@pytest.fixture(scope="module")
def expected(release):
    catalog = release.json("expected.json")
    for run_id in WRONG_HOLDERS.get(release.name, ()):
        catalog["runs"][run_id][catalog["columns"].index("holds_record")] = False
    return catalog


@pytest.fixture(scope="module")
def upgraded(saved, django_db_blocker):
    """The release's own database, after the first command that today's code has run on it."""
    with Site() as site:
        if site.env["DATABASE_URL"]:
            with site.database() as database:
                database.execute((saved / "database.sql").read_bytes())
        else:
            site.data_dir.mkdir(mode=0o700)
            shutil.copy(saved / "database.sqlite3", site.data_dir / "kernelindex.sqlite3")
        with django_db_blocker.unblock(), stored.attached(site):
            rows_before = stored.tables()
        succeeds(site, "verify_catalog")
        yield Upgraded(site, rows_before)


@pytest.fixture(scope="module")
def restored(saved):
    """From the backup of the other database, which also is how a site moves between them."""
    with Site(database=MIGRATED) as site:
        other = "sqlite" if site.env["DATABASE_URL"] else "postgresql"
        succeeds(site, "restore", saved / f"backup-of-{other}.sqlite3")
        yield site


def opened(site, django_db_blocker):
    with django_db_blocker.unblock(), stored.attached(site), transaction.atomic():
        yield
        transaction.set_rollback(True)


@pytest.fixture
def in_place(upgraded, django_db_blocker):
    """Models and clients use the upgraded database. What the test changes is rolled back."""
    yield from opened(upgraded.site, django_db_blocker)


@pytest.fixture(params=["in place", "restored"])
def either_way(request, upgraded, restored, django_db_blocker):
    yield from opened(restored if request.param == "restored" else upgraded.site, django_db_blocker)


def test_runs_keep_their_ids_digests_ranks_levels_and_verdicts(expected, either_way):
    assert stored.catalog() == expected
    assert "agrees" in run_command("verify_catalog")


def test_recomputing_changes_none_of_them(expected, in_place):
    run_command("recompute_ranks")
    assert stored.catalog() == expected


def test_every_row_of_every_table_survives(upgraded, either_way):
    tables, changed = stored.tables(), {}
    for table, before in upgraded.rows_before.items():
        if table in DERIVED_TABLES or not before:
            continue
        columns = [column for column in before[0] if f"{table}.{column}" not in DERIVED_COLUMNS]
        after = tables.get(table, [])
        if not values_of(before, columns) <= values_of(after, columns):
            changed[table] = [name for name in columns if not values_of(before, [name]) <= values_of(after, [name])]
    assert changed == {}


def values_of(rows, columns):
    return {tuple(row.get(column, "no such column") for column in columns) for row in rows}


def test_verdicts_still_give_their_causes(facts, either_way, client):
    causes = {"failed": "off by 3", "inconclusive": "5.1%", "differs": "9.9", "not_reproduced": "2.00 ms"}
    for verdict, cause in causes.items():
        [rerun] = client.get(f"/api/v1/runs/{facts['runs'][verdict]}").json()["reruns"]
        assert cause in rerun["explanation"]


@pytest.mark.any_database
def test_the_export_gives_the_same_catalog_once_its_runners_are_enrolled(expected, saved, facts, db):
    report = imported("manifests", saved / "export.jsonl.zst")
    assert (report["published"], report["skipped"]) == (len(expected["runs"]), [])
    for name, runner in facts["runners"].items():
        key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(runner["privateKey"]))
        FakeRunner(name, key, **{field: runner["device"][field] for field in ("name", "uuid")})
    assert stored.catalog() == expected
    assert "agrees" in run_command("verify_catalog")


def test_the_same_files_read_again_publish_and_supersede_nothing(release, expected, in_place, tmp_path):
    misread = {tmp_path / name for name in MISREAD_INPUTS.get(release.name, ())}
    imports = release.unpack_inputs(tmp_path)
    for each in (each for each in imports if each["path"] not in misread):
        published, unchanged, superseded, _ = counts(import_input(each))
        assert (published, superseded) == (0, 0), each
        assert unchanged, each
    assert stored.catalog() == expected
    # A file that was misread adds its right reading, and the old run stays as it was.
    for each in (each for each in imports if each["path"] in misread):
        assert counts(import_input(each)) == (1, 0, 0, 0), each
    assert expected["runs"].items() <= stored.catalog()["runs"].items()


@pytest.mark.any_database
def test_every_run_has_its_page(release, in_place, client):
    for run_id, (digest, *_) in release.json("expected.json")["runs"].items():
        page = client.get(f"/runs/{run_id}")
        assert page.status_code == 200, run_id
        assert digest in page.text


def test_sessions_are_still_signed_in(facts, either_way):
    for name in facts["sessions"]:
        assert routes.client_of(name, facts).get("/account/data.json").json()["username"] == name


def test_a_password_still_signs_in(facts, in_place, client):
    client.post("/accounts/login/", {"login": "user", "password": facts["password"]})
    assert client.get("/account/data.json").json()["username"] == "user"


def test_keys_can_do_what_they_could_and_no_more(facts, either_way):
    def add_note(key):
        address, note = f"/api/v1/runs/{facts['runs']['verified']}/attestations", {"type": "reproduced", "body": "New"}
        return Client().post(address, note, "application/json", headers={"Authorization": f"Bearer {key}"})

    statuses = {name: add_note(key).status_code for name, key in facts["keys"].items()}
    assert statuses == {"write": 201, "read": 403, "revoked": 401}


def post_as(runner, route, body):
    headers = {"Authorization": f"Bearer {runner['secret']}"}
    return Client().post(f"/api/v1/runner/{route}", body, "application/json", headers=headers)


def test_signed_results_still_hold_and_get_the_same_answer(facts, either_way, tmp_path):
    for runner in facts["runners"].values():
        for result in runner["results"]:
            assert post_as(runner, "results", result["signed"]).json() == result["reply"]
            (file := tmp_path / "signed.json").write_text(json.dumps(result["signed"]))
            assert runner_main(["verify", str(file), "--key", result["signed"]["publicKey"]]) == 0


def test_a_job_that_was_taken_before_the_upgrade_can_be_delivered_after_it(facts, either_way, monkeypatch):
    undelivered = facts["undelivered"]
    within_the_lease = Job.objects.get(id=undelivered["job"]).lease_until - timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: within_the_lease)
    reply = post_as(facts["runners"][undelivered["runner"]], "results", undelivered["signed"])
    assert reply.json().get("verdict") == "confirmed", reply.text
    assert Run.objects.get(id=facts["runs"]["being_rerun"]).evidence == "verified"
    assert "agrees" in run_command("verify_catalog")


def test_the_moderator_can_approve_the_pending_submission(facts, either_way):
    pending = facts["submissions"]["pending"]
    approval = {"action": "approve", "_selected_action": [pending], "reason": "It looks right"}
    routes.client_of("moderator", facts).post("/admin/sources/submission/", approval)
    submission = Submission.objects.get(id=pending)
    assert (submission.state, submission.runs.count()) == ("published", submission.preview["new"])


def test_the_waiting_task_of_every_kind_is_done(release, upgraded, facts, in_place, settings, tmp_path):
    release.unpack_inputs(tmp_path)
    settings.UPSTREAM_URLS = settings.UPSTREAM_URLS | {"liger": str(tmp_path / "liger")}
    waiting = Task.objects.filter(id__in=[row["id"] for row in upgraded.rows_before["background_task"]])
    waiting.update(due_at=timezone.now())
    # Or the routine task would delete the drafts, once the release is a week old.
    Submission.objects.update(created_at=timezone.now())
    with MailServer() as mail_server:
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mail_server.port
        for task_id in list(waiting.values_list("id", flat=True)):
            perform(task_id)
    assert list(waiting.values_list("kind", "error")) == []
    assert [message["Subject"] for message in mail_server.messages] == ["A waiting mail"]
    assert Import.objects.get(origin="admin").state == "succeeded"
    states = {name: Submission.objects.get(id=facts["submissions"][name]).state for name in ("approved", "reading")}
    assert states == {"approved": "published", "reading": "asking"}


def test_the_database_still_refuses_to_alter_a_run(in_place):
    with pytest.raises(DatabaseError), transaction.atomic():
        Run.objects.update(spec="{}")


@pytest.mark.any_database
def test_every_route_answers_as_it_did_with_all_its_fields(release, facts, in_place):
    changed = {}
    for request in release.json("routes.json"):
        now = routes.outline(routes.send(request, facts))
        name = f"{request['method']} {request['address']} as {request['as']}"
        if (now["status"], now["type"]) != (request["status"], request["type"]):
            changed[name] = f"gave {request['status']} {request['type']}, and gives {now['status']} {now['type']}"
        elif lost := set(request.get("fields", ())) - set(now.get("fields", ())):
            changed[name] = f"has lost {sorted(lost)}"
    assert changed == {}


@pytest.mark.any_database
def test_the_api_still_describes_every_path_parameter_and_field(release, client, db):
    now = routes.described_api(client.get("/api/v1/openapi.json").json())
    released = release.json("described_api.json")
    assert released.keys() - now.keys() == set()
    assert [f"{route} {item}" for route, items in released.items() for item in items if item not in now[route]] == []


_ENTRY_POINTS = """
from kernelindex.celery import app
from kernelindex.wsgi import application
print(*app.tasks, *app.amqp.queues)
"""


@pytest.mark.any_database
def test_celery_and_wsgi_servers_find_their_names(upgraded):
    # Loading the app does not connect to Redis.
    with closed_port() as port:
        result = upgraded.site.run("shell", "-v0", "-c", _ENTRY_POINTS, env={"REDIS_URL": f"redis://127.0.0.1:{port}"})
    assert result.returncode == 0, result.stderr
    assert {"tick", "perform", "default", "imports", "mail", "ranks"} <= set(result.stdout.split())
