"""What only a full clone of KernelBench can confirm."""

import shutil
import subprocess

import pytest

from runs.manifests.identity import digest_of_bytes
from sources.readers.kernelbench.module import read_signature
from sources.readers.kernelbench.upstream import PUBLISHED_COMMIT, published_fingerprints
from tests.sources.kernelbench.checks import dtypes, reference_commit, schema_errors
from tests.support.kernelbench import (
    FakeUpstream,
    expected_problems,
    expected_runs,
    fingerprints_at,
    published_entries,
    published_problem,
    read,
)
from tests.support.needs import kernelbench_checkout

ATTENTION = "level1/97_ScaledDotProductAttention.py"


@pytest.fixture(scope="module")
def real():
    return read(kernelbench_checkout(), ref=PUBLISHED_COMMIT)


@pytest.fixture(scope="module")
def plain_copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    archive = ["archive", f"--output={folder}.tar", PUBLISHED_COMMIT, "KernelBench", "results"]
    subprocess.run(["git", "-C", kernelbench_checkout(), *archive], check=True)
    shutil.unpack_archive(f"{folder}.tar", folder)
    return folder


def test_there_are_1000_runs_in_500_groups_and_none_is_skipped(real):
    assert (len(real.entries), real.skipped) == (1000, {})
    assert len({entry.comparison_key for entry in real.entries.values()}) == 500
    assert schema_errors(real.entries.values()) == []


def test_every_run_has_the_expected_figure_digest_and_history(real):
    for external_id, expected in expected_runs().items():
        entry = real.entries[external_id]
        assert entry.run.spec.timing.primary_ns == expected["mean_ns"]
        assert entry.provenance.recorded.sha.startswith(expected["recorded_in"])
        assert entry.provenance.problem_changed == expected["problem_changed"]
        assert digest_of_bytes(entry.artifacts[0]) == entry.implementation.spec.source.content_digest
        if expected["run_digest"]:
            assert entry.run.digest == expected["run_digest"]
            assert entry.comparison_key == expected["comparison_key"]


def test_the_entries_built_without_a_clone_have_the_real_provenance(real):
    for entry in published_entries():
        assert entry.provenance == real.entries[entry.run.external_id].provenance


def test_every_module_gives_the_inputs_that_pytorch_builds(plain_copy):
    for (level, name), expected in expected_problems().items():
        signature = read_signature((plain_copy / "KernelBench" / level / name).read_bytes())
        tensors = [{"shape": signature.sizes(tensor), "dtype": tensor.dtype} for tensor in signature.tensors]
        assert tensors == [item for item in expected["inputs"] if "shape" in item], name
        assert {item["value"] for item in expected["inputs"] if "value" in item} <= {
            value for _, value in signature.scalars
        }
        if expected["published"]:
            published = published_problem(expected).signature
            assert signature.tensors == published.tensors, name
            assert dict(signature.axes) == dict(published.axes), name
            assert dict(signature.scalars) == dict(published.scalars), name


def test_ten_runs_are_bound_to_an_older_module(real):
    older = [entry for entry in real.entries.values() if reference_commit(entry) != PUBLISHED_COMMIT]
    assert len(older) == 10
    assert all(entry.provenance.problem_change_url for entry in older)
    assert dtypes(real.entry(ATTENTION)) == ["fp16"] * 3


def test_the_shipped_fingerprints_are_those_of_the_published_commit():
    assert published_fingerprints() == fingerprints_at(kernelbench_checkout(), PUBLISHED_COMMIT)


def test_a_clone_from_before_the_published_commit_gives_the_same_digests(real, tmp_path):
    source = FakeUpstream(tmp_path / "older")
    source.git("fetch", "--quiet", str(kernelbench_checkout().absolute()), "HEAD")
    source.git("update-ref", "refs/heads/main", "1f8d20f")
    older = source.clone(tmp_path / "clone", "--bare")
    assert older.read().digests == real.digests


def test_a_plain_copy_gives_the_published_digests(plain_copy):
    copied = read(plain_copy, observed="2026-03-05T08:38:15Z", dtype="fp32")
    assert all(copied.digests[entry.run.external_id] == entry.run.digest for entry in published_entries())


def test_an_old_commit_with_nine_hosts_loses_only_its_failed_timings():
    old = read(kernelbench_checkout(), ref="7dd9cfa")
    assert (len(old.entries), len(old.skipped)) == (7486, 14)
    assert all("null" in reason for reason in old.skipped.values())
