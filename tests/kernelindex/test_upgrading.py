"""What a start does when the code has changed and no migration is pending."""

import json
import shutil
import subprocess
import sys

import pytest
from django.contrib.auth.models import Group
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from attestations import moderators
from kernelindex.lib.db.triggers import guard
from reruns.display import explanations
from runs.catalog.upgrade import upgrade_database
from runs.catalog.verify import find_differences
from runs.hooks import DERIVING_PACKAGES
from runs.models import (
    Activity,
    CatalogState,
    MeasuredShapes,
    OperationRevision,
    OperationWords,
    PublishedCount,
    Run,
    Tally,
    Workload,
)
from runs.page_cache import watch
from runs.publish import publish
from tests.support.cast import make_user
from tests.support.entries import fresh, publish_run
from tests.support.needs import PROJECT
from tests.support.primitives import gemm, make_case_entry
from tests.support.reruns import FakeRunner, device, make_result, publish_measured
from tests.support.web import words

NEW_GPU = """
[[gpu]]
hardware = { vendor = "nvidia", product = "NVIDIA Z900", form_factor = "SXM", architecture = "sm_990" }
spellings = ["Z900 Invented", "Z900 Imaginary"]
"""
CONFIRM_THE_RUN = """
from tests.support.reruns import FakeRunner
print(FakeRunner(name="NVIDIA Z900 Invented").rerun(Run.objects.with_manifests().get()))
"""


def drop_trigger(name, table):
    with connection.cursor() as cursor:
        cursor.execute(
            f"DROP TRIGGER {name} ON {table}" if connection.vendor == "postgresql" else f"DROP TRIGGER {name}"
        )


def as_if_committed():
    """Runs the triggers that PostgreSQL defers to the end of a transaction."""
    connection.check_constraints()


