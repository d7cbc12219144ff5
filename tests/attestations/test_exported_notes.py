import json
from datetime import UTC, datetime

import pytest
import zstandard
from django.core.management import CommandError
from django.db import connection
from django.utils import timezone

from accounts.personal_data import delete_account
from attestations.models import Note
from attestations.notes import add_note, withdraw_note
from runs.catalog.lifecycle import disclose_own_case
from runs.catalog.public_export import is_due, make_public_export
from runs.manifests.provenance import Provenance
from runs.models import PublicExport, Run
from tests.support.cast import act, make_user, signed_in
from tests.support.commands import imported, run_command
from tests.support.entries import publish_run, then_an_empty_database
from tests.support.web import words

pytestmark = pytest.mark.django_db


def test_an_export_restores_public_notes_with_their_credit_and_no_others(client, tmp_path):
    file = tmp_path / "catalog.jsonl"
    with then_an_empty_database():
        run, author, gone = publish_run(), make_user("ada"), make_user("gone")
        facts = {"evidence_url": "https://example.org/log", "environment": "H100", "observed_ns": 900_000}
        for kind in Note.Kind.values:
            add_note(author, run, kind=kind, body="Two\nlines", **facts)
        add_note(gone, run, kind="reproduced", body="Left behind")
        delete_account(gone)
        withdraw_note(author, add_note(author, run, kind="reproduced", body="Regretted").id)
        act(signed_in("moderator"), [add_note(author, run, kind="reproduced", body="Rude")], "hide")
        before = words(client.get(run.get_absolute_url()))
        run_command("export_catalog", file)
    assert not any(secret in file.read_text() for secret in ("Regretted", "Rude", "ada@", '"gone"'))
    imported("manifests", file)
    assert words(client.get(run.get_absolute_url())) == before
    assert "by user ada" in before and "deleted account" in before
    run_command("export_catalog", tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == file.read_bytes()


def test_an_older_export_neither_doubles_a_note_nor_brings_one_back(tmp_path):
    run, author = publish_run(), make_user()
    kept, withdrawn = (add_note(author, run, kind="reproduced", body=body) for body in ("Kept", "Withdrawn"))
    run_command("export_catalog", tmp_path / "catalog.jsonl")
    withdraw_note(author, withdrawn.id)
    imported("manifests", tmp_path / "catalog.jsonl")
    assert list(Note.objects.public()) == [kept]


@pytest.mark.any_database
def test_only_lines_that_v1_cannot_hold_are_v2(tmp_path):
    publish_run(name="Plain")
    noted, disclosed = publish_run(name="Noted"), publish_run(name="Disclosed")
    submitted = publish_run(name="Sent", provenance=Provenance(submitted_at=datetime(2026, 1, 1, tzinfo=UTC)))
    add_note(make_user(), noted, kind="reproduced", body="Fine")
    disclose_own_case(Run, [disclosed.id], "Restored")
    run_command("export_catalog", tmp_path / "c")
    lines = map(json.loads, (tmp_path / "c").read_text().splitlines())
    newer = {line["run"] for line in lines if line["apiVersion"] == "kernelindex.dev/export/v2"}
    assert newer == {noted.digest, disclosed.digest, submitted.digest}


@pytest.mark.any_database
def test_an_exported_note_may_link_only_to_https(tmp_path):
    file = tmp_path / "catalog.jsonl"
    add_note(make_user(), publish_run(), kind="reproduced", body="Fine", evidence_url="https://example.org/log")
    run_command("export_catalog", file)
    file.write_text(file.read_text().replace("https://example.org/log", "javascript:alert(1)"))
    with pytest.raises(CommandError, match=r"line \d+.*evidenceUrl"):
        imported("manifests", file)


def test_the_offered_export_follows_the_notes():
    def offered():
        # Fires the triggers that PostgreSQL would put off until a commit.
        connection.check_constraints()
        PublicExport.objects.update(next_at=timezone.now())
        assert is_due()
        make_public_export()
        parts = PublicExport.objects.latest_first()[0].parts.all()
        return zstandard.ZstdDecompressor().decompressobj().decompress(b"".join(part.content for part in parts))

    run, author = publish_run(), make_user("ada")
    offered()
    first, second, third = (add_note(author, run, kind="reproduced", body=f"Note {number}") for number in range(3))
    assert b"Note 0" in offered()
    withdraw_note(author, first.id)
    assert b"Note 0" not in offered()
    act(signed_in("moderator"), [second], "hide")
    assert not PublicExport.objects.exists()
    assert b'"ada"' in offered()
    withdraw_note(author, third.id)
    delete_account(author)
    assert not PublicExport.objects.exists()
