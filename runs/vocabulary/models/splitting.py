"""Over how many GPUs a model's layers can be split."""

from runs.vocabulary.models.setting import MOST_GPUS, BadSetting
from runs.vocabulary.models.sizes import Sizes


def check_split(sizes: Sizes, tp: int, ep: int) -> None:
    """Raises BadSetting."""
    if ep > 1 and not sizes.expert_layers:
        raise BadSetting("ep", "This model has no experts, so it must be 1.")
    if tp % ep:
        raise BadSetting("ep", f"{ep} does not divide tp, which is {tp}.")
    if sizes.experts % ep:
        raise BadSetting("ep", f"{ep} does not divide the model's {sizes.experts:,} experts.")
    if undivided := _undivided(sizes, tp, ep):
        possible = ", ".join(map(str, possible_splits(sizes)))
        raise BadSetting("tp", f"{tp} does not divide the model's {undivided}. It can be {possible}.")


def possible_splits(sizes: Sizes) -> list[int]:
    return [tp for tp in range(1, min(sizes.heads, MOST_GPUS) + 1) if not _undivided(sizes, tp, ep=1)]


def kv_heads_each(kv_heads: int, tp: int) -> int:
    """With more GPUs than KV heads, several hold a copy of the same one."""
    return max(1, kv_heads // tp)


def _undivided(sizes: Sizes, tp: int, ep: int) -> str:
    if sizes.heads % tp:
        return f"{sizes.heads} attention heads"
    for kv_heads in (sizes.kv_heads, sizes.full_kv_heads):
        if kv_heads % tp and tp % kv_heads:
            return f"{kv_heads} KV heads, and is no multiple of them"
    for width in (sizes.intermediate, sizes.shared_intermediate, sizes.linear_keys, sizes.linear_values):
        if width % tp:
            return f"layers of width {width:,}"
    if sizes.expert_intermediate % (tp // ep):
        return f"experts of width {sizes.expert_intermediate:,}"
    return ""
