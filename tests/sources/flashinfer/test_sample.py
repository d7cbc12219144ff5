"""Real traces, counted against the list that comes with them."""

import json
from collections import Counter

import pytest

from runs.models import Operation, Run
from sources.imports.importing import import_source
from tests.sources.flashinfer.reading import entries, read
from tests.sources.kernelbench.checks import _validator
from tests.support.hub import Hub, trace
from tests.support.needs import shared


@pytest.fixture(scope="module")
def sample():
    return shared("data/flashinfer")


@pytest.fixture(scope="module")
def sample_entries(sample):
    return entries(read(sample))


def assert_catalog_holds(sample):
    counts = [file["counts"] for file in json.loads((sample / "MANIFEST.json").read_text())]
    statuses = sum((Counter(count.get("status", {})) for count in counts), Counter())
    gpus = sum((Counter(count.get("gpus", {})) for count in counts), Counter())
    runs = list(Run.objects.select_related("group__environment", "implementation"))

    assert len(runs) == sum(count.get("traces", 0) for count in counts) == 243
    assert Counter(run.status.upper() for run in runs) == statuses
    assert Counter(run.group.environment.gpu for run in runs) == {
        name.replace("-", " "): count for name, count in gpus.items()
    }
    assert sum(run.latency_ns is not None for run in runs) == sum(count.get("latency_rows", 0) for count in counts)
    assert {run.implementation.title for run in runs} == {name for c in counts for name in c.get("solutions", ())}
    assert sorted(Operation.objects.values_list("title", flat=True)) == sorted(
        {name for count in counts for name in count.get("definitions", ())}
    )
    assert [run for run in runs if run.faster_than_possible] == []
    assert all((run.rank is not None) == (run.status == "passed" and not run.superseded_by) for run in runs)


def test_a_folder_gives_every_trace(db, sample):
    report = import_source("flashinfer", str(sample))

    assert (report.outcome.published, report.outcome.superseded, report.skipped) == (243, 2, [])
    assert_catalog_holds(sample)


@pytest.mark.any_database
def test_the_hub_gives_the_same_runs_as_the_folder(db, sample):
    with Hub(sample) as hub:
        report = import_source("flashinfer", hub.url)

    assert (report.outcome.published, report.skipped, report.revision) == (243, [], hub.sha)
    assert_catalog_holds(sample)
    again = import_source("flashinfer", str(sample)).outcome
    assert (again.published, again.unchanged) == (0, 243)


def test_the_faster_kernel_wins_although_the_slower_claims_ninety_times(db, sample):
    import_source("flashinfer", str(sample))

    def claim(run):
        return run.manifest.spec.source_native.metrics["claimed_speedup"]

    runs = Run.objects.filter(operation__title="fused_add_rmsnorm_h2048")
    (boastful,) = (run for run in runs if round(claim(run)) == 90)
    modest = runs.get(group=boastful.group_id, rank=1)
    assert (round(claim(modest), 1), boastful.rank) == (7.2, 2)
    assert modest.latency_ns < boastful.latency_ns


def test_every_manifest_fits_its_schema(sample_entries):
    parts = ("run", "operation", "workload", "implementation", "protocol", "environment")
    manifests = {getattr(entry, part).digest: getattr(entry, part) for entry in sample_entries for part in parts}

    assert [e.message for m in manifests.values() for e in _validator(m.kind).iter_errors(m.to_json())] == []


def test_a_passed_trace_keeps_its_status_whatever_its_error(sample_entries):
    passed = [entry.run.spec for entry in sample_entries if entry.run.spec.status == "passed"]

    assert 4267.9 in {round(run.correctness.maximum_relative_error, 1) for run in passed}


def test_a_paged_cache_has_its_real_shape_and_no_bandwidth_bound(sample_entries):
    (entry,) = (e for e in sample_entries if e.operation.title == "gqa_paged_decode_h32_kv4_d128_ps1")
    workload = entry.workload.spec

    assert workload.tensors["k_cache"].shape == [workload.axes["num_pages"], 1, 4, 128]
    assert (workload.tensors["k_cache"].dtype, workload.scalars["sm_scale"].dtype) == ("bf16", "fp32")
    assert entry.operation.spec.family == "paged-attention"


def test_every_definition_and_workload_of_the_sample_can_carry_a_trace(sample, read_traces):
    definitions = [json.loads(path.read_text()) for path in sample.glob("definitions/*/*.json")]
    listed = [json.loads(line) for path in sample.glob("workloads/*/*") for line in path.read_text().splitlines()]
    invented = [
        {
            "definition": definition["name"],
            "workload": {
                "axes": {name: 2 for name, axis in definition["axes"].items() if axis["type"] == "var"},
                "inputs": {},
            },
        }
        for definition in definitions
    ]
    result = {key: trace()[key] for key in ("solution", "evaluation")}

    found = entries(read_traces(*(line | result for line in listed + invented), definitions=definitions))

    assert len({entry.workload.digest for entry in found}) == 435 + 104
    assert len({entry.operation.label("kernelindex_slug") for entry in found}) == 104
