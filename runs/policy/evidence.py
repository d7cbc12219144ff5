"""How far a figure has been checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import combinations

from runs.manifests.environment import EnvironmentBody

MEANINGS = {
    "reported": "A source or a person published the number. This site has not confirmed it.",
    "reproducible": "This site also holds the code, the raw timings and the software versions that a repeat needs.",
    "verified": "A machine that this site trusts measured it again on the same GPU model, and confirmed it.",
    "replicated": "Two such machines, each with a GPU of its own, confirmed it.",
}
FRESH_FOR = timedelta(days=180)


@dataclass(frozen=True)
class Confirmation:
    runner_key: str
    device: str


def is_complete(environment: EnvironmentBody) -> bool:
    return bool(environment.software.framework and (environment.software.driver or environment.hardware.is_cpu))


def evidence_level(
    *,
    has_source: bool,
    has_samples: bool,
    environment_complete: bool,
    confirmations: Iterable[Confirmation] = (),
) -> str:
    distinct = set(confirmations)
    if any(a.runner_key != b.runner_key and a.device != b.device for a, b in combinations(distinct, 2)):
        return "replicated"
    if distinct:
        return "verified"
    return "reproducible" if has_source and has_samples and environment_complete else "reported"


def next_step(
    level: str, *, has_source: bool, has_samples: bool, environment_complete: bool, can_be_rerun: bool
) -> str:
    """What is missing for the next level, in a sentence."""
    if level == "reported":
        missing = []
        if not has_source:
            missing.append("the source code")
        if not has_samples:
            missing.append("the raw samples")
        if not environment_complete:
            missing.append("the driver and framework versions")
        listed = f"{', '.join(missing[:-1])} and {missing[-1]}" if len(missing) > 1 else "".join(missing)
        rerun = " A rerun that confirms it would make it Verified." if can_be_rerun else ""
        return f"To count as Reproducible it needs {listed}.{rerun}"
    if not can_be_rerun:
        return ""
    return {
        "reproducible": "To count as Verified it needs a rerun that confirms it, on a machine that this site trusts.",
        "verified": "To count as Replicated it needs a second confirmation, from another machine and GPU.",
    }.get(level, "")


def is_stale(last_observed: datetime, now: datetime) -> bool:
    return now - last_observed > FRESH_FOR
