import csv
import json
from collections import Counter
from dataclasses import replace
from datetime import datetime
from functools import cache

import pytest
from django.db.models import Sum

from runs.catalog.verify import find_differences
from runs.models import ComparisonGroup, Operation, Run
from sources.readers.liger.table import COLUMNS
from tests.sources.kernelbench.checks import schema_errors
from tests.support.commands import counts, imported
from tests.support.liger import MAIN, liger_checkout, read, table_text
from tests.support.needs import shared

OF_2024, OF_2025 = "history/2024-09-03_all_benchmark_data.csv", "history/2025-02-20_all_benchmark_data.csv"
CUTEDSL = "all_benchmark_data_cutedsl.csv"


def table(name):
    return shared(f"data/liger/{name}")


def facts(name):
    return next(item for item in json.loads(table("MANIFEST.json").read_text()) if item["file"] == name)


@cache
def reading(name):
    return read(table(name))


@pytest.mark.parametrize("name", [MAIN, CUTEDSL, OF_2024, OF_2025])
def test_every_row_is_a_run_a_memory_figure_or_skipped(name):
    results, expected = reading(name), facts(name)["counts"]
    with_memory = [e for e in results.entries if any(m.metric == "peak_memory" for m in e.run.spec.measurements)]
    assert len(results.digests) == len({entry.run.external_id for entry in results.entries}) == expected["latency_rows"]
    assert len(with_memory) + len(results.skipped) == expected["memory_rows"]
    gpus = Counter(entry.environment.spec.hardware.name for entry in results.entries)
    assert sorted(gpus.values()) == sorted(expected["gpus"].values())
    assert all(entry.environment.spec.hardware.architecture != "unknown" for entry in results.entries)
    assert all(entry.operation.spec.family != "other" for entry in results.entries)
    # The check wants a project, which not every provider has.
    assert schema_errors([replace(entry, project=results.entries[0].project) for entry in results.entries[::40]]) == []


def test_the_main_table_gives_1649_runs_in_735_groups(db):
    report, expected = imported("liger", table(MAIN)), facts(MAIN)["counts"]
    assert counts(report) == (expected["latency_rows"], 0, 0, 8)
    assert all("memory row with no latency row" in skipped["reason"] for skipped in report["skipped"])
    assert (ComparisonGroup.objects.count(), Operation.objects.count()) == (735, expected["kernels"])
    total_ns = Run.objects.aggregate(total=Sum("latency_ns"))["total"]
    assert total_ns / 1e6 == pytest.approx(expected["latency_sum_ms"], abs=1e-3)
    places = set(Run.objects.values_list("group_id", "implementation_id"))
    assert Counter(Counter(group for group, _ in places).values()) == {2: 604, 3: 83, 4: 48}


@pytest.mark.any_database
def test_three_revisions_in_turn_supersede_what_changed_and_lose_nothing(db):
    assert counts(imported("liger", table(OF_2024))) == (272, 0, 0, 8)
    assert counts(imported("liger", table(OF_2025))) == (266, 256, 16, 8)
    assert counts(imported("liger", table(MAIN))) == (1233, 416, 0, 8)
    assert counts(imported("liger", table(OF_2024))) == (0, 272, 0, 8)
    old, middle, new = (reading(name).digests for name in (OF_2024, OF_2025, MAIN))
    assert set(Run.objects.values_list("digest", flat=True)) == old | middle | new
    assert set(Run.objects.listed().values_list("digest", flat=True)) == middle | new
    assert list(find_differences()) == []


@pytest.mark.parametrize(
    ("name", "delimiter", "mark", "dates", "encoding"),
    [
        (OF_2025, ";", ",", "%d.%m.%Y %H:%M:%S", "utf-8-sig"),
        (OF_2025, "\t", ".", "%m/%d/%Y %I:%M:%S %p", "utf-16"),
        (CUTEDSL, ",", ",", "%d %b %Y %H:%M:%S", "utf-8"),
    ],
)
def test_a_trip_through_a_spreadsheet_changes_no_digest(tmp_path, name, delimiter, mark, dates, encoding):
    rows = list(csv.DictReader(table(name).read_text().splitlines()))
    for row in rows:
        row["timestamp"] = datetime.fromisoformat(row["timestamp"]).strftime(dates)
        for column in ("y_value_50", "y_value_20", "y_value_80"):
            row[column] = f"{float(row[column]):.15g}".replace(".", mark)
    text = table_text([{}, *reversed(rows), {}], sorted(COLUMNS), delimiter=delimiter)
    (tmp_path / "saved.csv").write_bytes(f"Liger results\r\n\r\n{text}".encode(encoding))
    assert read(tmp_path / "saved.csv").digests == reading(name).digests


def test_a_real_clone_gives_the_same_digests_and_the_sibling_tables():
    clone = liger_checkout()
    assert read(clone, ref=facts(OF_2024)["commit"]).digests == reading(OF_2024).digests
    results = read(clone, ref=facts(MAIN)["commit"][:10])
    assert (len(results.digests), len(results.skipped), results.revision) == (2669, 8, facts(MAIN)["commit"])
    assert results.digests > reading(MAIN).digests | reading(CUTEDSL).digests
