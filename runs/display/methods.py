"""The ways in which the comparison groups on one page were timed, and how those differ."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from runs.display import facts, warnings
from runs.models import Run

# Its name only repeats what the notes explain.
_UNSPOKEN = "comparabilityFamily"
_MOST_DIFFERENCES = 5


@dataclass(frozen=True)
class Method:
    letter: str
    # Any run that was timed this way.
    sample: Run
    notes: str
    # From the first method, such as "timer: cupti, not cuda_events".
    differences: list[str]
    # What all of its runs on the page have.
    caveats: list[warnings.RunWarning]


def method_key(run: Run) -> tuple[str, ...]:
    group = run.group
    return group.protocol_id, group.environment_id, group.metric_code, group.statistic


def methods_of(rankings: Iterable[Sequence[Run]], most: int) -> dict[tuple[str, ...], Method]:
    """By `method_key`, the one with the most runs first. Load the runs with their protocols and environments."""
    runs: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for ranking in rankings:
        runs[method_key(ranking[0])] += ranking
    keys = sorted(runs, key=lambda key: -len(runs[key]))[:most]
    return {
        key: Method(
            letter=letter,
            sample=runs[key][0],
            notes=facts.method_of(runs[key][0].group),
            differences=_differences(runs[key][0], runs[keys[0]][0]),
            caveats=warnings.shared_caveats(runs[key]),
        )
        for letter, key in zip(ascii_uppercase, keys, strict=False)
    }


def _differences(run: Run, first: Run) -> list[str]:
    own, other = _facts(run), _facts(first)
    names = [name for name in own | other if name != _UNSPOKEN and own.get(name) != other.get(name)]
    words = [f"{name}: {own.get(name, 'unstated')}, not {other.get(name, 'unstated')}" for name in names]
    return words[:_MOST_DIFFERENCES] + (["and more"] if len(words) > _MOST_DIFFERENCES else [])


def _facts(run: Run) -> dict[str, str]:
    return dict(facts.protocol_facts(run) + facts.environment_facts(run.group.environment.manifest.spec))
