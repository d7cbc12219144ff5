"""Primitives with many shapes and with one, with more makers, groups and GPUs than their pages have room for."""

from functools import partial
from unittest.mock import patch

from runs.publish import publish
from runs.vocabulary.primitives import PrimitiveCase
from tests.support.primitive_pages import loss, publish_primitives
from tests.support.primitives import make_case_entry

# With this spread, all runs share the caveat that they are noisy.
noisy_entry = partial(make_case_entry, std=10**6)


def block(tokens, hidden=1024):
    return PrimitiveCase("geglu-mlp", {"tokens": tokens, "hidden": hidden, "intermediate": 4096}, "bf16")


def fill(folder):
    publish_primitives()
    markup = '<i id="injected">'
    entries = [noisy_entry(block(8), 50_000 + number, f"{markup} {number}") for number in range(6)]
    entries += [noisy_entry(block(8), 90_000, "Apart", harness=f"{markup} {number}") for number in range(4)]
    entries += [noisy_entry(block(128), 50_000, name, harness=name) for name in ("One way", "Another way")]
    entries += [noisy_entry(block(16), 50_000, name) for name in ("Level", "With it")]
    entries += [noisy_entry(block(tokens), 20_000, f"Lone {tokens}") for tokens in (32, 64)]
    second_kernel = f"{markup} 0 · another kernel"
    entries += [noisy_entry(block(8), 50_001, second_kernel), noisy_entry(block(8192, 2048), 300_000, second_kernel)]
    entries += [noisy_entry(block(8), 50_000, "Elsewhere", gpu=gpu) for gpu in ("NVIDIA L4", "NVIDIA H200")]
    publish([*entries, make_case_entry(loss("forward"))])


ADDRESSES = """
    gemm?gpu=h100 gemm?gpu=b200&dtype=fp8&m=4096&n=4096&k=4096 gemm?gpu=b200&dtype=fp8&n=4096&k=4096
    gemm?gpu=h100&m=65&n=4096&k=4096 gemm?gpu=h100&m=64&n=4096&k=4096 geglu geglu?pass=full geglu?tokens=2048
    attention-decode?gpu=some-new-card mla-prefill?gpu=t4 swiglu-mlp fused-add-rmsnorm softmax layernorm
    geglu-mlp geglu-mlp?tokens=8 geglu-mlp?tokens=16 geglu-mlp?tokens=128 geglu-mlp?leader=Nobody geglu-mlp?hidden=1024
    cross-entropy?pass=forward
"""


def visits(client_of):
    room = {"_MOST_LEADERS": 3, "_MOST_GROUPS_OF_A_SHAPE": 3, "_MOST_RUNS_OF_A_GROUP": 3, "_MOST_GPUS": 2}
    samples = patch.multiple("runs.queries.primitives.samples", MOST_DOTS=4, MOST_SHAPES_ON_A_LINE=3)
    with patch.multiple("runs.pages.primitives.views", **room), samples:
        for address in ("/primitives", *(f"/primitives/{each}" for each in ADDRESSES.split())):
            yield "visitor", address, client_of["visitor"].get(address)
