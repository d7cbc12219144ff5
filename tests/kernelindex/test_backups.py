"""A site with some of everything, saved and brought back by the commands."""

import hashlib
import sqlite3

import pytest

from kernelindex.lib.db.digests import digest_text
from tests.support.site import MIGRATED, Site, only_message, succeeds
from tests.support.visits import Visitor, api

FILL = """
from sources.imports.empty_catalog import load_starter
from attestations.notes import add_note
from tests.support.cast import make_user
from tests.support.reruns import FakeRunner, publish_measured
from runs.catalog.lifecycle import retract
from runs.citing.storing import citable_table, cite
from sources.snapshots.making import make_snapshot
from django.conf import settings
settings.ALLOWED_HOSTS += ["testserver"]
load_starter()
make_user("mod", "moderator")
run = Run.objects.order_by("id").first()
add_note(make_user("someone", "user"), run, kind="reproduced", body="Mine é")
cite(citable_table("ranking", run.group_id), "a visitor")
retract(run, "Wrong")
FakeRunner().rerun(publish_measured())
make_snapshot()
"""
DIGEST = """
import hashlib
from django.apps import apps
for model in apps.get_models(include_auto_created=True):
    rows = [[bytes(v) if isinstance(v, memoryview) else v for v in row] for row in model._base_manager.values_list()]
    if model is not Activity:
        print(model._meta.label, len(rows), hashlib.sha256("".join(sorted(map(repr, rows))).encode()).hexdigest())
"""


def test_from_sqlite_to_this_database_and_through_a_backup_every_row_comes_back(migrated_site):
    """On PostgreSQL, its first half is the move from SQLite."""
    site = migrated_site
    with Site({"DATABASE_URL": None}, database=MIGRATED) as old, Site(database=MIGRATED) as new:
        old.python(FILL)
        original = old.python(DIGEST)
        assert "attestations.Note 1 " in original
        succeeds(site, "restore", old.data_dir / "kernelindex.sqlite3")
        backup = site.folder / "a backup.sqlite3"
        succeeds(site, "backup", backup)
        assert backup.stat().st_mode & 0o077 == 0
        assert "already has runs" in only_message(site.run("restore", backup))

        damaged = new.folder / "damaged"
        damaged.write_bytes(backup.read_bytes()[:200_000])
        assert "damaged: this is no KernelIndex backup" in only_message(new.run("restore", damaged))
        succeeds(new, "restore", backup)
        assert new.python(DIGEST) == original
        succeeds(new, "verify_catalog")
        with new.serving("--offline") as server:
            snapshot = api(server, "snapshots")["snapshots"][0]
            for file in snapshot["files"]:
                content = server.get(file["url"].removeprefix(server.url)).body
                assert hashlib.sha256(content).hexdigest() == file["sha256"]
            someone = Visitor(server, "someone")
            assert "Mine é" in someone.open("/account")[1]
            [(cited,)] = new.rows("SELECT id FROM runs_citedtable")
            assert "Has retracted results" in server.get(f"/cited/{cited}").body.decode()
            run = digest_text(new.rows("SELECT digest FROM runs_run")[0][0])
            assert (
                "After the restore"
                in someone.open(f"/runs/{run}/notes/new", kind="reproduced", body="After the restore")[1]
            )


@pytest.mark.any_database
def test_a_backup_from_a_newer_release_is_refused(site):
    """On a new database, which `restore` must first migrate."""
    with sqlite3.connect(site.folder / "newer") as newer:
        newer.executescript(
            "CREATE TABLE runs_run (id); CREATE TABLE django_migrations AS SELECT 'runs' app, '9999_x' name"
        )
    assert "newer KernelIndex" in only_message(site.run("restore", "newer"))
