"""The six kinds of table, and which of their columns make up a case.

FROZEN, but for the titles: the rest enters digests.
"""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind:
    # Upstream's name for the table, and ours for what it times.
    table: str
    slug: str
    title: str
    family: str
    # From our name to upstream's column: first what is given in words, then the sizes.
    settings: dict[str, str]
    axes: dict[str, str]
    swept_axis: str
    # Columns that hold one value. A row with another would be other work.
    constants: dict[str, int]

    def __reduce__(self) -> tuple[object, ...]:
        """Kinds are told apart by identity, so another process must unpickle its own."""
        return _kind_of, (self.table,)

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return (*self.settings, *self.axes)

    def case(self, **values: str | int) -> "Case":
        return tuple(values[name] for name in self.fields)

    def case_id(self, case: "Case") -> str:
        return self._case_id_format.format(*case)

    @cached_property
    def _case_id_format(self) -> str:
        return ",".join(f"{name}={{}}" for name in self.fields)


# The value of each of a kind's fields.
Case = tuple[str | int, ...]

# This column counts the cached tokens. The context also has the new one.
CACHED_TOKENS = "step"
_HEADS = {"heads": "num_heads", "kv_heads": "num_key_value_heads", "head_dim": "head_dim", "window": "window_size"}

GEMM = Kind(
    table="gemm",
    slug="gemm",
    title="GEMM",
    family="gemm",
    settings={"precision": "gemm_dtype"},
    axes={"m": "m", "n": "n", "k": "k"},
    swept_axis="m",
    constants={},
)
PREFILL = Kind(
    table="context_attention",
    slug="attention-prefill",
    title="Prefill attention",
    family="attention",
    settings={"precision": "attn_dtype", "kv_cache": "kv_cache_dtype"},
    axes={"batch": "batch_size", "context": "isl", **_HEADS},
    swept_axis="context",
    constants={CACHED_TOKENS: 0, "beam_width": 1},
)
DECODE = Kind(
    table="generation_attention",
    slug="attention-decode",
    title="Decode attention",
    family="paged-attention",
    settings={"precision": "attn_dtype", "kv_cache": "kv_cache_dtype"},
    axes={"batch": "batch_size", "context": CACHED_TOKENS, **_HEADS},
    swept_axis="batch",
    constants={"isl": 1, "beam_width": 1},
)
MOE = Kind(
    table="moe",
    slug="moe",
    title="MoE (mixture of experts)",
    family="moe",
    settings={"precision": "moe_dtype", "routing": "distribution"},
    axes={
        "tokens": "num_tokens",
        "hidden": "hidden_size",
        "intermediate": "inter_size",
        "experts": "num_experts",
        "top_k": "topk",
        "tp": "moe_tp_size",
        "ep": "moe_ep_size",
    },
    swept_axis="tokens",
    constants={},
)
# `num_heads` is one GPU's share already, so `tp_size` changes nothing in the work.
MLA_PREFILL = Kind(
    table="context_mla",
    slug="mla-prefill",
    title="MLA prefill",
    family="attention",
    settings={"precision": "mla_dtype", "kv_cache": "kv_cache_dtype"},
    axes={"batch": "batch_size", "context": "isl", "heads": "num_heads"},
    swept_axis="context",
    constants={CACHED_TOKENS: 0},
)
MLA_DECODE = Kind(
    table="generation_mla",
    slug="mla-decode",
    title="MLA decode",
    family="paged-attention",
    settings={"precision": "mla_dtype", "kv_cache": "kv_cache_dtype"},
    axes={"batch": "batch_size", "context": CACHED_TOKENS, "heads": "num_heads"},
    swept_axis="batch",
    constants={"isl": 1},
)
KINDS = {kind.table: kind for kind in (GEMM, PREFILL, DECODE, MOE, MLA_PREFILL, MLA_DECODE)}


def _kind_of(table: str) -> Kind:
    return KINDS[table]
