"""The columns that tables of runs share. Load the runs `for_lists`."""

from kernelindex.lib.web.tables import COUNT, Column, Format, address_column
from runs.display import warnings
from runs.display.commits import short_commit
from runs.display.dates import day_of
from runs.display.figures import figure_of
from runs.display.formatting import format_ratio
from runs.display.roofline import format_memory, format_share, share_remark
from runs.manifests.fields import format_instant
from runs.models import Run

RATIO = Format(on_page=format_ratio, in_file=lambda ratio: round(ratio, 4))
_SHARE = Format(format_share, in_file=lambda share: float(f"{share:.4g}"), sorts_largest_first=True)
_FIGURE = Format(on_page=lambda run: figure_of(run) or "–", in_file=lambda run: run.latency_ns)


def date_format(field: str) -> Format:
    """For a column whose value is the run."""
    return Format(
        on_page=lambda run: day_of(run, getattr(run, field)),
        in_file=lambda run: format_instant(getattr(run, field)),
        sorts_largest_first=True,
    )


def _warning_codes(run: Run) -> str:
    return " ".join(warning.code for warning in warnings.warnings_of(run))


def peak_memory(run: Run) -> str:
    return f"{format_memory(run.peak_memory_bytes)} peak" if run.peak_memory_bytes else ""


def _remarks(run: Run) -> str:
    return " · ".join(filter(None, [peak_memory(run), run.commit and f"commit {short_commit(run.commit)}"]))


def _share_remark(run: Run) -> str:
    return "" if run.floor_share is None else share_remark(run.floor_share, run.fits_cache)


OPERATION = Column("operation", "Operation", "operation.title", link=Run.get_absolute_url)
IMPLEMENTATION = Column("implementation", "Implementation", "implementation.title", is_wide=True)
WORKLOAD = Column("workload", "Workload", "group.workload.label", is_detail=True)
GPU = Column("gpu", "GPU", "where", is_wide=True)
# In a file this holds latencies alone, so that nobody sorts a rate among them. `figure` there holds every kind.
RESULT = Column("latency_ns", "Result", lambda run: run, _FIGURE, tags=warnings.warnings_of, note=_remarks)
SHARE = Column(
    "floor_share",
    "Share of floor",
    "floor_share",
    _SHARE,
    sort="floor_share",
    may_be_unknown=True,
    note=_share_remark,
    is_last_in_files=True,
)
RANK = Column("rank", "Rank", "rank", COUNT, is_wide=True)
SPEED_UP = Column("speed_up", "Speed-up", "speed_up", RATIO)
# An id begins with the time of observation.
OBSERVED = Column("observed", "Observed", lambda run: run, date_format("observed_at"), sort="pk", is_wide=True)
IN_FILES = [
    Column("statistic", "", "group.statistic", printed_as="Statistic"),
    Column("status", "", "status"),
    Column("evidence", "", "evidence", printed_as="Evidence"),
    Column("caveats", "", _warning_codes),
    Column("source", "", "source_id"),
    Column("comparison_key", "", "group_id"),
    Column("digest", "", "digest"),
    address_column(Run.get_absolute_url),
    Column("warnings", "", warnings.warnings_in_words),
    Column("metric", "", "metric.name"),
    Column("figure", "", lambda run: run.latency_ns or run.figure),
    Column("unit", "", "metric.unit"),
    Column("licence", "", "source.licence", prefetch="source"),
    Column("credit", "", "source.credit", prefetch="source"),
    Column("fits_cache", "", lambda run: None if run.floor_share is None else run.fits_cache, is_last_in_files=True),
    Column("peak_memory_bytes", "", "peak_memory_bytes", is_last_in_files=True),
    Column("commit", "", lambda run: run.commit or None, is_last_in_files=True),
    Column("branch", "", lambda run: run.branch or None, is_last_in_files=True),
]
