"""All that a plan needs to know of a model. It is flat, so that it fits in an address."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from runs.vocabulary.models.architectures import ARCHITECTURES, Architecture

MOST_LAYERS = 1024
MOST_HEADS = 4096
LARGEST_SIZE = 2**24

# "int4" and "mxfp4" are multiplied with 16-bit activations.
Weights = Literal["bf16", "fp16", "fp32", "fp8", "fp8-block", "nvfp4", "mxfp4", "int4"]
Dtype = Literal["bf16", "fp16", "fp32"]
Part = Literal["attention", "dense", "shared", "experts"]
Kind = Literal["dense", "moe", "mla"]
KINDS: dict[Kind, str] = {"dense": "Dense", "moe": "Mixture of experts", "mla": "Latent attention (MLA) with experts"}

_Layers = Annotated[int, Field(ge=0, le=MOST_LAYERS)]
_Heads = Annotated[int, Field(ge=0, le=MOST_HEADS)]
_Size = Annotated[int, Field(ge=0, le=LARGEST_SIZE)]


class Contradiction(ValueError):
    """Sizes that no model can have. Its text has a {field} for each, since a config.json calls them otherwise."""


class Sizes(BaseModel):
    """0 stands for a part that the model lacks."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    architecture: str = Field(max_length=100)
    layers: Annotated[_Layers, Field(ge=1)]
    hidden: Annotated[_Size, Field(ge=1)]
    vocabulary: Annotated[_Size, Field(ge=1)]
    heads: Annotated[_Heads, Field(ge=1)]
    kv_heads: _Heads = 0
    # With latent attention, the part of a key that is not rotated.
    head_dim: Annotated[_Size, Field(ge=1)]
    # The part of a head that is rotated, if not all of it is.
    rope_dim: _Size = 0
    skips_qk_norm: bool = False
    tied_head: bool = False

    # Layers that do not attend to the whole context.
    window_layers: _Layers = 0
    window: _Size = 0
    # Gemma 4's layers of full attention have heads of their own, whose keys may serve as values.
    full_kv_heads: _Heads = 0
    full_head_dim: _Size = 0
    full_rope_dim: _Size = 0
    full_keys_are_values: bool = False
    # Layers of linear attention, and the widths of all their keys and all their values.
    linear_layers: _Layers = 0
    linear_keys: _Size = 0
    linear_values: _Size = 0
    # Latent attention.
    query_rank: _Size = 0
    kv_rank: _Size = 0
    value_dim: _Size = 0

    # Of the layers without experts.
    intermediate: _Size = 0
    expert_layers: _Layers = 0
    experts: _Size = 0
    top_k: _Size = 0
    expert_intermediate: _Size = 0
    # Of all shared experts together.
    shared_intermediate: _Size = 0

    # Of activations, and of the weights that are not quantized.
    dtype: Dtype = "bf16"
    quantization: Weights | Literal["", "unknown"] = ""
    unquantized: tuple[Part, ...] = Field((), max_length=4)
    fp8_cache: bool = False
    towers: tuple[Literal["vision", "audio"], ...] = Field((), max_length=2)

    @property
    def traits(self) -> Architecture:
        return ARCHITECTURES[self.architecture]

    @property
    def kind(self) -> Kind:
        if self.kv_rank:
            return "mla"
        return "moe" if self.expert_layers else "dense"

    @property
    def sliding_window(self) -> int:
        return 0 if self.traits.has_chunked_attention else self.window

    @property
    def full_layers(self) -> int:
        return self.layers - self.window_layers - self.linear_layers

    @property
    def dense_layers(self) -> int:
        return self.layers - self.expert_layers

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.architecture not in ARCHITECTURES:
            raise Contradiction("{architecture} is not one that we know")
        for name in self._needed():
            if not getattr(self, name):
                raise Contradiction(f"{{{name}}} is missing or 0")
        if self.kv_rank and not self.traits.has_latent_attention:
            raise Contradiction("{kv_rank} is given, but {architecture} has no latent attention")
        if self.experts and not self.traits.has_experts:
            raise Contradiction("{experts} is given, but {architecture} has no experts")
        for name in ("kv_heads", "full_kv_heads"):
            if self.heads % (getattr(self, name) or 1):
                raise Contradiction(f"{{heads}} is not a multiple of {{{name}}}")
        if self.linear_layers and not self.traits.has_linear_attention:
            raise Contradiction("some layers have linear attention, which {architecture} lacks")
        if self.window_layers and self.kv_rank:
            raise Contradiction("{window} is given, but no primitive has latent attention with a window")
        if self.top_k > self.experts:
            raise Contradiction("{top_k} is more than {experts}")
        if self.full_layers < 0:
            raise Contradiction("{window_layers} and {linear_layers} add up to more than {layers}")
        if self.dense_layers < 0:
            raise Contradiction("{expert_layers} is more than {layers}")
        return self

    def _needed(self) -> list[str]:
        needed = ["kv_rank", "rope_dim", "value_dim"] if self.traits.has_latent_attention else ["kv_heads"]
        if self.window_layers:
            needed.append("window")
        if self.linear_layers:
            needed += ["linear_keys", "linear_values"]
        if self.dense_layers > 0:
            needed.append("intermediate")
        if self.expert_layers:
            needed += ["experts", "top_k", "expert_intermediate"]
        return needed


def first_fault(error: ValidationError, names: Mapping[str, str]) -> str:
    """`names` has what to call a field, where that is not its own name."""
    called = {name: names.get(name, name) for name in Sizes.model_fields}
    fault = error.errors()[0]
    if isinstance(cause := fault.get("ctx", {}).get("error"), Contradiction):
        return str(cause).format_map(called)
    name = str(fault["loc"][0])
    if fault["type"] == "missing" or fault["input"] == 0:
        return f"{called[name]} is missing or 0"
    return f"{called[name]} {fault['msg'].removeprefix('Input ').removeprefix('String ')}"
