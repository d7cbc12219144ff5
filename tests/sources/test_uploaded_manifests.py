import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.kit.reader import ReadError
from sources.readers.manifests.yaml_text import yaml_documents
from tests.support.entries import documents_of, make_entry
from tests.support.own_files import read

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))


@pytest.fixture
def upload(tmp_path):
    def read_upload(text, **options):
        (tmp_path / "m.yaml").write_text(text)
        return read("manifests", tmp_path / "m.yaml", is_upload=True, **options)

    return read_upload


def test_yaml_gives_the_digests_of_json_although_its_timestamps_are_unquoted(upload):
    entry = make_entry()
    text = yaml.safe_dump_all(documents_of(entry)).replace("'2026-01-01T00:00:00.000Z'", "2026-01-01T00:00:00.000Z")
    assert upload(f"# Mine\n---\n{text}---\n")[0][0].run.digest == entry.run.digest


def test_aliases_merges_and_plain_words(tmp_path):
    (tmp_path / "m").write_text("a: &a {x: 1.0, y: no}\nb: {<<: *a, x: 1e3, z: 010}\n")
    assert next(yaml_documents(tmp_path / "m"))[1] == {
        "a": {"x": 1, "y": "no"},
        "b": {"x": 1000, "y": "no", "z": "010"},
    }


def test_an_anchor_may_be_used_again_and_ends_with_its_document(tmp_path):
    (tmp_path / "m").write_text("a: &x 1\nb: &x [*x]\nc: *x\n---\nd: *x\n")
    documents = yaml_documents(tmp_path / "m")
    assert next(documents)[1] == {"a": 1, "b": [1], "c": [1]}
    with pytest.raises(ReadError, match=r"line 5: the alias \*x names nothing"):
        next(documents)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "line 2: the key 'a' appears twice"),
        ("a: " + "[" * 40 + "]" * 40, "nested more than 32"),
        ("a: .nan", "not a finite number"),
        ('a: "\\0"', "U.0000"),
        ("a: \0", "no valid YAML"),
        ("a: !!python/name:os.getcwd", "tag"),
        ("a: &a [*a]", "names nothing"),
        ("? [a]\n: b", "key should be text"),
        (BOMB, "aliases stand for more than 1,000,000 characters"),
        (json.dumps({"apiVersion": "kernelindex.dev/export/v1", "kind": "Source"}), "only the site's operator"),
    ],
    ids=range(10),
)
def test_bad_uploads_are_refused(upload, text, cause):
    with pytest.raises(ReadError, match=cause):
        upload(text)


def test_an_attachment_becomes_the_artifact_that_a_manifest_names(upload):
    text = yaml.safe_dump_all(documents_of(make_entry(samples=b"[1, 2]")))
    assert upload(text, attachments={"samples.json": b"[1, 2]"})[0][0].artifacts == (b"[1, 2]",)
    with pytest.raises(ReadError, match="no manifest names this file's digest"):
        upload(text, attachments={"samples.json": b"[1]"})
    with pytest.raises(ReadError, match="names a home directory"):
        upload(yaml.safe_dump_all(documents_of(make_entry(samples=b"/home/al"))), attachments={"s": b"/home/al"})


def test_a_manifest_that_names_a_home_is_skipped(upload):
    documents = documents_of(make_entry())
    documents[-1]["metadata"]["description"] = "From /home/alice/runs"
    entries, skipped = upload(yaml.safe_dump_all(documents))
    assert not entries and skipped[0].item.startswith("m.yaml, line ")
    assert skipped[0].reason.startswith("metadata.description: it names a home")


_TEXT = st.text("ab :#-\n'", max_size=6)
_JSON = st.recursive(st.none() | st.booleans() | st.integers(-9999, 9999) | _TEXT, st.lists, max_leaves=6)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.dictionaries(_TEXT, _JSON, max_size=3))
def test_what_yaml_writes_is_read_back(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "value.yaml"
    path.write_text(yaml.safe_dump(value))
    assert [found for _, found in yaml_documents(path)] == [value]
