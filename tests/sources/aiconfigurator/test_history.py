from itertools import permutations

import pytest

from runs.models import Run
from tests.support.aiconfigurator import FakeAiconfigurator, write_table
from tests.support.commands import counts, imported, run_command


@pytest.fixture
def upstream(db, tmp_path):
    return FakeAiconfigurator(tmp_path / "upstream")


def imports(location, *arguments):
    return counts(imported("aiconfigurator", location, *arguments))


def history():
    """The only current run, and those that it replaced."""
    runs = [Run.objects.listed().get()]
    while runs[-1].supersedes:
        runs.append(Run.objects.get(id=runs[-1].supersedes))
    return [(run.implementation.version, run.latency_ns // 10**6) for run in runs]


def vanished():
    return [run.external_id.split(",")[1] for run in Run.objects.filter(is_vanished=True)]


# The last two have one stand-in date, so only their versions can order them.
@pytest.mark.parametrize("order", list(permutations(["1.3.0rc10", "1.4.0rc5", "1.4.0rc20"]))[1::2])
def test_the_newest_version_is_current_whatever_the_order_of_import(db, tmp_path, order):
    for version in order:
        write_table(tmp_path / version, [{"kernel_source": f"as_of_{version}"}], framework="trtllm", version=version)
        assert imports(tmp_path / version)[0] == 1
    for version in order:
        assert imports(tmp_path / version) == (0, 1, 0, 0)
    assert [version for version, _ in history()] == ["1.4.0rc20", "1.4.0rc5", "1.3.0rc10"]


def test_a_slower_new_version_supersedes_and_the_history_shows_both(upstream, client):
    upstream.publish([{"latency": 1.0}], version="0.19.0")
    imports(upstream.url)
    upstream.publish([{"latency": 3.0}])
    assert imports(upstream.url) == (1, 0, 1, 0)
    assert history() == [("0.24.0", 3), ("0.19.0", 1)]
    page = client.get("/operations/serving-gemm").text
    assert "vLLM 0.19.0" in page and "vLLM 0.24.0" in page
    assert imports(upstream.url, "--set", "versions=all") == (0, 2, 0, 0)
    run_command("verify_catalog")


def test_a_build_from_source_counts_as_its_folders_version(upstream):
    upstream.publish([{"latency": 1.0}], version="0.19.0")
    upstream.publish([{"version": "0.1.dev19262"}])
    imports(upstream.path, "--set", "versions=all")
    assert history() == [("0.1.dev19262", 2), ("0.19.0", 1)]


def test_within_one_version_the_later_commit_wins(upstream):
    first = upstream.publish([{"latency": 1.0}])
    upstream.publish([{"latency": 3.0}])
    imports(upstream.path)
    imports(upstream.path, "--ref", first)
    assert history() == [("0.24.0", 3), ("0.24.0", 1)]
    upstream.publish([{"latency": 1.0}])
    imports(upstream.path)
    assert history() == [("0.24.0", 1), ("0.24.0", 3)]


def test_only_a_run_that_a_reading_would_have_given_can_be_gone(upstream):
    write_table(upstream.path, table="moe")
    write_table(upstream.path, [{"device": "NVIDIA H200"}], system="h200_sxm")
    upstream.publish([{"m": 1}, {"m": 3}, {"m": 64}])
    imports(upstream.path, "--set", "select=all")
    upstream.publish([{"m": 3}, {"m": 64}])
    assert imports(upstream.path, "--set", "system=h100_sxm", "--set", "table=gemm") == (0, 1, 0, 0)
    assert vanished() == ["m=1"]


def test_a_case_that_only_an_older_table_has_is_gone_once_that_table_is(upstream):
    old = write_table(upstream.path, [{"m": 1}, {"m": 64}], version="0.19.0")
    upstream.commit()
    imports(upstream.path)
    upstream.publish([{"m": 64}])
    imports(upstream.path)
    assert vanished() == []
    old.unlink()
    upstream.commit()
    imports(upstream.path)
    assert vanished() == ["m=1"]


@pytest.mark.parametrize("spoilt", ["trtllm_mha", "triton"])
@pytest.mark.any_database
def test_a_bad_row_of_one_kernel_changes_nothing_for_either_kernel_of_its_case(upstream, spoilt):
    rows = {kernel: {"kernel_source": kernel} for kernel in ("trtllm_mha", "triton")}
    upstream.publish(rows.values())
    imports(upstream.path)
    rows[spoilt]["latency"] = -1.0
    upstream.publish(rows.values())
    assert (imports(upstream.path), vanished()) == ((0, 1, 0, 1), [])
