"""Writing the flat table, asking it the questions of its guide, and what the API says of the same runs."""

import io
import re
from contextlib import chdir
from datetime import datetime

import duckdb
import pyarrow.parquet as pq

from runs.catalog.flat_table import write_flat_table
from tests.support.needs import PROJECT

GUIDE = (PROJECT / "docs/users/flat-table.md").read_text()
COMPILING, MEMORY, LIMIT = re.findall(r"```sql\n(.*?)```", GUIDE, re.DOTALL)


def rows_in(content):
    # `read_table` would load pyarrow's whole query engine.
    return pq.ParquetFile(io.BytesIO(content)).read().to_pylist()


def written_rows(**options):
    file = io.BytesIO()
    write_flat_table(file, **options)
    return rows_in(file.getvalue())


def answer(question, folder):
    """The folder holds runs.parquet."""
    with chdir(folder), duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        return database.sql(question).fetchall()


def as_in_the_guide(rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in rows)


def told_by_the_api(client, run_id):
    """Under the names of the table's columns."""
    told = client.get(f"/api/v1/runs/{run_id}").json()
    run, cohort, implementation = told["run"], told["cohort"], told["implementation"]
    primary, case, roofline = (told[part] or {} for part in ("primary", "primitive", "roofline"))
    # The shared description of the API allows no null here.
    project = {} if told["project"]["slug"] == "unknown" else told["project"]
    source, interval = told["provenance"]["source"], primary.get("uncertainty") or {}
    return {
        "run_id": run["id"],
        "operation": told["operation"]["name"],
        "operation_slug": told["operation"]["slug"],
        "workload": told["workload"]["label"] or None,
        "workload_digest": told["workload"]["digest"],
        "workload_axes": sorted(told["workload"]["axes"].items()),
        "primitive": case.get("slug"),
        "variant": case.get("variant"),
        **({"dtype": case["dtype"] or None, "pass": case["pass"]} if case else {}),
        **{f"axis_{axis}": size for axis, size in case.get("axes", {}).items()},
        "machine": told["provenance"]["machine"],
        "implementation": implementation["name"],
        "implementation_slug": implementation["slug"],
        "version": implementation["revision"],
        "written_by_model": implementation["writtenByModel"],
        "project": project.get("name"),
        "project_slug": project.get("slug"),
        "commit": (told["origin"] or {}).get("commit"),
        "status": run["status"],
        "figure": primary.get("value"),
        "unit": primary.get("unit"),
        "metric": primary.get("metric"),
        "statistic": primary.get("statistic"),
        "higher_is_better": primary.get("higherIsBetter"),
        "latency_low_ns": interval.get("low"),
        "latency_high_ns": interval.get("high"),
        "sample_count": primary.get("sampleCount"),
        "peak_memory_bytes": told["peakMemoryBytes"],
        "flops": roofline.get("flops"),
        "bytes_moved": roofline.get("bytes"),
        "floor_ns": roofline.get("floorNs"),
        "floor_share": roofline.get("fraction"),
        "bound": roofline.get("bound"),
        "fits_cache": roofline.get("fitsCache"),
        "comparison_key": cohort["comparisonKey"],
        "rank": cohort["rank"],
        "ranked_runs": cohort["rankedRuns"],
        "may_lead": cohort["mayLead"],
        "is_leader": cohort["headRunId"] == run["id"],
        "evidence": told["evidence"],
        "caveats": [caveat["code"] for caveat in told["caveats"]],
        "notices": [notice["code"] for notice in told["notices"]],
        "observed_at": datetime.fromisoformat(run["observedAt"]),
        "source_url": source["url"],
        "external_id": source["externalId"],
        "submitted_by": told["submittedBy"],
        "licence": source["license"],
        "digest": run["digest"],
        "permalink": run["url"],
    }


def differences_from_the_api(client, row):
    told = told_by_the_api(client, row["run_id"])
    row = row | {"workload_axes": sorted(row["workload_axes"])}
    return {name: (row[name], value) for name, value in told.items() if row[name] != value}
