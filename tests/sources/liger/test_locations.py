import pytest

from runs.models import Run
from sources.kit.git.remote import download_snapshot
from sources.kit.reader import ReadError, ReadRequest, Unreachable
from sources.readers.liger import READER, TABLES
from tests.support.commands import counts, imported
from tests.support.liger import MAIN, RETIMED, FakeLiger, read, row, sample_rows

SIBLING = "all_benchmark_data_cutile.csv"


@pytest.fixture
def upstream(tmp_path):
    return FakeLiger(tmp_path / "upstream")


def test_a_url_a_clone_and_a_folder_give_the_same_runs_from_every_table(upstream):
    upstream.write([row("unrelated")], "notes.csv")
    head = upstream.commit([row("liger_cutile")], SIBLING)
    committed = [read(upstream.url), read(upstream.path), read(upstream.path, ref="main"), read(upstream.path / ".git")]
    folders = [read(upstream.path / "benchmark"), read(upstream.path / "benchmark/data")]
    assert [results.revision for results in committed + folders] == [head] * 4 + [""] * 2
    assert all(results.digests == committed[0].digests for results in committed + folders)
    assert (committed[0].total, read(upstream.path / "benchmark/data" / MAIN).total) == (7, 6)
    assert READER.current_revision(upstream.url) == head


@pytest.mark.parametrize("can_filter", ["true", "false"])
def test_a_url_is_read_at_a_tag_or_a_commit_however_it_is_named(upstream, tmp_path, can_filter):
    upstream.git("config", "uploadpack.allowFilter", can_filter)
    first = upstream.head
    upstream.git("tag", "--annotate", "--message", "First", "v1")
    upstream.commit([row()])
    for results in (read(upstream.url, ref="v1"), read(upstream.url, ref=first)):
        assert (results.revision, results.total) == (first, 6)
    assert read(upstream.url, ref=first[:8], cache_dir=tmp_path / "cache").revision == first


def test_only_the_tables_of_one_commit_are_downloaded(upstream, tmp_path):
    (upstream.path / "picture.png").write_bytes(b"large")
    upstream.commit([row()])
    with download_snapshot(ReadRequest(location=upstream.url, cache_dir=tmp_path), TABLES.blobs) as (repository, _):
        kinds = repository.git("cat-file", "--batch-all-objects", "--batch-check=%(objecttype)").split()
    assert (kinds.count(b"commit"), kinds.count(b"blob")) == (1, 1)


def test_a_table_edited_in_a_clone_is_read_and_says_that_it_is_in_no_commit(upstream):
    upstream.write([row()])
    (entry,) = read(upstream.path).entries
    assert entry.provenance.imported is None
    assert "not known to be upstream's" in entry.provenance.remarks[-1]
    assert {entry.provenance.imported.sha for entry in read(upstream.path, ref="HEAD").entries} == {upstream.head}


def test_a_retimed_row_supersedes_whichever_table_holds_it(db, upstream):
    assert counts(imported("liger", upstream.url)) == (6, 0, 0, 0)
    upstream.commit([row(ms=9.0, at=RETIMED, liger_version="0.0.2")], SIBLING)
    assert counts(imported("liger", upstream.url)) == (1, 6, 1, 0)
    upstream.commit(sample_rows()[::-1])
    assert counts(imported("liger", upstream.url)) == (0, 7, 0, 0)
    assert Run.objects.listed().get(supersedes__isnull=False).latency_ns == 9_000_000


def test_a_wrong_location_or_ref_is_a_lasting_fault(upstream, tmp_path):
    upstream.git("rm", "-r", "--quiet", "benchmark")
    upstream.commit()
    for location, ref, message in [
        (upstream.url, None, "found no benchmark/data/all_benchmark_data"),
        (upstream.url, "nowhere", "no branch, tag or commit 'nowhere'"),
        ((tmp_path / "absent").as_uri(), None, "cannot be reached"),
        (tmp_path / "absent", None, "no such file or folder"),
        (tmp_path, "main", "is no git clone"),
    ]:
        with pytest.raises(ReadError, match=message) as caught:
            read(location, ref=ref, cache_dir=tmp_path / "cache")
        assert not isinstance(caught.value, Unreachable)


def test_a_download_that_stalls_is_a_passing_fault(upstream, monkeypatch):
    monkeypatch.setattr("sources.kit.git.remote.SNAPSHOT_TIMEOUT_SECONDS", 0)
    with pytest.raises(Unreachable, match="no answer within"):
        read(upstream.url)
