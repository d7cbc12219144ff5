"""One small catalog for the pages of primitives. None of these figures is a real measurement."""

from runs.catalog.lifecycle import append_event
from runs.manifests.provenance import Provenance
from runs.models import Run
from runs.publish import publish
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.entries import make_entry, stored
from tests.support.floors import with_peak_memory
from tests.support.primitives import gemm, make_case_entry

B200, A100, UNKNOWN = "NVIDIA B200", "NVIDIA A100-SXM4-80GB", "Some new card"
GIB = 2**30
# By m and k, with n = 4096, in bf16 on an H100: the nanoseconds of Elm and of Ash.
RACES = {
    (1, 4096): (20_000, 40_000),
    (64, 4096): (25_000, 200_000),
    (4096, 4096): (200_000, 166_026),
    (64, 16384): (50_000, 200_000),
}


def geglu(tokens, pass_name="forward"):
    return PrimitiveCase("geglu", {"tokens": tokens, "hidden": 4096}, "bf16", pass_name)


def loss(pass_name):
    return PrimitiveCase("cross-entropy", {"tokens": 8192, "vocabulary": 32000}, "bf16", pass_name)


def decode(batch, window=0, dtype="bf16"):
    axes = {"batch": batch, "context": 512, "heads": 8, "kv_heads": 8, "head_dim": 64, "window": window}
    return PrimitiveCase("attention-decode", axes, dtype)


def publish_primitives():
    entries = [
        make_case_entry(gemm(m, k=k), latency, name)
        for (m, k), latencies in RACES.items()
        for name, latency in zip(("Elm", "Ash"), latencies, strict=True)
    ]
    disputed = entries[0]
    entries += [
        make_case_entry(gemm(64), 90_000, "Oak", harness="Another harness"),
        make_case_entry(gemm(64), 1_000, "Crashed", status="incorrect_numerical"),
        make_case_entry(
            gemm(8192), 900_000, "Yew", operation="Own product", provenance=Provenance(owner="user:1"), credit="Someone"
        ),
        make_case_entry(gemm(64), 12_500, "Ash", gpu=B200),
        make_case_entry(gemm(64), 70_000, "Elm", gpu="NVIDIA H100 PCIe"),
        *(make_case_entry(gemm(m, dtype="fp8"), 25 * m, "Elm", gpu=B200) for m in (2048, 4096)),
        *(make_case_entry(gemm(m, dtype="fp8"), 50 * m, "Ash", gpu=B200) for m in (2048, 4096)),
        make_case_entry(gemm(4096, dtype="fp8", variant="block-scales"), 50_000, "Ash", gpu=B200),
        *(make_case_entry(geglu(tokens), 40 * tokens, "Elm", gpu=A100) for tokens in (1024, 2048)),
        with_peak_memory(make_case_entry(geglu(2048, "full"), 300_000, "Ash", gpu=A100), 4 * GIB),
        with_peak_memory(make_case_entry(geglu(2048, "full"), 400_000, "Elm", gpu=A100), GIB),
        with_peak_memory(make_case_entry(geglu(4096, "full"), 800_000, "Elm", gpu=A100), 2 * GIB),
        *(make_case_entry(decode(*sizes), 30_000, "Elm", gpu=UNKNOWN) for sizes in ((1, 0), (2, 0), (2, 128))),
        make_entry(name="Elm", operation="Product and ReLU", family="gemm"),
    ]
    publish(entries)
    append_event(Run, [stored(disputed).id], "disputed", "The clock was wrong")
