"""Liger's tables and NVBench's files name their metrics, and are held to what they name."""

import pytest

from sources.kit.reader import ReadError
from tests.support import liger, own_files


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (liger.row(x="Average"), "a summary of other rows"),
        (liger.row(x="Err:502"), "a missing value"),
        (liger.row("speedup"), "a ratio, not a latency"),
        (liger.row("#N/A"), "a missing value"),
        (liger.row(kernel_name="Total"), "a summary of other rows"),
        (liger.row(gpu_name="#REF!"), "a missing value"),
        (liger.row(x=8, metric_unit="TFLOPS"), "metric_unit is 'TFLOPS'"),
    ],
)
def test_a_liger_row_that_is_no_measurement_is_skipped(tmp_path, bad, reason):
    result = liger.read(liger.write_table(tmp_path / liger.MAIN, [liger.row(), bad]))
    assert len(result.entries) == 1
    assert [reason in each.reason for each in result.skipped] == [True]


@pytest.mark.parametrize("unit", ["us", "µs", "μs", "usec"])
def test_a_liger_row_is_read_in_its_own_unit(tmp_path, unit):
    (entry,) = liger.read(liger.write_table(tmp_path / liger.MAIN, [liger.row(ms=2.0, metric_unit=unit)])).entries
    assert entry.run.spec.timing.primary_ns == 2000


def test_a_liger_table_may_repeat_its_header_but_not_change_it(tmp_path):
    path = liger.write_table(tmp_path / liger.MAIN, [liger.row(), liger.row(x=8)])
    header, first, second = path.read_text().splitlines()
    path.write_text("\n".join([header, first, header.replace("_", " ").title(), second]))
    result = liger.read(path)
    assert (len(result.entries), len(result.skipped)) == (2, 0)
    swapped = header.replace("kernel_name,kernel_provider", "kernel_provider,kernel_name")
    path.write_text("\n".join([header, first, swapped, second]))
    with pytest.raises(ReadError, match="line 3: this is a second header"):
        liger.read(path)


def test_an_nvbench_time_that_is_marked_as_another_figure_or_given_twice_is_skipped(tmp_path):
    good, rate, twice = (own_files.state(size) for size in (1, 2, 3))
    good["summaries"][0]["hint"], rate["summaries"][0]["hint"] = "duration", "byte_rate"
    twice["summaries"] += own_files.state(seconds="0.5")["summaries"]
    (tmp_path / "bench.json").write_text(own_files.nvbench(good, rate, twice))
    (entry,), skipped = own_files.read("nvbench", tmp_path / "bench.json")
    assert entry.run.spec.timing.primary_ns == 1_000_000
    assert [each.reason for each in skipped] == [
        "its nv/cold/time/gpu/mean is marked as 'byte_rate', and not as duration",
        "it has two different figures for nv/cold/time/gpu/mean",
    ]
