"""Small files in the formats that people upload, and reading them without a database."""

import json
from pathlib import Path

from runs.catalog import rows
from runs.manifests.entry import Entry
from sources.kit.reader import ReadRequest
from sources.registry import READERS

ANSWERS = {
    "nvbench": {"machine": "desk", "observed": "2026-03-05"},
    "triton-csv": {"machine": "desk", "gpu": "H100 PCIe", "operation": "Add", "unit": "ms", "observed": "2026-03-05"},
    "traces": {"machine": "desk"},
}
TABLE = "N,Mine,Torch\n1024.000000,0.015520,0.094208\n2048.000000,1.234375,2.500000\n"


def request_for(name, path, settings=None, **options):
    settings = ANSWERS.get(name, {}) | (settings or {})
    return ReadRequest(location=str(path), cache_dir=Path("unused"), settings=settings, **options)


def read(name, path, settings=None, **options):
    """The entries and what was skipped. Each entry is turned into rows, as publishing would."""
    reading = READERS[name].read(request_for(name, path, settings, **options))
    results = list(reading.results)
    assert name == "manifests" or len(results) == reading.total
    entries = [result for result in results if isinstance(result, Entry)]
    for entry in entries:
        rows.operation_columns(entry.operation)
        rows.revision_columns(entry.operation)
        rows.workload_columns(entry.workload, entry.operation)
        rows.implementation_columns(entry.implementation)
        rows.environment_columns(entry.environment)
        rows.device_columns(entry.environment.spec.hardware)
        rows.run_columns(entry)
        for manifest in (entry.operation, entry.workload, entry.implementation, entry.protocol, entry.environment):
            rows.stored_text(manifest)
        rows.stored_text(entry.run)
    return entries, [result for result in results if not isinstance(result, Entry)]


def state(size=64, seconds="0.001", device=0, **more):
    figures = {"time/gpu/mean": seconds, "time/gpu/stdev/relative": "0.01", "sample_size": "100"}
    return {
        "name": f"Device={device} Elements={size}",
        "device": device,
        "axis_values": [{"name": "Elements", "type": "int64", "value": str(size)}],
        "summaries": [{"tag": f"nv/cold/{tag}", "data": [{"name": "value", "value": v}]} for tag, v in figures.items()],
        "is_skipped": False,
    } | more


def nvbench(*states, names=("copy",)):
    return json.dumps(
        {
            "meta": {"argv": ["/home/alice/bench"]},
            "devices": [{"id": number, "name": "NVIDIA H100 PCIe"} for number in (0, 1)],
            "benchmarks": [{"name": name, "states": list(states or [state()])} for name in names],
        }
    )


def trace(**evaluation):
    return {
        "definition": "double",
        "solution": "mine",
        "workload": {"uuid": "w-1", "axes": {"N": 64}, "inputs": {"x": {"type": "random"}}},
        "evaluation": {
            "status": "PASSED",
            "environment": {"hardware": "NVIDIA B200", "libs": {"torch": "2.9"}},
            "timestamp": "2026-03-12T16:36:30",
            "performance": {"latency_ms": 0.5},
        }
        | evaluation,
    }


def definition(expression="N * 2"):
    return {
        "name": "double",
        "axes": {"N": {"type": "var"}, "M": {"type": "expr", "expression": expression}},
        "inputs": {"x": {"shape": ["M"], "dtype": "float16"}},
        "outputs": {"y": {"shape": ["N"], "dtype": "float16"}},
    }
