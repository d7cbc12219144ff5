"""The figures as Markdown tables."""

from collections.abc import Callable, Sequence

from benchmarks.loads import Timing
from benchmarks.site import Cost
from benchmarks.stages import Stage


def report(stages: Sequence[Stage]) -> str:
    def row(name: str, cell: Callable[[Stage], str]) -> list[str]:
        return [name, *map(cell, stages)]

    sizes = [f"{stage.growth.name}, {stage.runs:,} runs" for stage in stages]
    loads = [[kind, *(_time(stage.loads[kind]) for stage in stages)] for kind in stages[0].loads]
    slowest_first = sorted(stages[-1].routes, key=lambda route: -stages[-1].routes[route].floors)
    routes = [[f"`{route}`", *(_time(stage.routes[route]) for stage in stages)] for route in slowest_first]
    others = [
        row("Importing, in runs a second", lambda stage: f"{stage.growth.runs_a_second:,.0f}"),
        row("Peak memory of an import", lambda stage: _megabytes(stage.growth.peak_megabytes)),
        row("Database size for each run", lambda stage: f"{stage.bytes_a_run / 1000:.2f} kB"),
        row("Memory of serve", lambda stage: f"{stage.memory.megabytes:.0f} MB in {stage.memory.processes} processes"),
        row("Its background work after the import", lambda stage: f"{stage.memory.background_seconds:.0f} s"),
        row("Its peak meanwhile", lambda stage: _megabytes(stage.memory.background_peak_megabytes)),
        row("Exporting", lambda stage: _rate(stage.export, stage)),
        row("Importing that export", lambda stage: _rate(stage.restore, stage)),
    ]
    tables = {"Mean time": loads, "Size and memory": others, "95th percentile": routes}
    return "\n\n".join(_table([title, *sizes], rows) for title, rows in tables.items())


def _time(timing: Timing) -> str:
    return f"{timing.milliseconds:.2f} ms, {timing.floors:.1f} × floor"


def _megabytes(amount: float | None) -> str:
    return "not measured" if amount is None else f"{amount:.0f} MB"


def _rate(cost: Cost | None, stage: Stage) -> str:
    if cost is None:
        return "not measured"
    return f"{stage.runs / cost.seconds:,.0f} runs a second, in {cost.peak_megabytes:.0f} MB"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
