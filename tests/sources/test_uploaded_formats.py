"""NVBench, Triton and trace files: real samples, and what the three readers have in common."""

import gzip
import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.models import Run
from sources.kit.reader import ReadError
from sources.readers.recognition import recognise
from tests.sources.kernelbench.checks import schema_errors
from tests.support.commands import counts, imported
from tests.support.entries import documents_of, make_entry
from tests.support.needs import shared
from tests.support.own_files import ANSWERS, TABLE, nvbench, read, state, trace
from tests.support.reruns import make_result

TEXTS = {"nvbench": nvbench(), "triton-csv": TABLE, "traces": json.dumps(trace(), indent=1)}
EVERY = TEXTS | {"manifests": yaml.safe_dump_all(documents_of(make_entry()))}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "upload"


def samples(folder):
    root = shared(f"data/{folder}")
    return [(root / row["file"], row.get("counts", {})) for row in json.loads((root / "MANIFEST.json").read_text())]


def test_nvbench_samples_have_their_counts():
    for path, expected in samples("nvbench"):
        entries, skipped = read(recognise(path), path)
        assert (len(entries), len(skipped)) == (expected["latency_rows"], expected["skipped"])
        assert len({entry.environment.digest for entry in entries}) == len(expected["devices"])
        assert all(each.reason.startswith("NVBench skipped it: ") for each in skipped)
        assert schema_errors(entries[::40]) == []


def test_triton_samples_have_their_counts():
    for path, expected in samples("triton-perf-report"):
        entries, skipped = read(recognise(path), path, {"unit": "ms" if "speed" in path.name else "MB"})
        assert (len(entries), len(skipped)) == (expected.get("latency_cells", 0), expected.get("memory_cells", 0))
        assert all("not a latency" in each.reason for each in skipped)
    assert schema_errors(entries[:1]) == []


@pytest.mark.parametrize("folder", ["flashinfer", "sol-execbench"])
def test_trace_samples_have_their_counts(folder):
    files = [(path, expected) for path, expected in samples(folder) if expected.get("traces")]
    entries, skipped = read("traces", shared(f"data/{folder}"))
    assert (len(entries), skipped) == (sum(expected["traces"] for _, expected in files), [])
    assert sum(bool(e.run.spec.timing) for e in entries) == sum(expected["latency_rows"] for _, expected in files)
    assert {recognise(path) for path, _ in files} == {"traces"}
    alone, _ = read("traces", files[0][0])
    assert len(alone) == files[0][1]["traces"]
    assert schema_errors([*entries[::60], alone[0]]) == []


def test_kernelbench_files_are_recognised():
    assert {recognise(path) for path, _ in samples("kernelbench-eval")} == {"kernelbench-eval"}
    assert {recognise(path) for path in shared("data/kernelbench/timing").glob("*/*.json")} == {"kernelbench-timing"}


@pytest.mark.parametrize(
    ("content", "looks"),
    [
        (b"", "an empty file"),
        (b"PK\x03\x04\xff", "a zip archive"),
        (b"<html>", "a web page"),
        (b'{"a": 1}', "JSON of another kind"),
        (b'{"axes": {}, "inputs": {}}', "a definition"),
        (b"import torch\nx = f(a, b)\n", "text without a table"),
    ],
)
def test_another_file_is_told_what_it_looks_like(file, content, looks):
    file.write_bytes(content)
    with pytest.raises(ReadError, match=f"^upload: this looks like {looks}.*NVBench JSON"):
        recognise(file)


def test_a_folder_holds_one_format(tmp_path):
    (tmp_path / "a").write_text(TABLE)
    assert len(read(recognise(tmp_path), tmp_path)[0]) == 4
    (tmp_path / "b").write_text(nvbench())
    with pytest.raises(ReadError, match="a is triton-csv and b is nvbench"):
        recognise(tmp_path)


@pytest.mark.parametrize("name", EVERY)
def test_a_file_reads_the_same_however_saved(file, name):
    text, seen = EVERY[name], set()
    spaced = "\n" + text.replace("\n", "  \r\n\r\n")
    for content in (text.encode(), text.encode("utf-8-sig"), spaced.encode("utf-16"), gzip.compress(text.encode())):
        file.write_bytes(content)
        seen.add(tuple(entry.run.digest for entry in read(recognise(file), file)[0]))
    assert len(seen) == 1 and seen != {()}


@pytest.mark.django_db
@pytest.mark.parametrize(("name", "figure"), [("nvbench", "0.001"), ("triton-csv", "2.500000"), ("traces", "0.5")])
@pytest.mark.any_database
def test_the_same_file_is_published_once_and_a_new_figure_supersedes(client, file, name, figure):
    def publish(text, machine="desk"):
        file.write_text(text)
        given = {key: value for key, value in ANSWERS[name].items() if key != "observed"} | {"machine": machine}
        return counts(imported(name, file, *(f"--set={key}={value}" for key, value in given.items())))

    count = publish(TEXTS[name])[0]
    assert publish(TEXTS[name]) == (0, count, 0, 0)
    assert publish(TEXTS[name].replace(figure, "0.25").replace("T16", "T17")) == (1, count - 1, 1, 0)
    assert publish(TEXTS[name], machine="rack") == (count, 0, 0, 0)
    run = Run.objects.filter(rank=1).first()
    assert run.source_id == name
    assert client.get(run.get_absolute_url()).status_code == 200
    assert client.get(f"/operations/{run.group.operation_id}").status_code == 200


