import gzip
import json
import random

import pytest
from django.core.management import CommandError

from runs.models import Run
from tests.support.commands import counts, imported
from tests.support.entries import documents_of, make_entry, manifest, publish_run, stored

pytestmark = pytest.mark.django_db


def as_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "manifests.jsonl"


@pytest.mark.parametrize(
    "save",
    [
        lambda documents: as_lines(documents).encode(),
        lambda documents: as_lines(reversed(documents)).encode("utf-8-sig"),
        lambda documents: ("\n" + as_lines(documents)).replace("\n", " \r\n\r\n").encode("utf-16"),
        lambda documents: gzip.compress(as_lines(documents).strip().encode()),
        lambda documents: json.dumps(documents).encode(),
        lambda documents: json.dumps(documents, indent=2).encode(),
        lambda documents: "\n".join(json.dumps(document, indent=2) for document in documents).encode(),
    ],
)
@pytest.mark.any_database
def test_bare_manifests_read_the_same_in_any_order_however_saved(file, save):
    entry = make_entry()
    file.write_bytes(save(documents_of(entry)))
    assert counts(imported("manifests", file)) == (1, 0, 0, 0)
    assert stored(entry).rank == 1


def test_a_folder_of_single_manifests_is_read_together_with_its_project(tmp_path):
    documents = documents_of(make_entry())
    documents[2]["metadata"]["labels"] = {"project": "library"}
    for number, document in enumerate([*documents, manifest("SoftwareProject", "library", {"name": "Lib"}).to_json()]):
        (tmp_path / f"{number}.json").write_text(json.dumps(document, indent=1))
    assert counts(imported("manifests", tmp_path)) == (1, 0, 0, 0)
    assert Run.objects.get().implementation.project.name == "Lib"


def test_a_run_may_name_manifests_that_are_already_published(file):
    publish_run(100)
    file.write_text(as_lines([make_entry(50).run.to_json()]))
    assert counts(imported("manifests", file)) == (1, 0, 0, 0)


def test_a_run_pages_download_can_be_imported(client, file):
    file.write_bytes(client.get(f"/runs/{publish_run().id}/manifest.json").content)
    assert counts(imported("manifests", file)) == (0, 1, 0, 0)


def test_bad_runs_are_skipped_with_line_and_reason_and_the_rest_goes_in(file):
    good = documents_of(make_entry())
    zero, nan, nul = (make_entry(number).run.to_json() for number in (1, 2, 3))
    zero["spec"]["timing"]["latencyNs"]["mean"] = 0
    nan["spec"]["measurements"][0]["value"] = float("nan")
    nul["metadata"]["title"] = "\0"
    file.write_text(as_lines([*good, zero, nan, nul, make_entry(size=5).run.to_json(), 7]))
    report = imported("manifests", file)
    reasons = {item["item"].rsplit(" ", 1)[1]: item["reason"] for item in report["skipped"]}
    expected = {"7": "zero", "8": "finite", "9": "U+0000", "10": "its WorkloadCase", "11": "is an object"}
    assert report["published"] == 1
    assert {line: cause for line, cause in expected.items() if cause in reasons[line]} == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-30], "line 6.*truncated"),
        (lambda text: gzip.compress(text)[:-30], "truncated or damaged"),
        (lambda text: b"", "empty"),
        (lambda text: b'{"a": 1}', "line 1: apiVersion"),
        (lambda text: text + b"\xff", "not UTF-8"),
    ],
)
def test_a_damaged_file_is_refused_by_name_and_nothing_goes_in(file, damage, message):
    file.write_bytes(damage(as_lines(documents_of(make_entry())).encode()))
    with pytest.raises(CommandError, match=f"manifests.jsonl.*{message}"):
        imported("manifests", file)
    assert not Run.objects.exists()


def test_a_file_with_any_one_byte_changed_is_read_or_refused_cleanly(file):
    clean, chance, refused = as_lines(documents_of(make_entry())).encode(), random.Random(1), 0
    for _ in range(60):
        place = chance.randrange(len(clean))
        file.write_bytes(clean[:place] + bytes([chance.randrange(128)]) + clean[place + 1 :])
        try:
            assert sum(counts(imported("manifests", file, "--dry-run"))) >= 1
        except CommandError as error:
            assert file.name in str(error)
            refused += 1
    assert 0 < refused < 60
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("manifests", "missing.jsonl"), "missing.jsonl: No such file"),
        (("other", "x"), "choose from .*kernelbench"),
        (("kernelbench", "x", "--set", "colour=red"), "--set colour"),
        (("kernelbench", "x", "--set", "dtype"), "KEY=VALUE"),
    ],
)
def test_a_wrong_command_line_names_the_cause(arguments, message):
    with pytest.raises(CommandError, match=message):
        imported(*arguments)
