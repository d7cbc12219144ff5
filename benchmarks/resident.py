"""The memory that processes hold, as Linux reports it, in megabytes."""

from contextlib import suppress
from pathlib import Path


def sizes_under(pid: int) -> list[float]:
    """Of a process and all its descendants, now. A page that they share counts in each."""
    sizes = []
    # Any of them may end meanwhile.
    with suppress(OSError, IndexError):
        sizes.append(current_size(pid))
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                sizes += sizes_under(int(child))
    return sizes


def current_size(pid: int) -> float:
    return _megabytes(pid, "VmRSS")


def peak_size(pid: int) -> float:
    return _megabytes(pid, "VmHWM")


def _megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6
