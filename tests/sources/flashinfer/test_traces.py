"""What a trace becomes, and what it may be compared with."""

import pytest

from runs.manifests.identity import digest_of_bytes
from runs.models import Run
from sources.imports.importing import import_source
from tests.sources.flashinfer.reading import TRACES, entries, read, skipped
from tests.support.hub import definition, solution, trace, write_dataset


def on(hardware="NVIDIA B200", **libs):
    return {"hardware": hardware, "libs": {"torch": "2.8.0", "triton": "3.4.0", "cuda": "12.8"} | libs}


def with_workload(**changes):
    return trace() | {"workload": trace()["workload"] | changes}


def test_a_failed_trace_has_its_errors_and_a_scrubbed_log(read_traces):
    errors = {"max_absolute_error": 0.5, "max_relative_error": "NaN"}
    failed = trace(status="INCORRECT_NUMERICAL", correctness=errors, log="/home/kim/a.py:\0 wrong \ud800")

    (entry,) = entries(read_traces(failed))

    run = entry.run.spec
    assert (run.status, run.timing) == ("incorrect_numerical", None)
    assert (run.correctness.maximum_absolute_error, run.correctness.maximum_relative_error) == (0.5, None)
    assert entry.provenance.remarks == ("The largest relative error was not a number (NaN).",)
    assert {digest_of_bytes(file): file for file in entry.artifacts}[run.evidence.logs.digest] == b"~/a.py: wrong ?"


def test_a_later_trace_supersedes_the_earlier_whichever_comes_first(db, folder):
    for at, latency in (("2026-03-02T00:00:00", 0.03), ("2026-03-01T00:00:00", 0.02)):
        import_source("flashinfer", str(write_dataset(folder, [trace(latency_ms=latency, at=at)])))

    assert dict(Run.objects.values_list("latency_ns", "rank")) == {30_000: 1, 20_000: None}


@pytest.mark.parametrize(
    "other",
    [
        with_workload(uuid="0" * 32),
        with_workload(uuid=trace()["workload"]["uuid"].replace("-", "")),
        with_workload(uuid=trace()["workload"]["uuid"].replace("-", "_")),
        trace(environment=on("NVIDIA H200")),
        trace(environment=on(triton="3.5.0")),
        trace(environment=on(cuda=None)),
    ],
)
def test_another_workload_or_machine_neither_compares_nor_supersedes(read_traces, other):
    first, second = entries(read_traces(trace(), other))

    assert first.comparison_key != second.comparison_key
    assert first.run.external_id != second.run.external_id


def test_the_spelling_of_a_gpu_does_not_make_another_machine(read_traces):
    spellings = ("NVIDIA B200", "NVIDIA_B200", " NVIDIA\u00a0B200")
    found = entries(read_traces(*(trace(environment=on(name)) for name in spellings)))

    assert [entry.run.digest for entry in found] == [found[0].run.digest] * 3


def test_each_timing_era_is_a_group(read_traces):
    days = ("2025-09-30", "2025-10-01", "2025-10-31", "2025-11-01", "2026-02-23", "2026-02-24")
    found = entries(read_traces(*(trace(at=f"{day}T12:00:00") for day in days)))

    keys = [entry.comparison_key for entry in found]
    assert [keys.index(key) for key in keys] == [0, 1, 1, 3, 3, 5]
    assert found[3].protocol.spec.measurement.timer == "unknown"


def test_a_fallback_to_cuda_events_is_remarked(read_traces):
    (entry,) = entries(read_traces(trace(log="CUPTI is not installed. Falling back to CUDA events.")))

    assert "timed with CUDA events" in entry.provenance.remarks[0]


def test_definitions_with_one_signature_stay_apart(read_traces):
    twins = [definition(), definition(name="twin")]
    first, second = entries(read_traces(trace(), trace() | {"definition": "twin"}, definitions=twins))

    assert first.operation.digest != second.operation.digest


def test_inputs_that_differ_only_in_case_stay_apart(read_traces):
    inputs = definition()["inputs"] | {
        "a": {"shape": ["M"], "dtype": "float8_e4m3fn"},
        "mask": {"shape": ["M"], "dtype": "bool", "optional": True},
    }
    (entry,) = entries(read_traces(trace(), definitions=[definition(inputs=inputs)]))

    assert {name: (tensor.shape, tensor.dtype) for name, tensor in entry.workload.spec.tensors.items()} == {
        "a_upper": ([4, 16], "fp16"),
        "b": ([8, 16], "fp16"),
        "a": ([4], "fp8_e4m3"),
    }


