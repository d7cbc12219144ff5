"""Each release's Python names, commands, flags and variables are still there. More may have been added."""

import os
import pkgutil

import pytest
from kernelindex_runner.cli import main as runner_main

from tests.release import command_line, python_names
from tests.release.pinned import RELEASES
from tests.support.needs import PROJECT

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def test_every_documented_python_name_can_be_imported_and_called_as_before(release):
    broken = {}
    for name, released in release.json("python.json").items():
        try:
            current = python_names.parameters_of(pkgutil.resolve_name(name))
        except (ImportError, AttributeError):
            broken[name] = "is gone"
        else:
            if not python_names.accepts_the_same_calls(released, current):
                broken[name] = f"took ({released}), and takes ({current})"
    assert broken == {}


def test_every_command_has_its_flags(release):
    current = command_line.commands()
    released = release.json("command_line.json")["commands"]
    assert released.keys() - current.keys() == set()
    assert [f"{name} {flag}" for name, flags in released.items() for flag in flags if flag not in current[name]] == []


def test_every_script_can_be_run(release):
    scripts = release.json("command_line.json")["scripts"]
    assert [script for script in scripts if not os.access(PROJECT / script, os.X_OK)] == []


def test_every_variable_has_its_default_and_its_effect(release, tmp_path):
    for variable, released in release.json("command_line.json")["variables"].items():
        current = command_line.effect_of(variable, released["value"], tmp_path)
        assert set(released["replaces"]) <= set(current["replaces"]), variable
        assert set(released["gives"]) <= set(current["gives"]), variable


def test_the_runner_finds_its_folder_by_its_variable(release, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("KERNELINDEX_RUNNER_DIR", str(tmp_path))
    assert runner_main(["work"]) == 1
    assert str(tmp_path) in capsys.readouterr().err
