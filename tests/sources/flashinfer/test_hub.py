import subprocess
import sys

import pytest

from sources.kit import hub as hub_module
from sources.kit.reader import ReadError, Unreachable
from sources.readers.flashinfer import READER
from tests.sources.flashinfer.reading import TRACES, digests, read, skipped
from tests.support.hub import DATASET, trace, write_dataset
from tests.support.needs import PROJECT
from tests.support.sockets import closed_port, port_of, silent_listener


def test_tensor_blobs_are_left_alone(hub, tmp_path, capfd):
    stages = set()
    reading = read(hub.url, tmp_path, progress=lambda stage, done, total: stages.add(stage))

    assert (reading.total, reading.revision) == (3, hub.sha)
    assert {name.partition("/")[0] for name in hub.downloads} == {"definitions", "workloads", "solutions", "traces"}
    assert stages == {"Downloading", "Reading files"}
    assert capfd.readouterr() == ("", "")


def test_every_page_of_the_tree_is_read_at_one_commit_though_the_description_lists_few_files(hub, tmp_path):
    hub.page_size = 4

    assert read(hub.url, tmp_path).total == 3
    assert [request.path.rpartition("/")[2] for request in hub.requests if "/tree/" in request.path] == [hub.sha] * 5


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b'{"error": "no"}', b'[{"type": "file"}]'])
def test_a_list_of_files_that_cannot_be_read_is_not_taken_for_an_empty_one(hub, tmp_path, monkeypatch, body):
    monkeypatch.setattr(hub, "_tree", lambda sha, query: (200, {}, body))

    with pytest.raises(ReadError, match="list of files cannot be read"):
        read(hub.url, tmp_path)


def test_a_list_of_files_that_never_comes_is_a_passing_fault(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    with silent_listener() as listener:

        def lead_to_silence(sha, query):
            monkeypatch.setattr(hub_module, "ANSWER_SECONDS", 0.02)
            return 307, {"Location": f"http://127.0.0.1:{port_of(listener)}/"}, b""

        monkeypatch.setattr(hub, "_tree", lead_to_silence)
        with pytest.raises(Unreachable, match="no answer"):
            read(hub.url, tmp_path)


def test_a_new_revision_downloads_only_what_changed_and_keeps_digests(hub, folder, tmp_path):
    before = read(hub.url, tmp_path)
    hub.commit(write_dataset(folder, [trace(), trace(rows=9)]))
    hub.requests.clear()

    after = read(hub.url, tmp_path)

    assert hub.downloads == [TRACES]
    assert digests(after)[0] == digests(before)[0]


def test_a_ref_pins_a_revision(hub, folder, tmp_path):
    first = hub.sha
    hub.commit(write_dataset(folder, []))

    pinned = read(hub.url, tmp_path, ref=first[:7])

    assert (pinned.total, pinned.revision) == (3, first)
    assert read(hub.url, tmp_path).total == 0


def test_the_newest_revision_costs_one_request(hub, folder):
    assert READER.current_revision(hub.url) == hub.sha
    assert [request.query for request in hub.requests] == [{"expand": ["sha"]}]
    assert READER.current_revision(str(folder)) is None


@pytest.mark.parametrize("served_first", [0, 2, 4])
@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_fault_is_reported_at_once_and_a_retry_resumes(hub, tmp_path, status, served_first):
    hub.fail(status, after=served_first)

    with pytest.raises(Unreachable, match=str(status)):
        read(hub.url, tmp_path)

    assert len(hub.requests) == served_first + 1
    assert read(hub.url, tmp_path).total == 3
    assert hub.downloads.count(hub.downloads[0]) == 1


@pytest.mark.parametrize("served_first", [0, 2, 4])
@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_is_a_lasting_fault(hub, tmp_path, status, served_first):
    hub.fail(status, after=served_first)

    with pytest.raises(ReadError, match=str(status)) as raised:
        read(hub.url, tmp_path)

    assert not isinstance(raised.value, Unreachable)


def test_an_unknown_ref_is_named_as_the_cause(hub, tmp_path):
    with pytest.raises(ReadError, match="no such revision"):
        read(hub.url, tmp_path, ref="nowhere")


@pytest.mark.parametrize("body", [b"<html>Sign in</html>", b"[]", b"{}", b'{"id": "a/b", "sha": "../x"}'])
def test_a_server_that_is_no_hub_is_a_lasting_fault(hub, monkeypatch, body):
    monkeypatch.setattr(hub, "answer", lambda request: (200, {}, body))

    with pytest.raises(ReadError, match=r"no description|no commit") as raised:
        READER.current_revision(hub.url)

    assert not isinstance(raised.value, Unreachable)


def test_a_closed_port_and_a_silent_one_are_passing_faults(monkeypatch):
    monkeypatch.setattr(hub_module, "ANSWER_SECONDS", 0.1)

    with closed_port() as port, pytest.raises(Unreachable, match="connection failed"):
        READER.current_revision(f"http://127.0.0.1:{port}/datasets/{DATASET}")
    with silent_listener() as listener, pytest.raises(Unreachable, match="no answer"):
        READER.current_revision(f"http://127.0.0.1:{port_of(listener)}/datasets/{DATASET}")


def test_a_damaged_download_is_not_kept(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "_file", lambda sha, name: (200, {}, b"{}"))

    with pytest.raises(Unreachable, match="checksum"):
        read(hub.url, tmp_path / "cache")

    assert not (tmp_path / "cache").exists()


def test_a_damaged_cache_is_fetched_again(hub, tmp_path):
    before = digests(read(hub.url, tmp_path))
    for path in (tmp_path / "hub").iterdir():
        path.write_bytes(b"")

    assert digests(read(hub.url, tmp_path)) == before


def test_a_download_ends_at_its_deadline(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(hub_module, "DOWNLOAD_SECONDS", 0)

    with pytest.raises(Unreachable, match="took over"):
        read(hub.url, tmp_path)


def test_a_file_that_is_too_large_is_skipped_unfetched(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(hub_module, "MAX_FILE_BYTES", 1200)

    assert [result.item for result in skipped(read(hub.url, tmp_path))] == [TRACES]
    assert TRACES not in hub.downloads


def test_the_token_goes_only_to_the_endpoint_that_it_is_for(hub, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_made_up")
    read(hub.url, tmp_path / "elsewhere")
    assert {request.headers.get("authorization") for request in hub.requests} == {None}

    hub.requests.clear()
    monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", hub.endpoint)
    READER.current_revision(hub.url)
    assert [request.headers.get("authorization") for request in hub.requests] == ["Bearer hf_made_up"]


@pytest.mark.parametrize("form", ["http://127.0.0.1:{}/a/b", "http://me:secret@127.0.0.1:{}/datasets/a/b"])
def test_a_wrong_address_is_explained_without_being_repeated(form):
    with closed_port() as port, pytest.raises(ReadError, match="OWNER/NAME") as raised:
        read(form.format(port))

    assert "secret" not in str(raised.value)


def test_the_hub_library_is_not_loaded_at_start_up():
    code = "import sys, sources.readers.flashinfer; sys.exit('huggingface_hub' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT).returncode == 0


def test_the_hub_librarys_offline_switch_stops_every_request(hub, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    with pytest.raises(ReadError, match="HF_HUB_OFFLINE forbids"):
        read(hub.url, tmp_path)
    assert hub.requests == []
