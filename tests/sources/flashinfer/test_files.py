"""Folders and files, however they were saved."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.manifests.entry import Entry
from runs.manifests.provenance import Provenance
from sources.kit.folders import DataFile
from sources.kit.reader import ReadError
from sources.readers.flashinfer import SOURCE
from sources.readers.flashinfer.dataset import convert
from tests.sources.flashinfer.reading import TRACES, digests, entries, read, skipped
from tests.support.hub import definition, solution, trace

PAIR = [trace(), trace(status="TIMEOUT", log="one\u2028line")]
LINES = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in PAIR)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.replace("\n", "\r\n\r\n").encode(),
        LINES.replace("\n", "\r").rstrip().encode(),
        json.dumps(PAIR, indent=2, sort_keys=True).encode(),
    ],
    ids=["bom", "utf-16", "crlf-and-blank-lines", "cr", "list"],
)
def test_the_way_a_file_was_saved_changes_nothing(read_traces, folder, content):
    expected = digests(read_traces(*PAIR))
    (folder / TRACES).write_bytes(content)

    assert digests(read(folder)) == expected


def test_a_truncated_line_costs_only_itself(folder):
    (folder / TRACES).write_text(LINES[:-40], encoding="utf-8")

    reading = read(folder)

    assert (len(entries(reading)), reading.total) == (1, 2)
    assert [(result.item, "truncated" in result.reason) for result in skipped(reading)] == [(f"{TRACES}, line 2", True)]


def test_a_clone_without_its_large_files_says_so(folder):
    (folder / TRACES).write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n")

    assert ["git lfs pull" in result.reason for result in read(folder).results] == [True]


def test_an_empty_folder_has_nothing(tmp_path):
    assert read(tmp_path).total == 0


@pytest.mark.parametrize(
    ("part", "ref", "cause"),
    [("nowhere", None, "No such file"), (TRACES, None, "Not a dir"), ("traces", None, "none of"), ("", "v1", "--ref")],
)
def test_a_wrong_location_is_refused(folder, part, ref, cause):
    with pytest.raises(ReadError, match=cause):
        read(folder / part, ref=ref)


def documents():
    return {"definitions": definition(), "solutions": solution("made_up_baseline", "baseline"), "traces": trace()}


def paths_in(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from paths_in(value[key], (*path, key))


def converted(contents):
    files = [DataFile(f"{folder}/a.jsonl", lambda content=content: content) for folder, content in contents.items()]
    return convert(files, SOURCE, Provenance())


@settings(max_examples=25)
@given(value=JSON_VALUES)
def test_any_value_in_any_field_gives_a_run_or_a_reason(value):
    for *parents, key in list(paths_in(documents()))[1:]:
        holder = changed = documents()
        for parent in parents:
            holder = holder[parent]
        holder[key] = value

        results = converted({folder: json.dumps(document).encode() for folder, document in changed.items()})

        assert all(isinstance(result, Entry) or (result.reason and result.reason.isprintable()) for result in results)
        assert results or value == []


# The first two bytes tell the encoding.
@given(start=st.integers(2, 500), length=st.integers(0, 20), damage=st.text(max_size=5))
def test_damage_to_one_line_spares_its_neighbours(start, length, damage):
    contents = {folder: json.dumps(document).encode() for folder, document in documents().items()}
    line = contents["traces"]
    (intact,) = converted(contents)

    results = converted(
        contents | {"traces": b"\n".join([line[:start] + damage.encode() + line[start + length :], line])}
    )

    assert results[-1] == intact
