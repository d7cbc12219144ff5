"""Plans with exact, nearest and missing steps, and an operation with model tags."""

import json

from runs.vocabulary.primitives import PrimitiveCase
from sources.imports.importing import import_source
from tests.support.hub import definition, write_dataset
from tests.support.model_configs import config
from tests.support.primitives import gemm, publish_case

# No other state has runs of this GPU, so all the runs of a plan share their caveats.
GPU = "NVIDIA GB300"


def fill(folder):
    axes = {"batch": 64, "context": 4096, "heads": 32, "kv_heads": 8, "head_dim": 128, "window": 0}
    for name, latency in (("Planned first", 400_000), ("Planned second", 500_000)):
        publish_case(PrimitiveCase("attention-decode", axes, "bf16"), latency, name, gpu=GPU, std=latency)
    publish_case(gemm(), 20_000, "Planned first", gpu=GPU, std=20_000)
    write_dataset(folder / "tagged", definitions=[definition(tags=["model:llama-3.1-8b", "model:unlisted"])])
    import_source("flashinfer", str(folder / "tagged"))


def visits(client_of):
    visitor = client_of["visitor"]
    for path in (
        "/models",
        "/models/llama-3.1-8b?gpu=gb300",
        "/models/llama-3.1-8b?gpu=gb300&length=5000",
        "/models/llama-3.1-8b?tp=3",
        "/models/llama-3.1-8b?gpu=nothing",
        "/models/qwen3.5-397b-a17b?phase=training&gpu=l4&weights=nvfp4&tp=2",
        "/models/deepseek-v3?phase=prefill",
        f"/operations/flashinfer-{definition()['name'].replace('_', '-')}",
    ):
        yield "visitor", path, visitor.get(path)
    quantized = json.dumps(config(quantization_config={"quant_method": "other"}))
    for text in (quantized, '<b id="injected">'):
        yield "visitor", "a pasted config", visitor.post("/models/pasted", {"config": text}, follow=True)