@pytest.mark.parametrize("name", TEXTS)
def test_the_machine_is_asked_for(file, name):
    file.write_text(TEXTS[name])
    with pytest.raises(ReadError, match="add --set machine=MACHINE"):
        read(name, file, {"machine": ""})


@pytest.mark.parametrize(("name", "short"), [("nvbench", "h100"), ("traces", "b200")])
def test_a_stated_gpu_must_not_contradict_the_file(file, name, short):
    file.write_text(TEXTS[name])
    assert read(name, file, {"gpu": short})[0]
    with pytest.raises(ReadError, match="contradicts the file"):
        read(name, file, {"gpu": "RTX 4090"})


@pytest.mark.parametrize(("name", "source"), [("nvbench", "any.cu"), ("triton-csv", "mine.py"), ("traces", "any.py")])
def test_attached_source_is_published_without_homes(file, name, source):
    file.write_text(TEXTS[name])
    entry = read(name, file, attachments={source: b'load("/home/alice/k")'})[0][0]
    assert (entry.artifacts, entry.implementation.spec.source.file_name) == ((b'load("~/k")',), source)
    with pytest.raises(ReadError, match=r"x\.py: this attachment matches no implementation"):
        read(name, file, attachments={"x.py": b"x", "y.py": b"y"})


@pytest.mark.parametrize("name", EVERY)
def test_too_large_a_file_is_refused(file, name):
    file.write_bytes(gzip.compress(b"x" * 10**6) * 51)
    with pytest.raises(ReadError, match="50 MB"):
        read(name, file, is_upload=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("nvbench", lambda: nvbench(*[0] * 100_001)),
        ("triton-csv", lambda: ",".join(f"c{n}" for n in range(1000)) + "\n1,2" * 1000),
        ("triton-csv", lambda: "N,A (ms),B (ms)" + "\n1,0.5,0.5" * 50_001),
        ("traces", lambda: "{}" + "\n" * 4_000_001),
        ("manifests", lambda: '{"kind": "BenchmarkRun"}\n' * 100_001),
    ],
)
def test_too_many_results_or_values_are_refused(file, name, text):
    file.write_text(text())
    with pytest.raises(ReadError, match="which is the limit"):
        read(name, file, is_upload=True)


def test_nvbench_gives_the_cold_time_of_each_card_and_names_no_home(file):
    failed = state(is_skipped=True, skip_reason="cannot open /home/alice/x on alice@gpu7.lan")
    file.write_text(nvbench(state(), state(device=1), state(), failed, state(8, "nan"), state(9, device=5), 7))
    entries, skipped = read("nvbench", file)
    assert len({entry.run.external_id for entry in entries}) == 2
    assert entries[0].run.spec.timing.latency_ns.to_json() == {"mean": 1_000_000, "confidence95": [998_040, 1_001_960]}
    causes = ("same as benchmark 1, state 1", "open ~/x", "no number", "not among", "dictionary")
    assert all(cause in each.reason for cause, each in zip(causes, skipped, strict=True))
    assert not any(word in repr((entries, skipped)) for word in ("alice", "gpu7", str(file.parent)))


def test_a_runners_result_names_no_home(file):
    result = make_result(cause="No such file: /home/alice/x")
    result["problem"]["fileName"] = "/home/alice/problem.py"
    file.write_text(json.dumps(result))
    assert "alice" not in repr(read(recognise(file), file))
    file.write_text(json.dumps(make_result(candidate="# /home/alice/k.py")))
    with pytest.raises(ReadError, match="names a home directory"):
        read("runner-result", file, is_upload=True)


def test_nvbench_benchmarks_compete_only_under_a_stated_operation(file):
    file.write_text(nvbench(names=("naive", "tiled")))
    for given_, groups in (({}, 2), ({"operation": "Copy"}, 1), ({"operation": "Copy", "implementation": "v2"}, 1)):
        entries, _ = read("nvbench", file, given_)
        assert (len(entries), len({entry.comparison_key for entry in entries})) == (2, groups)


@pytest.mark.parametrize("name", EVERY)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(at=st.floats(0, 1), cut=st.integers(0, 8), text=st.text('0189e.-,;:"[]{}\n &*!\\\0é', max_size=5))
def test_a_damaged_file_is_read_or_refused_with_a_message(tmp_path_factory, name, at, cut, text):
    path, start = tmp_path_factory.getbasetemp() / "damaged", int(at * len(EVERY[name]))
    path.write_text(EVERY[name][:start] + text + EVERY[name][start + cut :], encoding="utf-8")
    for attempt in (lambda: recognise(path), lambda: read(name, path, is_upload=True)):
        try:
            attempt()
        except ReadError as error:
            assert str(error)
