import pytest

from sources.readers.kernelbench import origins
from sources.readers.kernelbench.upstream import PUBLISHED_COMMIT
from tests.sources.kernelbench.checks import GELU, RELU, TANH, dtypes, reference_commit
from tests.support.kernelbench import fingerprints_at, module_text

RELU_ID = f"H100_Modal/torch/{RELU}"


def recorded(results, problem):
    return results.entry(problem).provenance.recorded.sha


@pytest.fixture
def first(upstream):
    upstream.problems({RELU: 1.0, TANH: 2.0, GELU: 3.0})
    return upstream.commit("2025-03-01T10:00:00+02:00")


def test_a_run_is_dated_by_the_committer_time_of_its_recording(upstream, first):
    latest = upstream.commit()
    results = upstream.read()
    entry = results.entry(RELU)
    assert entry.run.spec.observed_at == "2025-03-01T08:00:00.000Z"
    assert entry.provenance.recorded.url.endswith(f"/KernelBench/commit/{first}")
    assert (entry.provenance.imported.sha, entry.provenance.imported.depth) == (latest, 1)
    assert (entry.provenance.reader, entry.provenance.machine) == ("kernelbench/1", "Modal")
    assert (entry.provenance.remarks, results.revision) == ((), latest)


def test_timing_one_entry_again_leaves_the_others_as_they_were(upstream, first):
    before = upstream.read()
    upstream.timings({TANH: 2.5})
    second = upstream.commit()
    after = upstream.read()
    assert (recorded(after, RELU), recorded(after, TANH)) == (first, second)
    assert after.digests[RELU_ID] == before.digests[RELU_ID]
    assert upstream.read(ref=first).digests == before.digests


def test_changing_most_entries_records_the_unchanged_ones_too(upstream, first):
    upstream.timings({TANH: 2.5, GELU: 3.5})
    second = upstream.commit()
    assert recorded(upstream.read(), RELU) == second


def test_laying_a_file_out_differently_records_nothing(upstream, first):
    file = upstream.timings({})
    file.write_text(file.read_text().replace("\n", "").replace('"mean": 1.0', '"mean": 1'))
    upstream.commit()
    assert recorded(upstream.read(), RELU) == first


def test_a_broken_version_in_the_past_does_not_stop_the_import(upstream, first):
    file = upstream.timings({})
    whole = file.read_bytes()
    file.write_bytes(whole[:50])
    upstream.commit()
    file.write_bytes(whole)
    repaired = upstream.commit()
    assert recorded(upstream.read(), RELU) == repaired


def test_a_timing_made_on_a_branch_belongs_to_the_branchs_module(upstream, first):
    upstream.switch("timing", create=True)
    upstream.timings({RELU: 1.5})
    on_branch = upstream.commit()
    upstream.switch("main")
    upstream.module(RELU, size=4096)
    edit = upstream.commit()
    upstream.merge("timing")
    entry = upstream.read().entry(RELU)
    assert entry.provenance.recorded.sha == on_branch
    assert (entry.workload.spec.axes["dim"], reference_commit(entry)) == (1024, first)
    assert entry.provenance.problem_change_url.endswith(edit)


def test_a_merge_of_two_edits_to_one_file_records_neither(upstream, first):
    upstream.switch("side", create=True)
    upstream.timings({RELU: 1.5})
    side = upstream.commit()
    upstream.switch("main")
    upstream.timings({GELU: 3.5})
    main = upstream.commit()
    upstream.merge("side")
    results = upstream.read()
    assert [recorded(results, problem) for problem in (RELU, TANH, GELU)] == [side, first, main]


def test_a_change_that_a_merge_threw_away_does_not_count(upstream, first):
    upstream.switch("side", create=True)
    upstream.timings({RELU: 1.5, TANH: 2.5})
    upstream.module(RELU, size=8)
    upstream.commit()
    upstream.switch("main")
    upstream.merge("side", "--strategy=ours")
    entry = upstream.read().entry(RELU)
    assert (entry.provenance.recorded.sha, entry.provenance.problem_changed) == (first, False)


def test_an_edited_problem_keeps_its_run_and_links_to_the_first_change(upstream, first):
    before = upstream.read()
    upstream.module(RELU, draw="torch.rand(batch_size, dim).half()")
    edit = upstream.commit()
    upstream.module(RELU, size=1)
    upstream.commit()
    after = upstream.read()
    assert after.digests == before.digests
    assert after.entry(RELU).artifacts == (module_text().encode(),)
    assert after.entry(RELU).provenance.problem_change_url.endswith(edit)
    assert [entry.provenance.problem_changed for entry in after.entries.values()] == [True, False, False]


def test_a_problem_that_was_changed_back_has_not_changed(upstream, first):
    for size in (8, 1024):
        upstream.module(RELU, size=size)
        upstream.commit()
    assert not upstream.read().entry(RELU).provenance.problem_changed


def test_a_deleted_problem_has_changed(upstream, first):
    upstream.module(RELU).unlink()
    deletion = upstream.commit()
    assert upstream.read().entry(RELU).provenance.problem_change_url.endswith(deletion)


def test_a_module_added_after_its_timing_is_not_what_was_timed(upstream):
    upstream.timings({RELU: 1.0})
    upstream.commit()
    upstream.module(RELU)
    upstream.commit()
    assert "there is no module KernelBench/level1/19_ReLU.py in commit" in upstream.read().skipped[RELU_ID]


def test_what_is_the_same_in_the_published_commit_names_that_commit(upstream, first, monkeypatch):
    upstream.module(GELU, size=8)
    pinned = fingerprints_at(upstream.path, upstream.commit())
    monkeypatch.setattr("sources.readers.kernelbench.upstream.published_fingerprints", lambda: pinned)
    upstream.timings({TANH: 2.5})
    upstream.commit("2025-09-01T00:00:00Z")
    results = upstream.read()
    assert [(reference_commit(e), e.run.spec.observed_at[:10]) for e in results.entries.values()] == [
        (PUBLISHED_COMMIT, "2026-03-05"),
        (PUBLISHED_COMMIT, "2025-09-01"),
        (first, "2025-03-01"),
    ]
    assert upstream.read(ref=first).digests[RELU_ID] == results.digests[RELU_ID]


def test_only_entries_recorded_since_the_script_casts_take_a_stated_dtype(upstream, first):
    upstream.timings({TANH: 2.5})
    upstream.commit("2026-01-19T21:15:40-08:00")
    upstream.timings({RELU: 1.5})
    upstream.commit("2026-01-19T21:15:41-08:00")
    ((item, reason),) = upstream.read().skipped.items()
    assert item == RELU_ID
    assert "--set dtype" in reason
    stated = upstream.read(dtype="bf16", observed="2020-01-01")
    assert [dtypes(entry) for entry in stated.entries.values()] == [["bf16"], ["fp32"], ["fp32"]]
    assert "bf16 was stated by the importer" in stated.entry(RELU).provenance.remarks[0]
    assert stated.entry(RELU).run.observed_at.year == 2026


def test_a_wrong_clock_does_not_hide_that_a_commit_builds_on_the_casting_script(upstream, first, monkeypatch):
    monkeypatch.setattr(origins, "CASTING_COMMIT", upstream.commit())
    upstream.timings({RELU: 1.5})
    upstream.commit("2024-01-01T00:00:00Z")
    assert list(upstream.read().skipped) == [RELU_ID]
