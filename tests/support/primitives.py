"""Invented runs of primitives. None of these figures is a real measurement."""

from dataclasses import replace
from zlib import crc32

from runs.models import FastestKnown
from runs.publish import publish
from runs.vocabulary.mappings.stated import with_statement
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.entries import make_entry, stored

H100, H100_SLUG = "NVIDIA H100 80GB HBM3", "nvidia-h100-80gb-hbm3"


def gemm(m=64, n=4096, k=4096, dtype="bf16", **others):
    return PrimitiveCase("gemm", {"m": m, "n": n, "k": k}, dtype, **others)


GEMM = gemm()


def make_case_entry(case, latency=1_000_000, name="Kernel", *, gpu=H100, operation=None, **others):
    """`name` is its maker. Another `harness` or `operation` puts it in another comparison group of the same case."""
    operation = operation or f"Invented {case.primitive}"
    # Each case needs a workload of its own.
    size = crc32(case.key.encode())
    entry = make_entry(
        latency, name, gpu=gpu, operation=operation, family="other", dtype=case.dtype, size=size, **others
    )
    return replace(entry, workload=with_statement(entry.workload, case))


def publish_case(*args, **kwargs):
    entry = make_case_entry(*args, **kwargs)
    publish([entry])
    return stored(entry)


def fastest_known(case, device=H100_SLUG):
    return FastestKnown.objects.filter(case_key=case.key, device=device).first()
