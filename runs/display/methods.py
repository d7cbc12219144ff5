"""The ways in which the comparison groups on one page were timed, and how those differ."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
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


def methods_of(
    rankings: Iterable[Sequence[Run]], most: int, complete: Callable[[list[Run]], None] | None = None
) -> dict[tuple[str, ...], Method]:
    """By `method_key`, the one with the most runs first.

    Load the runs with their sources, protocols and environments, or let `complete` do so for one run of each method.
    """
    runs: dict[tuple[str, ...], list[Run]] = defaultdict(list)
    for ranking in rankings:
        runs[method_key(ranking[0])] += ranking
    keys = sorted(runs, key=lambda key: -len(runs[key]))[:most]
    samples = [runs[key][0] for key in keys]
    if complete:
        complete(samples)
    facts_of_each = [_facts(sample) for sample in samples] if len(samples) > 1 else [{}]
    return {
        key: Method(
            letter=letter,
            sample=sample,
            notes=facts.method_of(sample.group),
            differences=_differences(own_facts, facts_of_each[0]),
            caveats=warnings.shared_caveats(runs[key]),
        )
        for letter, key, sample, own_facts in zip(ascii_uppercase, keys, samples, facts_of_each, strict=False)
    }


def _differences(own: dict[str, str], other: dict[str, str]) -> list[str]:
    names = [name for name in own | other if name != _UNSPOKEN and own.get(name) != other.get(name)]
    words = [f"{name}: {own.get(name, 'unstated')}, not {other.get(name, 'unstated')}" for name in names]
    return words[:_MOST_DIFFERENCES] + (["and more"] if len(words) > _MOST_DIFFERENCES else [])


def _facts(run: Run) -> dict[str, str]:
    return dict(facts.protocol_facts(run) + facts.environment_facts(run.group))
