"""The facts of several runs as one table, with a column for each run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from runs.display import facts, warnings
from runs.display.floor_arithmetic import rates_of
from runs.display.formatting import format_latency
from runs.display.roofline import share_in_words
from runs.models import Run


@dataclass(frozen=True)
class Row:
    name: str
    values: list[str | None]

    @property
    def differs(self) -> bool:
        return len(set(self.values)) > 1


def _moderation(run: Run) -> str:
    return " ".join(f"{each.label.capitalize()}: {each.reason}" for each in warnings.warnings_of(run) if each.reason)


def _identity(run: Run) -> facts.Facts:
    project = run.implementation.project
    return [
        ("operation", run.operation.title),
        ("project", project.name if project else "unknown"),
        *([("commit", run.commit or "not given"), ("branch", run.branch)] if run.project_slug else []),
        ("status", run.status),
        ("evidence", run.evidence.capitalize()),
        ("caveats", ", ".join(warnings.labels_of(run)) or "none"),
        ("moderation", _moderation(run) or "none"),
        ("source", run.source.name),
        ("host", run.machine or "unknown"),
        ("observed", str(run.observed_at.date())),
    ]


def _against_the_floor(run: Run) -> facts.Facts:
    found = [("throughput", rates)] if (rates := rates_of(run)) else []
    if roofline := run.roofline:
        found.append(("floor", f"{format_latency(roofline.floor.ns)}, {roofline.floor.bound}-bound"))
        found.append(("share of the floor", share_in_words(roofline.share, roofline.floor.fits_cache)))
    return found


_SECTIONS: dict[str, Callable[[Run], facts.Facts]] = {
    "Measurements": lambda run: facts.measurement_facts(run.manifest.spec),
    "Estimates": _against_the_floor,
    "Identity": _identity,
    "Workload": lambda run: facts.workload_facts(run.group.workload),
    "Protocol": facts.protocol_facts,
    "Environment": lambda run: facts.environment_facts(run.group),
}
MATERIAL_SECTIONS = ("Workload", "Protocol", "Environment")


def side_by_side(runs: Sequence[Run]) -> list[tuple[str, list[Row]]]:
    sections = [(title, _rows([dict(read(run)) for run in runs])) for title, read in _SECTIONS.items()]
    return [(title, rows) for title, rows in sections if rows]


def _rows(columns: list[dict[str, str]]) -> list[Row]:
    names = dict.fromkeys(name for column in columns for name in column)
    return [Row(name, [column.get(name) for column in columns]) for name in names]
