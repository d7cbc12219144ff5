import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from django.core.management import get_commands

from tests.support.needs import PROJECT
from tests.support.site import PATIENCE_SECONDS, only_message
from tests.support.sockets import closed_port, port_of, silent_listener

# Each test names its own database, or fails before it reaches one.
pytestmark = pytest.mark.any_database


def test_help_names_each_of_our_commands_even_when_the_settings_are_wrong(site):
    ours = {name for name, app in get_commands().items() if (PROJECT / app).is_dir()}
    result = site.run("--help", env={"DATABASE_URL": "nonsense"})
    assert result.returncode == 0
    assert set(re.findall(r"^  (\w+)  ", result.stdout, re.MULTILINE)) == ours


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE_URL", "mysql://127.0.0.1/kernels"),
        ("DATABASE_URL", "postgres://127.0.0.1:port/kernels"),
        ("KERNELINDEX_SITE_URL", "kernels.example.org"),
        ("KERNELINDEX_SITE_URL", "https://kernels.example.org/path"),
        ("KERNELINDEX_DATA_DIR", "/dev/null/data"),
    ],
)
def test_a_bad_variable_is_named(site, variable, value):
    assert variable in only_message(site.run("serve", "--offline", env={variable: value}))


def test_another_projects_settings_module_is_ignored(site):
    result = site.run("check", env={"DJANGO_SETTINGS_MODULE": "another.settings"})
    assert result.returncode == 0, result.stderr


def test_an_unreachable_database_is_named_without_its_password(site):
    with closed_port() as port:
        url = f"postgres://reader:hunter2@127.0.0.1:{port}/kernels"
        message = only_message(site.run("serve", "--offline", "--bind", "127.0.0.1:0", env={"DATABASE_URL": url}))
    assert "DATABASE_URL" in message
    assert str(port) in message
    assert "hunter2" not in message


def test_a_corrupt_database_file_is_named(site):
    site.data_dir.mkdir()
    (site.data_dir / "kernelindex.sqlite3").write_text("not a database\n" * 100)
    message = only_message(site.run("recompute_ranks", env={"DATABASE_URL": None}))
    assert "kernelindex.sqlite3: file is not a database" in message


def test_a_locked_database_is_named(site):
    path = site.folder / "busy.sqlite3"
    with closing(sqlite3.connect(path)) as other_program:
        other_program.execute("BEGIN EXCLUSIVE")
        result = site.run("recompute_ranks", env={"DATABASE_URL": f"sqlite:///{path}?timeout=0"})
    assert "busy.sqlite3: database is locked" in only_message(result)


def test_traceback_can_be_asked_for(site):
    result = site.run("check", "--traceback", env={"DATABASE_URL": "nonsense"})
    assert "Traceback" in result.stderr


def test_a_closed_pipe_is_one_message(site):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        result = subprocess.run(**site.invocation("help"), stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert "output was closed" in only_message(result)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_says_only_that(site, signal_number):
    with silent_listener() as database:
        url = f"postgres://127.0.0.1:{port_of(database)}/kernels?connect_timeout=600"
        command = site.spawn("serve", "--offline", "--bind", "127.0.0.1:0", env={"DATABASE_URL": url})
        database.settimeout(PATIENCE_SECONDS)
        connection, _ = database.accept()
        with connection:
            assert command.stop(signal_number) == 128 + signal_number
    assert command.output == "Interrupted.\n"
