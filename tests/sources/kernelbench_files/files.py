"""Small evaluations and timing files, and a catalog with three problems."""

import json
from pathlib import Path

from hypothesis import strategies as st

from sources.kit.reader import ReadRequest
from sources.registry import READERS
from tests.support.kernelbench import timing

GPU = "NVIDIA GeForce RTX 4090"
ANSWERS = {"level": "1", "dtype": "fp32", "machine": "Desk"}

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("a1./ \0\ud800é", max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["mean", "x"]), inner, max_size=2),
    max_leaves=3,
)


def figures(mean=2.0, **changes):
    return timing(mean, **{"hardware": GPU} | changes)


def correct(runtime=1.0, sample_id=0, gpu=GPU, **metadata):
    measured = {"runtime": runtime, "runtime_stats": figures(runtime, hardware=gpu)}
    return failed(sample_id, gpu=gpu, **metadata) | {"correctness": True} | measured


def failed(sample_id=0, compiled=True, gpu=GPU, **metadata):
    outcome = {"sample_id": sample_id, "compiled": compiled, "correctness": False}
    return outcome | {"metadata": {"hardware": gpu, **metadata}, "runtime": -1.0, "runtime_stats": {}}


def write_evaluation(folder, results):
    (path := folder / "eval_results.json").write_text(json.dumps(results, indent=1))
    return path


def write_timings(folder, entries, name="baseline_time_torch.json"):
    level = {key: figures(entry) if isinstance(entry, float) else entry for key, entry in entries.items()}
    (path := folder / name).write_text(json.dumps({"level1": level}, indent=1))
    return path


def request_for(path, attachments=None, **settings):
    return ReadRequest(location=str(path), cache_dir=Path(), settings=ANSWERS | settings, attachments=attachments or {})


def results_of(kind, path, attachments=None, **settings):
    reading = READERS[f"kernelbench-{kind}"].read(request_for(path, attachments, **settings))
    results = list(reading.results)
    assert len(results) == reading.total
    return results


def asked(kind, path):
    return {question.key: question.is_required for question in READERS[f"kernelbench-{kind}"].ask(request_for(path))}
