"""Who leads a primitive's shapes, in a sentence."""

from collections.abc import Sequence

from runs.display.formatting import format_ratio
from runs.policy.ranking import DRIFT_PERCENT
from runs.search.finding.tallied_leaders import TalliedLeader

_MOST_NAMED = 3


def verdict(leaders: Sequence[TalliedLeader]) -> str:
    """`leaders` are those of two or more shapes, in order."""
    first = leaders[0]
    shapes, contested = sum(each.shapes for each in leaders), sum(each.contested for each in leaders)
    if first.lead is None:
        if len(leaders) == 1:
            return f"{first.maker} has no rival: it is the only maker measured in these {shapes:,} shapes."
        return f"Nobody has a rival: each of these {shapes:,} shapes was measured for one maker only."
    kind = "shape" if contested == shapes else "contested shape"
    level = [each.maker for each in leaders if each.contested == first.contested]
    if len(level) > 1:
        return f"{_listed(level)} are each the fastest in {first.contested:,} of {contested:,} {kind}s."
    if contested == 1:
        where = f"the one {kind}"
    elif first.contested == contested:
        where = f"all {contested:,} {kind}s"
    else:
        where = f"{first.contested:,} of {contested:,} {kind}s"
    rival = first.rivals[0] if len(first.rivals) == 1 else "the runner-up"
    there = "In those it is on average" if first.contested > 1 else "There it is"
    doubt = ", which is too close to call" if first.lead < 1 + DRIFT_PERCENT / 100 else ""
    return f"{first.maker} is the fastest in {where}. {there} {format_ratio(first.lead)} as fast as {rival}{doubt}."


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{len(names):,} makers"
    return f"{', '.join(names[:-1])} and {names[-1]}"
