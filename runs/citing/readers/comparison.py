"""Runs side by side. The subject is their ids or digests, with spaces between."""

from collections.abc import Sequence
from dataclasses import replace

from runs.citing.run_rows import RUN_COLUMNS, credits_of, grave_warnings, row_of, weak_problem_warnings
from runs.citing.tables import Row, Table
from runs.models import Run
from runs.pages.compare import compare_url
from runs.queries import comparison
from runs.queries.lookup import find_runs
from runs.queries.side_by_side import side_by_side

KIND = "comparison"
# Rows have these already, and there a change in them is noticed.
_IN_ROWS = ("evidence", "caveats", "moderation", "share of the floor")


def read(subject: str) -> Table | None:
    references = subject.split()
    if len(references) > comparison.MAX_RUNS:
        return None
    found = find_runs(references, Run.objects.with_manifests())
    runs = list(dict.fromkeys(run for run in found.values() if run))
    if None in found.values() or len(runs) < 2:
        return None
    fields = [
        replace(field, name=f"{section.lower()}: {field.name}")
        for section, fields in side_by_side(runs)
        for field in fields
        if field.name not in _IN_ROWS
    ]
    differing = [field for field in fields if field.differs]
    return Table(
        kind=KIND,
        subject=" ".join(str(run.id) for run in runs),
        title=_title(runs),
        address=compare_url(*(run.id for run in runs)),
        row_label="Implementation",
        columns=RUN_COLUMNS,
        rows=[
            replace(row, details=[(field.name, field.values[place] or "") for field in differing])
            for place, row in enumerate(rows_of(runs))
        ],
        summary=comparison.verdict(runs) or "These runs are not comparable, so there is no winner.",
        conditions=[(field.name, field.values[0] or "") for field in fields if not field.differs],
        warnings=[
            *map(str, comparison.differences(runs)),
            *grave_warnings(runs),
            *weak_problem_warnings(run.group for run in runs),
        ],
        sources=credits_of(runs),
    )


def rows_of(runs: Sequence[Run]) -> list[Row]:
    """Ranks from different groups would read as one order, so they are left out."""
    is_one_group = len({run.group_id for run in runs}) == 1
    return [row_of(run, run.rank if is_one_group else None) for run in runs]


def _title(runs: Sequence[Run]) -> str:
    operations = list(dict.fromkeys(run.operation.title for run in runs))
    of_what = operations[0] if len(operations) == 1 else f"{len(operations)} operations"
    gpus = list(dict.fromkeys(run.group.environment.gpu for run in runs))
    on_what = gpus[0] if len(gpus) == 1 else f"{len(gpus)} GPUs"
    return f"Comparison of {len(runs)} runs of {of_what} on {on_what}"
