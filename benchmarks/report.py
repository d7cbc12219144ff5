"""The figures as Markdown tables."""

from collections.abc import Callable, Sequence

from benchmarks.loads import FLOOR
from benchmarks.site import Cost
from benchmarks.stages import LARGE_GROUP, Stage

_GROWTH_ALLOWED = 1.5


def report(stages: Sequence[Stage]) -> str:
    def row(name: str, cell: Callable[[Stage], str]) -> list[str]:
        return [name, *map(cell, stages)]

    def load(name: str) -> list[str]:
        figures = (stage.loads[name] for stage in stages)
        return [name, *(f"{f.floors:.1f}× · {f.milliseconds:.2f} ms ({f.cpu_milliseconds:.2f})" for f in figures)]

    def growth(route: str) -> list[str]:
        times = [stage.routes[route] for stage in stages]
        # The machine's own speed drifts between sizes, and the floor shows by how much.
        ratio = times[-1] / times[0] * stages[0].loads[FLOOR].milliseconds / stages[-1].loads[FLOOR].milliseconds
        verdict = " MISSED" if ratio > _GROWTH_ALLOWED else ""
        return [f"`{route}`", *(f"{each:.1f}" for each in times), f"{ratio:.2f}{verdict}"]

    sizes = [f"{stage.size:,} runs" for stage in stages]
    costs = [
        *map(load, stages[0].loads),
        row("Publishing with ranks", lambda stage: f"{stage.runs_a_second:,.0f} a second"),
        row("Peak memory of the web process", lambda stage: f"{stage.web_megabytes:.0f} MB"),
        row("Export, for each run", lambda stage: _per_run(stage.export, stage)),
        row("Import, for each run", lambda stage: _per_run(stage.restore, stage)),
    ]
    first = _table(["Invented catalog: × floor · time (CPU of the web process)", *sizes], costs)
    return f"{first}\n\n{_table(['p95 in ms', *sizes, 'Growth, in floors'], list(map(growth, stages[0].routes)))}"


def _per_run(cost: Cost | None, stage: Stage) -> str:
    if cost is None:
        return "not run"
    return f"{1000 * cost.seconds / (stage.size + LARGE_GROUP):.2f} ms, {cost.peak_megabytes:.0f} MB"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
