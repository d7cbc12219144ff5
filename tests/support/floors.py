"""Invented runs that show each state of a floor and a peak memory. None of these figures is a real measurement."""

from dataclasses import replace

from runs.models import Run
from runs.publish import publish
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.entries import make_entry, manifest
from tests.support.primitives import gemm, make_case_entry

SQUARE = gemm(m=4096)
LOSS = PrimitiveCase("fused-linear-cross-entropy", {"tokens": 4096, "vocabulary": 32000, "hidden": 4096}, "bf16")


def norm(tokens):
    return PrimitiveCase("rmsnorm", {"tokens": tokens, "hidden": 4096}, "bf16")


def with_peak_memory(entry, size):
    spec = entry.run.spec.to_json()
    spec["measurements"].append({"metric": "peak_memory", "unit": "bytes", "statistic": "median", "value": size})
    return replace(entry, run=manifest("BenchmarkRun", entry.run.title, spec))


def publish_floors():
    publish(
        [
            make_case_entry(SQUARE, 166_026, "Tiled"),
            make_case_entry(SQUARE, 120_000, "Strassen"),
            make_case_entry(SQUARE, 400_000, "Crashed", status="incorrect_numerical"),
            make_case_entry(SQUARE, 200_000, "Elsewhere", gpu="Some new card"),
            make_case_entry(gemm(m=4096, dtype="fp8"), 500_000, "Emulated", gpu="NVIDIA A100-SXM4-80GB"),
            make_case_entry(norm(2048), 8_000, "Cached"),
            make_case_entry(norm(65536), 3_200_000, "Sluggish"),
            with_peak_memory(make_case_entry(LOSS, 2_000_000, "Unfused", baseline=True), 4 * 2**30),
            with_peak_memory(make_case_entry(LOSS, 3_000_000, "Chunked"), 2**30),
            make_entry(name="Unmapped", operation="Tripling"),
        ]
    )


def publish_a_loss_in_two_groups():
    """Only the second has a peak memory."""
    timed, weighed = (
        make_entry(name=name, harness=name, operation="Losing", family="loss") for name in ("Timed", "Weighed")
    )
    publish([timed, with_peak_memory(weighed, 2**20)])


def run_named(name):
    return Run.objects.with_manifests().get(implementation__title=name)