@pytest.mark.any_database
def test_a_new_gpu_changes_no_digest_id_or_verdict_and_the_stored_runs_learn_of_it(migrated_site):
    site, result = migrated_site, migrated_site.folder / "result.json"
    site.env["KERNELINDEX_SITE_URL"] = "http://testserver"
    result.write_text(json.dumps(make_result(device=device("NVIDIA Z900 Invented"))))
    importing = ["import_source", "runner-result", "--from", result, "--json"]
    assert site.run(*importing).returncode == 0
    assert site.python(CONFIRM_THE_RUN) == "confirmed"
    runs = "SELECT id, digest, rank, evidence, superseded_by FROM runs_run ORDER BY digest"
    before = site.rows(runs)

    release = site.folder / "next release"
    shutil.copytree(PROJECT / "runs", release / "runs")
    shutil.copy(PROJECT / "manage.py", release)
    with (release / "runs/vocabulary/gpus.toml").open("a") as table:
        table.write(NEW_GPU)
    environment = {name: str(value) for name, value in site.env.items() if value}

    def run(*arguments):
        command = [sys.executable, release / "manage.py", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    again, verified = run(*importing), run("verify_catalog")
    assert json.loads(again.stdout) == {"published": 0, "unchanged": 1, "superseded": 0, "skipped": []}
    assert "being rebuilt" in again.stderr
    assert (verified.returncode, verified.stderr) == (0, ""), verified.stdout
    assert site.rows(runs) == before
    assert site.rows("SELECT architecture FROM runs_device") == [("sm_990",)]
    assert site.rows("SELECT kind FROM runs_term WHERE text = 'gpu:z900-imaginary'") == [("gpu",)]


@pytest.mark.django_db
def test_other_code_derives_everything_again_and_the_same_code_does_not():
    run = publish_run()
    upgrade_database()
    Workload.objects.update(terms="")
    upgrade_database()
    assert Workload.objects.get().terms == ""
    CatalogState.objects.update(derived_by="an older release")
    upgrade_database()
    assert Workload.objects.get().terms == run.group.workload.terms


@pytest.mark.django_db
def test_a_damaged_manifest_does_not_keep_the_commands_from_starting(capsys):
    publish_run()
    Run.objects.update(metadata="{")
    CatalogState.objects.update(derived_by="an older release")
    upgrade_database()
    assert "run verify_catalog" in capsys.readouterr().err
    assert CatalogState.objects.get().derived_by == "an older release"


@pytest.mark.django_db
@pytest.mark.parametrize("damaged", [Run, OperationRevision, Workload])
def test_a_damaged_manifest_does_not_leave_the_totals_empty_that_a_migration_has_added(damaged):
    publish([make_case_entry(gemm(m), 500_000, "Ash") for m in (1, 64)])
    totals = (Tally, MeasuredShapes, OperationWords, PublishedCount)
    before = [list(model.objects.values()) for model in totals]
    for model in totals:
        model.objects.all().delete()
    damaged.objects.filter(pk=damaged.objects.earliest("pk").pk).update(metadata="{")
    CatalogState.objects.update(derived_by="an older release")
    upgrade_database()
    assert all(before)
    assert [list(model.objects.values()) for model in totals] == before
    assert CatalogState.objects.get().derived_by == "an older release"


@pytest.mark.django_db
def test_an_upgrade_does_not_take_the_figure_of_an_altered_spec(capsys):
    run = publish_run(12345)
    as_if_committed()
    drop_trigger("runs_run_no_update", "runs_run")
    Run.objects.update(spec=run.spec.replace('"mean":12345', '"mean":12344'))
    as_if_committed()
    CatalogState.objects.update(derived_by="an older release")
    upgrade_database()
    assert "run verify_catalog" in capsys.readouterr().err
    assert Run.objects.get().latency_ns == 12345


def test_the_fingerprint_covers_each_folder_of_runs_that_could_derive_something():
    folders = {path.parent.name for path in (PROJECT / "runs").glob("*/__init__.py")}
    others = {"api", "citing", "derive", "management", "migrations", "pages", "queries"}
    assert {f"runs.{folder}" for folder in folders - others} <= set(DERIVING_PACKAGES)


@pytest.mark.django_db
def test_a_start_with_nothing_to_do_writes_nothing():
    upgrade_database()
    with CaptureQueriesContext(connection) as queries:
        upgrade_database()
    assert {query["sql"].split()[0] for query in queries} <= {"SELECT", "SET"}


@pytest.mark.django_db
@pytest.mark.parametrize(
    "weaken",
    [lambda: drop_trigger("runs_run_no_update", "runs_run"), lambda: guard(Run, ["id"], "default")],
    ids=["missing", "changed"],
)
def test_a_guard_is_put_right_at_the_next_start(weaken):
    weaken()
    run = publish_run()
    assert Run.objects.update(spec=f"{run.spec} ") == 1
    as_if_committed()
    upgrade_database()
    with pytest.raises(IntegrityError, match="never change"), transaction.atomic():
        Run.objects.update(spec=run.spec)


@pytest.mark.django_db
def test_a_changed_watch_is_put_right_at_the_next_start():
    def is_noticed(name):
        before = list(Activity.objects.values_list("version"))
        type(user).objects.update(username=name)
        as_if_committed()
        return list(Activity.objects.values_list("version")) != before

    user = make_user()
    as_if_committed()
    watch(type(user), "default", ["email"])
    assert not is_noticed("second")
    upgrade_database()
    assert is_noticed("third")


@pytest.mark.django_db
def test_moderators_get_the_permissions_of_the_running_code(monkeypatch):
    def granted():
        return set(Group.objects.get(name=moderators.GROUP).permissions.values_list("codename", flat=True))

    before = granted()
    changed = {*moderators.PERMISSIONS, "reruns.enrol_runner"} - {"runs.warn_operation"}
    monkeypatch.setattr(moderators, "PERMISSIONS", list(changed))
    upgrade_database()
    assert (granted() - before, before - granted()) == ({"enrol_runner"}, {"warn_operation"})


@pytest.mark.django_db
def test_a_verdict_can_be_reworded(client, monkeypatch):
    run = publish_measured()
    FakeRunner().rerun(run)
    monkeypatch.setitem(explanations.SENTENCES, "within_band", "It agrees to {band}%.")
    assert list(find_differences()) == []
    assert fresh(run).evidence == "verified"
    assert "It agrees to 10%." in words(client.get(run.get_absolute_url()))
    assert client.get(f"/api/v1/runs/{run.id}").json()["reruns"][0]["explanation"] == "It agrees to 10%."
