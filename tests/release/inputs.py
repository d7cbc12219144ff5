"""Writes an invented input for each reader. A pinned release keeps the files, so this may change afterwards."""

import json
import shutil

from tests.sources.kernelbench_files.files import correct, failed, figures, write_evaluation, write_timings
from tests.support import hub, liger, own_files
from tests.support.entries import documents_of, make_entry
from tests.support.kernelbench import FakeUpstream, timing
from tests.support.reruns import make_result

# The first is in the GPU table of release 9d333d0, and the others are not.
GPUS = {"h100": "NVIDIA H100 PCIe", "mi300x": "AMD Instinct MI300X", "gb200": "NVIDIA GB200"}
OBSERVED = "2026-03-05"
KERNEL = "class ModelNew:\n    pass\n"


def write_inputs(root):
    """Gives the imports to make, in order. Each has a reader, a path below `root` and settings."""
    imports = [
        _import("kernelbench", _kernelbench(root / "kernelbench")),
        _import("liger", _liger(root / "liger")),
        _import("flashinfer", _flashinfer(root / "flashinfer")),
    ]
    for key, gpu in GPUS.items():
        (root / key).mkdir()
        imports += _own_files(root / key, gpu, machine=f"invented-{key}")
    return [each | {"path": each["path"].relative_to(root).as_posix()} for each in imports]


def _import(reader, path, **settings):
    return {"reader": reader, "path": path, "settings": settings}


def _kernelbench(folder):
    upstream = FakeUpstream(folder)
    for key, gpu in GPUS.items():
        # Upstream has no problems of these names, so no invented figure stands beside a real one.
        means = {"level1/901_Invented_Doubling.py": 2.0, "level1/902_Invented_Sum.py": 3.0}
        for mode, factor in (("torch", 1), ("torch_compile_inductor_default", 0.5)):
            entries = {problem: timing(mean * factor, hardware=gpu) for problem, mean in means.items()}
            upstream.problems(entries, host=f"Invented_{key}", mode=mode)
    upstream.commit()
    return _without_sample_hooks(folder)


def _liger(folder):
    rows = [
        liger.row(provider, ms, gpu_name=gpu, kernel_name=kernel)
        for gpu in GPUS.values()
        for kernel in ("made_up_norm", "made_up_swiglu")
        for provider, ms in (("liger", 1.0), ("torch", 2.0))
    ]
    liger.FakeLiger(folder, [*rows, liger.memory_row()])
    return _without_sample_hooks(folder)


def _without_sample_hooks(repository):
    shutil.rmtree(repository / ".git/hooks", ignore_errors=True)
    return repository


def _flashinfer(folder):
    traces = [hub.trace("made_up_broken", status="COMPILE_ERROR", log="made-up error")]
    for gpu in GPUS.values():
        environment = {"hardware": gpu, "libs": {"torch": "2.8.0", "cuda": "12.8"}}
        traces.append(hub.trace("made_up_baseline", 0.02, environment=environment))
        traces.append(hub.trace("made_up_fast", 0.01, environment=environment))
    return hub.write_dataset(folder, traces)


def _own_files(folder, gpu, machine):
    def write(name, text):
        (folder / name).write_text(text)
        return folder / name

    evaluation = write_evaluation(folder, {"91": [correct(gpu=gpu), failed(1, gpu=gpu)]})
    timings = write_timings(folder, {"91_Invented_Product.py": figures(2.0, hardware=gpu)})
    report = own_files.nvbench(own_files.state(64), own_files.state(128, "0.002"), names=("invented_copy",))
    report = json.loads(report) | {"meta": {}, "devices": [{"id": 0, "name": gpu}]}
    trace = own_files.trace(environment={"hardware": gpu, "libs": {"torch": "2.9"}})
    traces = [own_files.definition(), trace]
    manifests = documents_of(make_entry(name="Invented kernel", gpu=gpu))
    result = make_result(
        candidate=KERNEL, measuredAt=f"{OBSERVED}T12:00:00.000Z", device={"name": gpu, "uuid": f"GPU-{machine}"}
    )
    dated = {"machine": machine, "observed": OBSERVED}
    return [
        _import("kernelbench-eval", evaluation, level="1", dtype="fp32", **dated),
        _import("kernelbench-timing", timings, dtype="fp32", **dated),
        _import("nvbench", write("nvbench.json", json.dumps(report)), **dated),
        _import("triton-csv", write("table.csv", own_files.TABLE), gpu=gpu, operation="Add", unit="ms", **dated),
        _import("traces", write("traces.jsonl", _json_lines(traces)), machine=machine),
        _import("manifests", write("manifests.jsonl", _json_lines(manifests))),
        _import("runner-result", write("result.json", json.dumps(result))),
    ]


def _json_lines(documents):
    return "".join(json.dumps(document) + "\n" for document in documents)
