"""Stand-ins for Liger-Kernel: tables of made-up rows, and a git repository that holds them."""

import csv
import io
import os
from pathlib import Path

from runs.manifests.entry import Entry, Skipped
from sources.kit.reader import ReadRequest
from sources.readers.liger import READER
from sources.readers.liger.table import COLUMNS
from tests.support.kernelbench import FakeUpstream
from tests.support.needs import clone

MAIN = "all_benchmark_data.csv"
FIRST_TIMED, RETIMED = "2025-01-15 10:20:30", "2025-02-16 11:21:31"


def row(provider="liger", ms=2.0, x=1024, at=FIRST_TIMED, **columns):
    """A latency row. Any column can be given by its name. A changed figure wants a later `at`, as upstream's has."""
    return {
        "kernel_name": "made_up_norm",
        "kernel_provider": provider,
        "kernel_operation_mode": "forward",
        "metric_name": "speed",
        "metric_unit": "ms",
        "x_name": "H",
        "x_label": "hidden size",
        "x_value": x,
        "y_value_50": ms,
        "y_value_20": round(ms * 0.99, 9),
        "y_value_80": round(ms * 1.02, 9),
        "extra_benchmark_config_str": '{"M": 16, "dtype": "torch.bfloat16", "eps": 1e-06}',
        "gpu_name": "NVIDIA H100 80GB HBM3",
        "timestamp": at,
        "liger_version": "0.0.1",
        **columns,
    }


def memory_row(provider="liger", mb=64.0, **columns):
    figures = dict.fromkeys(("y_value_50", "y_value_20", "y_value_80"), mb)
    return row(provider, **{"metric_name": "memory", "metric_unit": "MB", **figures, **columns})


def sample_rows(sizes=(1024, 2048, 4096)):
    """Two runs in one group for each size: `liger`, and `torch` at twice its latency."""
    return [row(name, size / 1024 * factor, size) for size in sizes for name, factor in (("liger", 1), ("torch", 2))]


def table_text(rows, columns=COLUMNS, **dialect):
    output = io.StringIO()
    writer = csv.DictWriter(output, columns, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(table_text(rows).encode())
    return path


class FakeLiger:
    """A git repository in Liger's layout. Its first commit holds `rows`, by default the six `sample_rows()`."""

    def __init__(self, path, rows=None):
        self._repository = FakeUpstream(path)
        self.path, self.url, self.git = self._repository.path, self._repository.url, self._repository.git
        # As GitHub does.
        self.git("config", "uploadpack.allowFilter", "true")
        self.commit(sample_rows() if rows is None else rows)

    def write(self, rows, file=MAIN):
        return write_table(self.path / "benchmark/data" / file, rows)

    def commit(self, rows=None, file=MAIN):
        """Replace a table's rows, if any are given, commit everything and return the commit's id."""
        if rows is not None:
            self.write(rows, file)
        self.head = self._repository.commit()
        return self.head


def liger_checkout():
    return clone("LIGER_CHECKOUT")


class Results:
    def __init__(self, reading):
        results = list(reading.results)
        self.total, self.revision = reading.total, reading.revision
        self.entries = [result for result in results if isinstance(result, Entry)]
        self.skipped = [result for result in results if isinstance(result, Skipped)]
        self.digests = {entry.run.digest for entry in self.entries}
        assert len(results) == self.total


def read(location, *, ref=None, cache_dir=Path(os.devnull), **settings):
    return Results(READER.read(ReadRequest(location=str(location), cache_dir=cache_dir, ref=ref, settings=settings)))
