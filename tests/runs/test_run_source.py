"""The route that gives a run's source files. The kernels here are invented."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.catalog.lifecycle import append_event, retract
from runs.display.getting_code.joined_files import joined_files
from runs.models import Run
from runs.publish import publish
from sources.imports.importing import import_source
from tests.support.entries import SOURCE, make_entry
from tests.support.hub import solution, trace, write_dataset


@given(st.dictionaries(st.text("ab/ é", min_size=1), st.text("x\r\n=>é", min_size=1), min_size=2))
def test_joined_files_come_apart_as_they_were(files):
    text = "\n".join(f"==> {path} <==\n{content}" for path, content in files.items()).encode()
    assert {file["path"]: text[file["start"] : file["end"]].decode() for file in joined_files(text)} == files


@pytest.mark.parametrize("text", [b"", b"x = 1\n==> a <==\ny", b"\n==> a <==\ny", b"==> so\n==> a <==\ny"])
def test_a_text_that_begins_with_no_heading_is_one_file(text):
    assert joined_files(text) == []


@pytest.mark.django_db
@pytest.mark.any_database
def test_it_gives_each_file_until_the_text_is_withheld(client, tmp_path):
    def files_of(name):
        about = client.get(f"/api/v1/runs/{Run.objects.get(implementation__title=name).id}/source").json()
        text = client.get(f"/artifacts/{about['howToGetIt']['sourceDigest']}").content
        return about, {file["path"]: text[file["start"] : file["end"]].decode() for file in about["files"]}

    several = {"cuda/k.cu": "int é;", "main.py": "import k\n"}
    sources = [{"path": path, "content": content} for path, content in several.items()]
    solutions = [solution("one", "baseline"), solution("several", "Ada", sources=sources)]
    traces = [trace("one", 0.02), trace("several", 0.01), trace("lost", 0.03)]
    import_source("flashinfer", str(write_dataset(tmp_path / "dataset", traces, solutions=solutions)))

    about, files = files_of("several")
    assert (files, about["authors"], about["credit"]["name"]) == (several, ["Ada"], "FlashInfer-Bench traces")
    assert files_of("one")[1] == {"main.py": "def run(A, B):\n    return 'one'\n"}
    assert files_of("lost")[1] == {}
    append_event(Run, [Run.objects.get(implementation__title="several").id], "withheld", "A complaint")
    about, files = files_of("several")
    assert (files, about["howToGetIt"]["whyNoSourceText"]) == ({}, "A moderator has withheld it.")


@pytest.mark.django_db
@pytest.mark.parametrize("state", ["listed", "retracted", "superseded"])
def test_the_credit_is_that_of_the_first_run_whatever_became_of_it(client, state):
    later_source = SOURCE.model_copy(update={"slug": "later", "name": "A later source"})
    later = make_entry(2000, source=later_source, observed="2026-02-01T00:00:00.000Z")
    publish([make_entry(external_id="first"), later])
    first = Run.objects.get(external_id="first")
    if state == "retracted":
        retract(first, "Wrong")
    if state == "superseded":
        publish([make_entry(3000, external_id="first", observed="2026-03-01T00:00:00.000Z")])

    assert Run.objects.unlisted().count() == (0 if state == "listed" else 1)
    about = client.get(f"/api/v1/runs/{Run.objects.get(source='later').id}/source").json()
    assert about["credit"]["name"] == SOURCE.name
