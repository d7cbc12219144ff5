import os
from datetime import UTC, datetime

import pytest

from sources.kit.reader import ReadError
from sources.readers.kernelbench.upstream import PUBLISHED_COMMIT
from tests.sources.kernelbench.checks import GELU, RELU, TANH, dtypes, reference_commit
from tests.support.kernelbench import STATED, FakeTree, FakeUpstream, module_text, read


@pytest.fixture
def committed(upstream):
    upstream.problems({RELU: 1.0, TANH: 2.0, GELU: 3.0})
    upstream.commit()
    return upstream.read()


@pytest.mark.parametrize("options", [["--bare"], ["--no-checkout"], ["--config", "core.autocrlf=true"]])
def test_every_kind_of_full_clone_gives_the_same_runs(upstream, committed, tmp_path, options):
    assert upstream.clone(tmp_path / "clone", *options).read().entries == committed.entries


def test_ones_own_timings_have_the_same_digests_in_an_autocrlf_checkout(upstream, committed, tmp_path):
    windows = upstream.clone(tmp_path / "clone", "--config", "core.autocrlf=true")
    assert b"\r\n" in (windows.path / "KernelBench" / RELU).read_bytes()
    for tree, line_end in ((upstream, "\n"), (windows, "\r\n")):
        tree.module(TANH, module_text(size=8).replace("\n", line_end))
        tree.timings({RELU: 1.0, TANH: 2.0}, host="mine")
    assert windows.read(**STATED).digests == upstream.read(**STATED).digests


def test_an_uncommitted_file_needs_a_dtype_and_is_dated_by_the_disk(upstream, committed):
    file = upstream.timings({RELU: 1.0}, host="mine")
    saved = datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC)
    os.utime(file, (0, saved.timestamp()))
    assert "--set dtype" in upstream.read().skipped[f"mine/torch/{RELU}"]
    mine = upstream.read(dtype="bf16").entry(RELU, host="mine")
    assert (mine.run.observed_at, mine.provenance.undated, mine.provenance.recorded) == (saved, True, None)
    assert (dtypes(mine), reference_commit(mine)) == (["bf16"], committed.revision)
    assert not upstream.read(**STATED).entry(RELU, host="mine").provenance.undated


def test_unchanged_entries_of_a_modified_file_stay_what_they_were(upstream, committed):
    upstream.timings({TANH: 2.5, GELU: 3.5})
    results = upstream.read(dtype="bf16")
    assert results.entry(RELU) == committed.entry(RELU)
    assert results.entry(TANH).provenance.recorded is None


def test_a_modified_module_is_what_only_uncommitted_timings_ran(upstream, committed):
    upstream.module(RELU, size=8)
    upstream.timings({RELU: 1.0}, host="mine")
    results = upstream.read(**STATED)
    assert results.entry(RELU, host="mine").workload.spec.axes["dim"] == 8
    assert results.entry(RELU).run == committed.entry(RELU).run
    provenance = results.entry(RELU).provenance
    assert (provenance.problem_changed, provenance.problem_change_url) == (True, None)


def test_a_ref_leaves_out_the_work_tree(upstream, committed):
    upstream.timings({RELU: 9.0}, host="mine")
    upstream.module(RELU, size=8)
    assert upstream.read(ref="main").entries == committed.entries


def test_a_branch_that_was_never_checked_out_is_found(upstream, committed, tmp_path):
    upstream.git("branch", "v0")
    assert upstream.clone(tmp_path / "clone").read(ref="v0").digests == committed.digests


@pytest.mark.parametrize(
    ("inside", "count"),
    [
        ("results", 4),
        ("results/timing", 4),
        ("results/timing/other", 1),
        ("results/timing/H100_Modal/baseline_time_torch.json", 3),
    ],
)
def test_a_path_inside_the_tree_imports_what_lies_under_it(upstream, committed, inside, count):
    upstream.timings({RELU: 1.0}, host="other")
    upstream.commit()
    found = read(upstream.path / inside).digests
    assert len(found) == count
    assert found.items() <= upstream.read().digests.items()


def test_a_plain_folder_says_that_its_origin_is_unknown(folder):
    folder.problems({RELU: 1.0})
    entry = folder.read(**STATED).entry(RELU)
    assert (entry.provenance.recorded, entry.provenance.imported) == (None, None)
    assert "origin of this figure is unknown" in entry.provenance.remarks[0]
    assert entry.run.spec.observed_at == "2026-04-01T00:00:00.000Z"
    assert reference_commit(entry) == PUBLISHED_COMMIT
    assert str(folder.path) not in repr(entry)


def test_a_folder_asks_for_each_missing_setting_by_name(folder):
    folder.problems({RELU: 1.0})
    with pytest.raises(ReadError, match=r"without git history.*--set observed=.* and --set dtype="):
        folder.read()
    with pytest.raises(ReadError, match=r"needs --set dtype=\S+$"):
        folder.read(observed="2026-01-01")


def test_a_shallow_clone_is_a_folder_without_history(upstream, committed, tmp_path):
    upstream.commit()
    shallow = upstream.clone(tmp_path / "shallow", "--depth=1")
    with pytest.raises(ReadError, match=r"shallow clone.*--set observed"):
        shallow.read()
    assert shallow.read(**STATED).entry(RELU).provenance.recorded is None


def test_a_repository_without_commits_is_a_folder_without_history(upstream):
    upstream.problems({RELU: 1.0})
    assert upstream.read(**STATED).entry(RELU).provenance.imported is None


def test_a_folder_takes_no_history_from_a_repository_around_it(tmp_path):
    notes = FakeUpstream(tmp_path / "notes")
    inner = FakeTree(notes.path / "vendor")
    inner.problems({RELU: 1.0})
    notes.commit()
    assert inner.read(**STATED).entry(RELU).provenance.recorded is None
    with pytest.raises(ReadError, match="is no git clone, so it has no ref 'main'"):
        inner.read(ref="main", **STATED)


def test_a_partial_clone_is_named_as_such(upstream, committed, tmp_path):
    upstream.git("config", "uploadpack.allowFilter", "true")
    with pytest.raises(ReadError, match="partial or damaged"):
        upstream.clone(tmp_path / "partial", "--bare", "--filter=blob:none").read()


@pytest.mark.parametrize("ref", ["v9", "", "--all", "main\nmain", "main:results", "^main"])
def test_an_unknown_ref_is_an_error(upstream, committed, ref):
    with pytest.raises(ReadError, match="has no branch, tag or commit"):
        upstream.read(ref=ref)


@pytest.mark.parametrize("location", ["no/such/folder", "", "--help", "ext::true", "a\0b"])
def test_a_wrong_path_is_an_error(location):
    with pytest.raises(ReadError, match="no such file or folder"):
        read(location)


def test_a_folder_without_timing_files_says_where_they_belong(folder):
    folder.timings({RELU: 1.0}, host="old")
    with pytest.raises(ReadError, match=r"no timing files.*results/timing/<host>"):
        folder.read(**STATED)
