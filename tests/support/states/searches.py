"""Each kind of answer to a search."""

from runs.vocabulary.primitives import PrimitiveCase
from tests.support.commands import imported
from tests.support.liger import row, write_table
from tests.support.primitives import publish_case

QUERIES = (
    *(
        "layernorm",
        "layernorm 64x512",
        "layernorm 64x1024",
        "layernorm 64x300",
        "layernorm l40s vs h800",
        "l4 vs l40s",
        "layernorm searched second",
    ),
    *("searched first", "attention", "llama 3 8b", "llama 2 7b", "llama", "llama 8b rope", "llama 8b decode attention"),
    *("lean norm", "lean norm memory", "lean norm memory h=256", "lean norm h=256", "sofmax", "l40s"),
)


def fill(folder):
    def rows(primitive, **axes):
        return PrimitiveCase(primitive, axes, "bf16")

    for hidden in (256, 512):
        for name, latency in (("Searched first", 10_000), ("Searched second", 20_000)):
            publish_case(rows("layernorm", tokens=64, hidden=hidden), latency, name, gpu="NVIDIA L40S")
    publish_case(rows("layernorm", tokens=64, hidden=1024), 30_000, "Searched first", gpu="NVIDIA L40S")
    publish_case(rows("layernorm", tokens=64, hidden=256), 30_000, "Searched first", gpu="NVIDIA L4")
    for tokens in (1, 2):
        rope = rows("rope", tokens=tokens, heads=32, kv_heads=8, head_dim=128)
        publish_case(rope, 30_000, "Searched first", gpu="NVIDIA L40S")
    table = [
        row(provider, figure, size, kernel_name="lean_norm", kernel_operation_mode="full", **metric)
        for provider, figure in (("liger", 1), ("torch", 2))
        for size in (256, 512)
        for metric in ({}, {"metric_name": "memory", "metric_unit": "MB"})
    ]
    imported("liger", write_table(folder / "lean.csv", table))


def visits(client_of):
    for query in QUERIES:
        yield "visitor", f"/search?q={query}", client_of["visitor"].get("/search", {"q": query})
