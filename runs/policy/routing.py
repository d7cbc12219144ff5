"""How many experts of a layer get a token, and so have their weights read. No source records it: this estimates it."""

from functools import lru_cache

from runs.vocabulary.primitives import POWER_LAW, PrimitiveCase, variant_codes

_QUANTILES = 256


def experts_hit(case: PrimitiveCase) -> int:
    tokens, experts = case.axes["tokens"], case.axes["experts"]
    top_k = min(case.axes["top_k"], experts)
    exponents = [code.removeprefix(POWER_LAW) for code in variant_codes(case.variant) if code.startswith(POWER_LAW)]
    if exponents:
        share = _share_hit_by_power_law(tokens, experts, top_k, float(exponents[0]))
    elif case.has("balanced"):
        share = 1.0
    else:
        share = 1 - (1 - top_k / experts) ** tokens
    return max(top_k, min(round(share * experts), tokens * top_k))


@lru_cache(4096)
def _share_hit_by_power_law(tokens: int, experts: int, top_k: int, exponent: float) -> float:
    """aiconfigurator draws each expert's load between these bounds, scales the loads to the total, and rounds them."""
    low, high = (1, 0.8 * tokens) if tokens * top_k > experts else (0.01, 2)
    power = 1 - exponent
    positions = [(index + 0.5) / _QUANTILES for index in range(_QUANTILES)]
    loads = [(low**power + position * (high**power - low**power)) ** (1 / power) for position in positions]
    scale = (tokens * top_k / experts) / (sum(loads) / _QUANTILES)
    return len([load for load in loads if load * scale >= 0.5]) / _QUANTILES