def test_a_trace_of_august_2025_is_read(read_traces):
    old = trace(at="2025-08-10T09:00:00", environment={"device": "NVIDIA B200"}, log_file="/home/kim/x.log")
    del old["workload"]["uuid"], old["evaluation"]["log"]

    (entry,) = entries(read_traces(old))

    assert entry.environment.spec.hardware.name == "NVIDIA B200"
    assert "/unnamed-" in entry.run.external_id


def test_a_workload_that_the_dataset_lists_otherwise_is_remarked(read_traces):
    same, edited = entries(read_traces(trace(), with_workload(axes={"M": 5})))

    assert same.provenance.remarks == ()
    assert "other axes or inputs" in edited.provenance.remarks[0]


@pytest.mark.parametrize(
    ("name", "author", "labels"),
    [
        ("x", "gemini-2.5-pro", {"written_by_model": "gemini-2.5-pro"}),
        ("x", "baseline", {"role": "baseline"}),
        ("gpt-5_triton_1", "Claude Dupont", None),
        ("claude-opus-4-1_triton_1", None, {"written_by_model": "claude-opus-4-1"}),
        ("flashinfer_wrapper_1", None, None),
        ("claude_kernel", None, None),
    ],
)
def test_only_a_known_model_is_labelled(read_traces, name, author, labels):
    (entry,) = entries(read_traces(trace(name), solutions=[solution(name, author)] if author else []))

    assert entry.implementation.metadata.labels == labels


def test_all_files_of_a_solution_are_its_source(read_traces):
    sources = [{"path": "main.py", "content": "import k\n"}, {"path": "k.cu", "content": "// k\n"}]
    (entry,) = entries(read_traces(trace("x"), solutions=[solution("x", "baseline", sources=sources)]))

    assert entry.artifacts[0] == b"==> k.cu <==\n// k\n\n==> main.py <==\nimport k\n"
    assert entry.implementation.spec.source.content_digest == digest_of_bytes(entry.artifacts[0])


def test_long_names_stay_apart(read_traces):
    first, second = entries(read_traces(trace("x" * 150 + "1"), trace("x" * 150 + "2")))

    assert first.implementation.digest != second.implementation.digest


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (trace(latency_ms=0), "latency_ms is 0"),
        (trace(latency_ms=-1), "latency_ms is -1"),
        (trace(latency_ms=float("nan")), "latency_ms is nan"),
        (trace(latency_ms=True), "latency_ms: should be a number"),
        (trace(performance=None), "performance is missing"),
        (trace(status="MAYBE"), "status is MAYBE"),
        (trace(at="03/01/2026 12:00"), "no ISO date"),
        (trace(at="1969-01-01T00:00:00"), "before 1970"),
        (with_workload(axes={}), "lacks M"),
        (with_workload(axes={"M": 4, "N": 9}), "fixes it at 8"),
        (with_workload(inputs={"Z": {"type": "random"}}), "does not take"),
    ],
)
def test_an_unusable_trace_is_skipped_under_its_id(read_traces, bad, cause):
    reading = read_traces(trace(), bad)

    (good,), (result,) = entries(reading), skipped(reading)
    assert (result.item, result.external_id) == (f"{TRACES}, line 2", good.run.external_id)
    assert cause in result.reason


def test_a_trace_without_its_definition_is_skipped(read_traces):
    assert "is not under definitions/" in skipped(read_traces(trace(), definitions=[]))[0].reason


def test_a_broken_solution_does_not_republish_its_traces_without_source(folder):
    next(folder.rglob("made_up_fast.json")).write_text('{"name": ')

    file, its_trace = skipped(read(folder))

    assert "truncated" in file.reason
    assert its_trace.reason == f"its solution {file.item} cannot be read"


def test_rival_definitions_are_not_chosen_between(folder):
    (original,) = folder.glob("definitions/*/*")
    original.with_name("copy.json").write_text(original.read_text().replace("float16", "float32"))

    assert ["is given differently" in result.reason for result in skipped(read(folder))] == [True] * 3
