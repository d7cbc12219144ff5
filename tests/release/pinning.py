"""Writes the files of a pinned release, from the code that is checked out."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from django.test import Client, override_settings
from django.test.utils import setup_test_environment

from tests.release import command_line, making, python_names, readings, routes, stored
from tests.release.inputs import write_inputs
from tests.release.pinned import Release
from tests.support.needs import PROJECT, shared
from tests.support.site import Site

_SECRET = {"KERNELINDEX_SECRET_KEY": stored.SECRET_KEY}


def pin(name, *chosen):
    release = Release(name)
    release.folder.mkdir(exist_ok=True)
    parts = {"inputs": _pin_inputs, "readings": _pin_readings, "interface": _pin_interface, "site": _pin_site}
    for part in chosen or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](release, Path(scratch))


def _pin_inputs(release, scratch):
    _write_json(scratch / "imports.json", write_inputs(scratch))
    _pack(scratch, release.folder / "inputs.tar.xz")


def _pin_readings(release, scratch):
    readers = sorted({reader for reader, _, _ in readings.SHARED_SAMPLES})
    found = {
        "inputs": readings.of_inputs(release.unpack_inputs(scratch), scratch),
        "shared": {reader: readings.of_shared_samples(reader, shared("data")) for reader in readers},
        "clones": {
            reader: readings.summary(reader, Path(os.environ[variable]), {}, ref=commit)
            for reader, (variable, commit) in readings.CLONES.items()
        },
    }
    _write_json(release.folder / "readings.json", found)


def _pin_interface(release, scratch):
    documented = re.findall(r"KERNELINDEX_[A-Z_]+", (PROJECT / "docs/operators/operating.md").read_text())
    assert set(documented) <= set(command_line.VARIABLES), "give each new variable a value in command_line.py"
    found = {
        "commands": command_line.commands(),
        "scripts": sorted(f"scripts/{path.name}" for path in (PROJECT / "scripts").iterdir() if not path.suffix),
        "variables": {name: command_line.effect_of(name, it, scratch) for name, it in command_line.VARIABLES.items()},
    }
    _write_json(release.folder / "command_line.json", found)
    _write_json(release.folder / "python.json", python_names.record())


def _pin_site(release, saved):
    assert os.environ["DATABASE_URL"].startswith("postgres"), "run this under scripts/with-postgres"
    setup_test_environment()
    with Site(_SECRET | {"DATABASE_URL": None}) as site:
        # The first start loads the starter catalog.
        site.start("--offline").stop()
        with stored.attached(site), override_settings(OFFLINE=True):
            facts = making.fill(release.unpack_inputs(site.folder / "inputs"))
            description = Client().get("/api/v1/openapi.json").json()
            _write_json(release.folder / "site.json", facts)
            _write_json(release.folder / "expected.json", stored.catalog())
            _write_json(release.folder / "routes.json", routes.record(facts))
            _write_json(release.folder / "described_api.json", routes.described_api(description))
        _succeed(site, "verify_catalog")
        _succeed(site, "export_catalog", saved / "export.jsonl.zst")
        _succeed(site, "backup", saved / "backup-of-sqlite.sqlite3")
        database = site.data_dir / "kernelindex.sqlite3"
        with closing(sqlite3.connect(database)) as connection:
            # Freed pages would keep what was deleted or overwritten, such as this machine's paths.
            connection.execute("VACUUM")
        shutil.copy(database, saved / "database.sqlite3")
    _move_to_postgresql(saved)
    for left_by_reading in saved.glob("*.sqlite3-*"):
        left_by_reading.unlink()
    _pack(saved, release.folder / "site.tar.xz")


def _move_to_postgresql(saved):
    """By the release's own `restore`, so that both databases hold the same rows."""
    with Site(_SECRET) as site:
        _succeed(site, "restore", saved / "database.sqlite3")
        _succeed(site, "verify_catalog")
        _succeed(site, "backup", saved / "backup-of-postgresql.sqlite3")
        command = ["pg_dump", "--no-owner", "--no-privileges", "--rows-per-insert=100", site.env["DATABASE_URL"]]
        dump = subprocess.run(command, check=True, capture_output=True).stdout
    # Only psql understands these lines.
    statements = [line for line in dump.split(b"\n") if not line.startswith((b"\\restrict", b"\\unrestrict"))]
    (saved / "database.sql").write_bytes(b"\n".join(statements))


def _succeed(site, *arguments):
    result = site.run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr


def _pack(folder, target):
    def without_owner(member):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    with tarfile.open(target, "w:xz", preset=9) as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=without_owner)


def _write_json(path, value):
    path.write_text(_indented(value, depth=0) + "\n")


def _indented(value, depth):
    """As `json.dumps` would indent it, except that a list of plain values takes one line."""
    if value and isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_indented(item, depth + 1)}" for key, item in value.items()]
        opening, closing_bracket = "{}"
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        items = [_indented(item, depth + 1) for item in value]
        opening, closing_bracket = "[]"
    else:
        return json.dumps(value, ensure_ascii=False)
    margin = " " * depth
    lines = ",\n".join(f"{margin} {item}" for item in items)
    return f"{opening}\n{lines}\n{margin}{closing_bracket}"
