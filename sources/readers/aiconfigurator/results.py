"""From the rows that one table has for one case to its results, each under its external id."""

from collections.abc import Iterator
from typing import NamedTuple

from runs.manifests.entry import Skipped
from sources.readers.aiconfigurator.kinds import Case
from sources.readers.aiconfigurator.layout import TableFile
from sources.readers.aiconfigurator.names import SECOND_CHOICES
from sources.readers.aiconfigurator.work import UNFINALIZED_KERNEL


class Row(NamedTuple):
    """In a row with a fault, any value can be None."""

    case: Case
    # Its place in the file, from 1.
    row: int
    kernel: str
    version: str
    device: str
    latency: float
    power: float | None
    fault: str | None


class Result(NamedTuple):
    """What one table says of one kernel in one case. It has several latencies where the table repeats itself."""

    external_id: str
    case: Case
    kernel: str
    version: str
    device: str
    milliseconds: list[float]
    watts: list[float]


def results_of(file: TableFile, case: Case, rows: list[Row]) -> Iterator[Result | Skipped]:
    case_id = f"{file.series}/{file.kind.case_id(case)}"
    # Faulty rows count too, so that a fault in one kernel's row never renames another kernel's run.
    usual = _usual_kernel({row.kernel for row in rows if _names_a_kernel(row)})

    def external_id(kernel: str) -> str:
        return case_id if kernel == usual else f"{case_id}/{kernel}"

    alike: dict[tuple[str, str, str], list[Row]] = {}
    for row in rows:
        if row.fault:
            is_unnamed = None in case or not _names_a_kernel(row)
            yield Skipped(f"{file.name}, row {row.row}", row.fault, external_id(row.kernel), is_unnamed)
        else:
            alike.setdefault((row.kernel, row.version, row.device), []).append(row)
    for (kernel, version, device), repeats in sorted(alike.items()):
        milliseconds = [row.latency for row in repeats]
        watts = [row.power for row in repeats if row.power and 0 < row.power < 10**6]
        yield Result(external_id(kernel), case, kernel, version, device, milliseconds, watts)


def _names_a_kernel(row: Row) -> bool:
    return bool(row.kernel and row.kernel.strip())


def _usual_kernel(kernels: set[str]) -> str | None:
    """The one that carries on the case's history under any name. FROZEN, since it decides external ids."""
    return min(kernels - {UNFINALIZED_KERNEL}, key=lambda kernel: (SECOND_CHOICES.get(kernel, 0), kernel), default=None)
