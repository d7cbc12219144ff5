"""A made-up FlashInfer-Bench dataset whose workload has a recorded input."""

import json
import struct

from kernelindex_runner.wire import KINDS

from reruns.kinds.measurement import measurement_for
from runs.models import Run
from sources.imports.importing import import_source
from tests.support import hub
from tests.support.commands import imported
from tests.support.reruns import FakeRunner, make_result

PICKED = [5, 0, 5, 7]
INDICES = struct.pack("<4i", *PICKED)
BLOB = "blob/workloads/indices.safetensors"
REFERENCE = "def run(Table, indices, scale):\n    return Table[indices.long()] * scale\n"
SOLUTION = "def gather(table, indices, scale, out):\n    out.copy_(table.index_select(0, indices) * scale)\n"


def safetensors(content=INDICES, **changes):
    entry = {"dtype": "I32", "shape": [4], "data_offsets": [3, 3 + len(content)]} | changes
    header = json.dumps({"__metadata__": {}, "picked": entry}).encode()
    return struct.pack("<Q", len(header)) + header + b"pad" + content


def definition(dtype="float32", **changes):
    usual = {
        "op_type": "gather",
        "axes": {"M": {"type": "var"}, "R": {"type": "const", "value": 8}, "C": {"type": "const", "value": 32}},
        "inputs": {
            "Table": {"shape": ["R", "C"], "dtype": dtype},
            "indices": {"shape": ["M"], "dtype": "int32"},
            "scale": {"shape": None, "dtype": "float32"},
        },
        "outputs": {"out": {"shape": ["M", "C"], "dtype": "float32"}},
        "reference": REFERENCE,
    }
    return hub.definition(**usual | changes)


def trace(**evaluation):
    environment = {"hardware": "NVIDIA H100 PCIe", "libs": {"torch": "1.0", "triton": "1.0", "cuda": "1.0"}}
    line = hub.trace("gatherer", 1.0, **{"environment": environment} | evaluation)
    line["workload"]["inputs"] = {
        "Table": {"type": "random"},
        "indices": {"type": "safetensors", "path": f"./{BLOB}", "tensor_key": "picked"},
        "scale": {"type": "scalar", "value": 0.5},
    }
    return line


def write_dataset(folder, *, files=None, language="python", line=None, **changes):
    """The changes are to the definition."""
    described, line = definition(**changes), line or trace()
    solution = hub.solution(
        "gatherer",
        "somebody",
        definition=described["name"],
        spec={"language": language, "entry_point": "main.py::gather"},
        sources=[{"path": path, "content": text} for path, text in (files or {"main.py": SOLUTION}).items()],
    )
    hub.write_dataset(folder, [line | {"definition": described["name"]}], definitions=[described], solutions=[solution])
    (folder / BLOB).write_bytes(safetensors())
    return folder


def publish_solution(folder, source="flashinfer", **options):
    settings = ["--set", "machine=desk", "--set", "references=yes"] if source == "traces" else []
    known = list(Run.objects.values_list("id", flat=True))
    imported(source, write_dataset(folder, **options), *settings)
    return Run.objects.with_manifests().exclude(id__in=known).get()


class UpgradedRunner(FakeRunner):
    kinds = KINDS

    def post(self, route, body):
        return super().post(route, body | {"kinds": self.kinds} if route == "claim" and self.kinds else body)

    def result_of(self, job, *args, **changes):
        return super().result_of(job, *args, **changes) | {"setup": job["setup"]}


def publish_own_result(folder, original, **changes):
    """An invented result of `reproduce` for the original's code."""
    measurement = measurement_for(original)
    terms = measurement.terms.to_json()
    usual = {
        "problem": REFERENCE,
        "candidate": measurement.texts[terms["candidate"]["digest"]],
        "inputs": [{"shape": [8, 32], "dtype": "fp32"}, {"shape": [4], "dtype": "int32"}],
    }
    setup = terms["setup"] | changes.pop("setup", {})
    (folder / "result.json").write_text(json.dumps(make_result(**usual | changes) | {"setup": setup}))
    import_source("runner-result", str(folder / "result.json"))
    return Run.objects.with_manifests().get(source="runner-result")
