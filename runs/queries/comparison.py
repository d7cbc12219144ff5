"""Whether runs may be compared, and if so what can be said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runs.display import facts
from runs.display.formatting import format_ratio
from runs.models import Run
from runs.policy.ranking import indistinguishable

MAX_RUNS = 8


@dataclass(frozen=True)
class Difference:
    field: str
    values: list[str]

    def __str__(self) -> str:
        return f"The {self.field} differs{': ' * bool(self.values)}{' against '.join(self.values)}."


@dataclass(frozen=True)
class _Aspect:
    field: str
    identity: Callable[[Run], str]
    words: Callable[[Run], str] | None = None


# For each part of the comparison key, the plainest way to say that it differs comes first.
_PARTS = (
    (
        _Aspect("operation", lambda run: run.operation_id, lambda run: run.operation.title),
        _Aspect(
            "revision or variant of the operation",
            lambda run: run.group.workload.revision_id,
            lambda run: (spec := run.group.workload.revision.manifest).label("variant") or spec.title,
        ),
        _Aspect("workload", lambda run: run.group.workload_id, lambda run: run.group.workload.label),
    ),
    (
        _Aspect("GPU", lambda run: run.group.environment.gpu),
        _Aspect(
            "software or settings of the machine",
            lambda run: run.group.environment_id,
            lambda run: run.environment.title,
        ),
    ),
    (
        _Aspect("harness", lambda run: run.group.protocol.manifest.spec.harness.name),
        _Aspect(
            "host or timing protocol",
            lambda run: run.group.protocol_id,
            lambda run: run.machine or run.group.protocol.manifest.title,
        ),
    ),
    (_Aspect("statistic", lambda run: run.group.statistic),),
)


def differences(runs: Sequence[Run]) -> list[Difference]:
    """What keeps these runs from being one comparison group. Empty if they are."""
    found = []
    for part in _PARTS:
        if aspect := next((aspect for aspect in part if len(set(map(aspect.identity, runs))) > 1), None):
            values = list(dict.fromkeys(map(aspect.words or aspect.identity, runs)))
            found.append(Difference(aspect.field, values if len(values) > 1 else []))
    return found


def verdict(runs: Sequence[Run]) -> str | None:
    """One sentence on the fastest two, or None across groups."""
    if len({run.group_id for run in runs}) > 1:
        return None
    ranked = sorted((run for run in runs if run.rank), key=lambda run: run.position or 0)
    if len(ranked) < 2:
        return "There is no winner: a run that failed, is held, was superseded or was retracted is not ranked."
    first, second = ranked[:2]
    names = first.implementation.title, second.implementation.title
    if first.rank == second.rank:
        return f"{names[0]} and {names[1]} share rank {first.rank}."
    ahead, behind = first.as_contender(), second.as_contender()
    sentence = f"{names[0]} is {format_ratio(behind.latency / ahead.latency)} as fast as {names[1]}."
    return f"{sentence} That is too close to call." if indistinguishable(ahead, behind) else sentence


@dataclass(frozen=True)
class Row:
    name: str
    values: list[str | None]

    @property
    def differs(self) -> bool:
        return len(set(self.values)) > 1


def _moderation(run: Run) -> str:
    standing = (run.retraction, run.dispute, run.warning, run.operation.warning)
    return " ".join(f"{event.kind.capitalize()}: {event.reason}" for event in standing if event) or "none"


def _identity(run: Run) -> facts.Facts:
    project = run.implementation.project
    return [
        ("operation", run.operation.title),
        ("project", project.name if project else "unknown"),
        ("status", run.status),
        ("evidence", run.evidence.capitalize()),
        ("caveats", ", ".join(code.replace("_", " ") for code in run.caveat_codes) or "none"),
        ("moderation", _moderation(run)),
        ("source", run.source.name),
        ("host", run.machine or "unknown"),
        ("observed", str(run.observed_at.date())),
    ]


_SECTIONS: dict[str, Callable[[Run], facts.Facts]] = {
    "Measurements": lambda run: facts.measurement_facts(run.manifest.spec),
    "Identity": _identity,
    "Workload": lambda run: facts.workload_facts(run.group.workload),
    "Protocol": lambda run: facts.protocol_facts(run.group.protocol.manifest.spec),
    "Environment": lambda run: facts.environment_facts(run.environment.spec),
}


MATERIAL_SECTIONS = ("Workload", "Protocol", "Environment")


def side_by_side(runs: Sequence[Run]) -> list[tuple[str, list[Row]]]:
    return [(title, _rows([dict(read(run)) for run in runs])) for title, read in _SECTIONS.items()]


def _rows(columns: list[dict[str, str]]) -> list[Row]:
    names = dict.fromkeys(name for column in columns for name in column)
    return [Row(name, [column.get(name) for column in columns]) for name in names]
