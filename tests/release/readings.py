"""What each reader makes of each sample, in a few hashes.

To see what lies behind a hash, run this in both checkouts and compare the output:

    python -m tests.release.readings READER PATH [KEY=VALUE ...]
"""

import hashlib
import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

from runs.manifests.entry import Entry
from sources.readers.base import ReadError, ReadRequest
from sources.registry import READERS

NOW = datetime(2026, 10, 1, tzinfo=UTC)
_MANIFESTS = ("run", "operation", "workload", "implementation", "protocol", "environment", "project")

_DESK = {"machine": "desk"}
_EVALUATION = _DESK | {"level": "1", "dtype": "fp32"}
_TIMING = _DESK | {"dtype": "fp32"}
_TABLE = _DESK | {"gpu": "H100 PCIe", "operation": "RMSNorm forward", "unit": "ms"}

# A reader, a pattern in the reference data, and the settings with which each match is read.
SHARED_SAMPLES = [
    ("flashinfer", "flashinfer", {}),
    ("kernelbench", "kernelbench", {"dtype": "fp32", "observed": "2026-03-05"}),
    ("kernelbench-eval", "kernelbench-eval/*/*/eval_results.json", _EVALUATION | {"gpu": "Unnamed GPU"}),
    ("kernelbench-eval", "cases/*/eval_results.json", _EVALUATION),
    ("kernelbench-eval", "cases/single-sample-leads/*", _EVALUATION),
    ("kernelbench-timing", "kernelbench/timing/*/*.json", _TIMING),
    ("kernelbench-timing", "cases/*/baseline_time_*.json", _TIMING),
    ("liger", "liger/**/*.csv", {}),
    ("manifests", "kernelindex-export/*.zst", {}),
    ("manifests", "cases/claims-on-others/*", {}),
    ("nvbench", "nvbench/*/*.json", _DESK),
    ("traces", "flashinfer", _DESK),
    ("traces", "flashinfer/traces/b200/*", _DESK | {"dtype": "bf16"}),
    ("traces", "sol-execbench", _DESK),
    ("traces", "sol-execbench/examples", _DESK),
    ("traces", "cases/trace-names-its-timer/*", _DESK),
    ("triton-csv", "triton-perf-report/*speed*.csv", _TABLE),
    ("triton-csv", "triton-perf-report/*memory*.csv", _TABLE | {"unit": "MB"}),
    ("triton-csv", "cases/*/*.csv", _TABLE),
]

# The variable that names a full clone, and the commit that is read from it.
CLONES = {
    "kernelbench": ("KERNELBENCH_CHECKOUT", "423217d9fda91e0c2d67e4a43bf62f96f6d104f1"),
    "liger": ("LIGER_CHECKOUT", "ead96b618e5c67bddc6a6e9bcb99bfe6b5ab661c"),
}


def _whole(reader, entry):
    return entry


def of_shared_samples(reader, data, trim=_whole):
    return {
        path.relative_to(data).as_posix(): summary(reader, path, settings, trim=trim)
        for name, pattern, settings in SHARED_SAMPLES
        if name == reader
        for path in sorted(data.glob(pattern))
    }


def of_inputs(imports, root, trim=_whole):
    return {
        each["path"].relative_to(root).as_posix(): summary(each["reader"], each["path"], each["settings"], trim=trim)
        for each in imports
    }


def summary(reader, path, settings, ref=None, trim=_whole):
    """The wording of a refusal, and of the reason for a skip, is left out: it is free to change."""
    try:
        entries, skipped = _read(reader, path, settings, ref)
    except ReadError:
        return "refused"
    descriptions = [_describe(trim(reader, entry)) for entry in entries]
    hashes = {
        part: _hash(description[part] for description in descriptions)
        for part in ("digests", "metadata", "provenance", "artifacts")
    }
    items = _hash([each.item.replace(str(path), path.name), each.external_id] for each in skipped)
    return {"runs": len(entries), "skipped": len(skipped), **hashes, "skipped_items": items}


def _read(reader, path, settings, ref=None):
    request = ReadRequest(location=str(path), cache_dir=Path(os.devnull), ref=ref, settings=settings, now=NOW)
    entries, skipped = [], []
    for result in READERS[reader].read(request).results:
        (entries if isinstance(result, Entry) else skipped).append(result)
    return entries, skipped


def _describe(entry):
    manifests = {name: manifest for name in _MANIFESTS if (manifest := getattr(entry, name))}
    return {
        # A run's digest covers the specs of the five manifests that it names.
        "digests": [entry.run.digest, entry.comparison_key, entry.project and entry.project.digest],
        "metadata": {name: manifest.metadata.to_json() for name, manifest in manifests.items()},
        "provenance": [entry.source.to_json(), entry.provenance.to_json()],
        "artifacts": sorted({hashlib.sha256(content).hexdigest() for content in entry.artifacts}),
    }


def _hash(values):
    lines = sorted(json.dumps(value, sort_keys=True) for value in values)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]


def _show(reader, path, *pairs):
    entries, skipped = _read(reader, Path(path), dict(pair.split("=", 1) for pair in pairs))
    for entry in entries:
        specs = {name: manifest.spec.to_json() for name in _MANIFESTS if (manifest := getattr(entry, name))}
        print(json.dumps(_describe(entry) | {"specs": specs}, indent=1, sort_keys=True))
    for each in skipped:
        print(each)


if __name__ == "__main__":
    _show(*sys.argv[1:])
