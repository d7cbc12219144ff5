"""What a plan's steps leave out."""

from collections.abc import Iterator
from typing import NamedTuple

from runs.vocabulary.models.setting import Setting
from runs.vocabulary.models.sizes import Sizes
from runs.vocabulary.models.steps import has_measurable_latent_attention


class UnplannedLayer(NamedTuple):
    name: str
    # None where we do not count them.
    layers: int | None


def unplanned_layers(sizes: Sizes) -> Iterator[UnplannedLayer]:
    """The model's layers that no primitive describes."""
    if sizes.linear_layers:
        yield UnplannedLayer("linear attention (Gated DeltaNet)", sizes.linear_layers)
    if sizes.traits.has_sparse_attention:
        yield UnplannedLayer("sparse latent attention and its indexer", sizes.layers)
    elif sizes.kind == "mla" and not has_measurable_latent_attention(sizes):
        yield UnplannedLayer("latent attention of other widths than DeepSeek V3's", sizes.layers)
    for tower in sizes.towers:
        yield UnplannedLayer(f"the {tower} encoder", None)


def left_out(sizes: Sizes, setting: Setting) -> Iterator[str]:
    if setting.tp > 1:
        yield "communication between GPUs"
    yield "the optimizer, and any recomputation" if setting.phase == "training" else "sampling and scheduling"
    yield "the embedding lookup, residual additions and biases"
    if setting.phase != "training":
        yield "writing to the KV cache"
    if sizes.kind == "mla" and setting.phase == "decode":
        yield "the batched products that take queries into the latent space and outputs back"
    if sizes.traits.has_output_gate:
        yield "the gate on attention's output"
    if sizes.traits.ignored:
        yield sizes.traits.ignored
