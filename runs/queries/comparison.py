"""Whether runs may be compared, and if so what can be said."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runs.display.commits import format_change, short_commit
from runs.display.figures import metric_with_unit
from runs.display.formatting import format_ratio
from runs.manifests.operation import OperationSpec
from runs.models import Run
from runs.policy.ranking import indistinguishable

MAX_RUNS = 8


@dataclass(frozen=True)
class Difference:
    field: str
    values: list[str]

    def __str__(self) -> str:
        if not self.values:
            return f"The {self.field} differs."
        return f"The {self.field} differs: {' against '.join(self.values)}."


@dataclass(frozen=True)
class _Aspect:
    field: str
    identity: Callable[[Run], str]
    # How to show it, where the identity is a digest.
    describe: Callable[[Run], str] | None = None


def _variant(run: Run) -> str:
    operation: OperationSpec = run.group.workload.revision.manifest
    return operation.label("variant") or operation.title


# For each part of the comparison key, the plainest way to say that it differs comes first.
_PARTS = (
    (
        _Aspect("operation", lambda run: run.operation_id, lambda run: run.operation.title),
        _Aspect("revision or variant of the operation", lambda run: run.group.workload.revision.digest, _variant),
        _Aspect("workload", lambda run: run.group.workload.digest, lambda run: run.group.workload.label),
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
    (_Aspect("metric", lambda run: run.metric_code, lambda run: metric_with_unit(run.metric)),),
    (_Aspect("statistic", lambda run: run.group.statistic),),
)


def differences(runs: Sequence[Run]) -> list[Difference]:
    """What keeps these runs from being one comparison group. Empty if they are."""
    found = []
    for part in _PARTS:
        for aspect in part:
            if len({aspect.identity(run) for run in runs}) > 1:
                values = list(dict.fromkeys(map(aspect.describe or aspect.identity, runs)))
                found.append(Difference(aspect.field, values if len(values) > 1 else []))
                break
    return found


def verdict(runs: Sequence[Run]) -> str | None:
    """One sentence on the fastest two, or None across groups."""
    if len({run.group_id for run in runs}) > 1:
        return None
    if between_commits := _between_commits(runs):
        return between_commits
    ranked = sorted((run for run in runs if run.may_lead), key=lambda run: run.position or 0)
    if len(ranked) < 2:
        return "There is no winner: fewer than two of these runs can be ranked first. Their warnings say why."
    first, second = ranked[:2]
    winner, runner_up = first.implementation.title, second.implementation.title
    if first.rank == second.rank:
        return f"{winner} and {runner_up} share rank {first.rank}."
    faster, slower = first.as_contender(), second.as_contender()
    sentence = f"{winner} is {format_ratio(slower.time / faster.time)} as fast as {runner_up}."
    return f"{sentence} That is too close to call." if indistinguishable(faster, slower) else sentence


def _between_commits(runs: Sequence[Run]) -> str | None:
    """For two runs of one case of a project. At most one of them is ranked, and neither is the worse for that."""
    if len(runs) != 2 or not all(run.history_key == runs[0].history_key and run.commit for run in runs):
        return None
    first, second = runs
    if not all(run.figure and set(run.reasons_unranked) <= {"SUPERSEDED", "OFF_MAIN_BRANCH"} for run in runs):
        return None
    change = second.as_contender().time / first.as_contender().time - 1
    words = format_change(change, f"that of {short_commit(first.commit)}")
    return f"The run of commit {short_commit(second.commit)} is {words}. Two runs cannot tell a change from noise."
