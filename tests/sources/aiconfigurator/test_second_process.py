"""A large import has its results made in a second process, and nobody can tell."""

from inspect import GEN_CLOSED, getgeneratorstate

import pytest

from kernelindex.lib.second_process import in_second_process
from runs.models import Run
from sources.imports.importing import import_source
from sources.readers.aiconfigurator import tables
from tests.support.aiconfigurator import CASES, read, write_table


def use_second_process(monkeypatch):
    """Returns the generators that are started."""
    started = []

    def start(*arguments):
        started.append(in_second_process(*arguments))
        return started[-1]

    monkeypatch.setattr(tables, "RESULTS_WORTH_A_PROCESS", 0)
    monkeypatch.setattr(tables, "has_second_core", lambda: True)
    monkeypatch.setattr(tables, "in_second_process", start)
    return started


def test_every_kind_of_table_gives_the_same_results(tmp_path, monkeypatch):
    for table in CASES:
        write_table(tmp_path, [{}, {"latency": None, "kernel_source": "broken"}], table=table)
    here = read(tmp_path)
    started = use_second_process(monkeypatch)
    there = read(tmp_path)
    assert len(started) == 1
    assert len(here.entries) == len(here.skipped) == len(CASES)
    assert (there.entries, there.digests, there.skipped) == (here.entries, here.digests, here.skipped)


def test_an_interrupted_import_publishes_nothing_and_leaves_no_process(db, tmp_path, monkeypatch):
    def interrupt(stage, done, total):
        if stage == "Publishing":
            raise KeyboardInterrupt

    write_table(tmp_path)
    started = use_second_process(monkeypatch)
    with pytest.raises(KeyboardInterrupt):
        import_source("aiconfigurator", str(tmp_path), progress=interrupt)
    assert [getgeneratorstate(each) for each in started] == [GEN_CLOSED]
    assert not Run.objects.exists()
