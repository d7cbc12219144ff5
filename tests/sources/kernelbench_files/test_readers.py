import gzip
import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.manifests.entry import Entry, Skipped
from sources.kit.answers import machine_scope
from sources.kit.reader import ReadError
from tests.sources.kernelbench.checks import schema_errors
from tests.sources.kernelbench_files.files import (
    VALUES,
    asked,
    correct,
    failed,
    figures,
    request_for,
    results_of,
    write_evaluation,
    write_timings,
)
from tests.support.needs import shared

KERNEL = "level_1_problem_19_sample_0_kernel.py"


def test_the_real_evaluations_give_the_counts_of_their_manifest():
    folder, examples = shared("data/kernelbench-eval"), {}
    for listed in json.loads((folder / "MANIFEST.json").read_text()):
        path, expected = folder / listed["file"], listed["counts"]
        entries = results_of("eval", path, gpu="(missing)")
        statuses = Counter(entry.run.spec.status for entry in entries)
        assert len({entry.run.external_id for entry in entries}) == expected["samples"]
        assert statuses["passed"] + statuses["suspected_reward_hack"] == expected["correct"]
        assert statuses["suspected_reward_hack"] == expected["excessive_speedup"]
        assert statuses["compile_error"] == expected["not_compiled"]
        assert sum(bool(entry.run.spec.timing) for entry in entries) == expected["latency_rows"]
        gpus = Counter(entry.environment.digest for entry in entries)
        assert sorted(gpus.values()) == sorted(expected["gpus"].values())
        assert ("gpu" in asked("eval", path)) == ("(missing)" in expected["gpus"])
        examples |= {entry.run.spec.status: entry for entry in entries}
    assert len(examples) == 7
    assert not schema_errors(examples.values())


def test_a_real_timing_file_is_read_whole():
    entries = results_of("timing", shared("data/kernelbench/timing/H100_Modal/baseline_time_torch.json"))
    assert len({entry.comparison_key for entry in entries}) == 250
    assert all(entry.implementation.is_baseline for entry in entries)
    assert not schema_errors(entries[:1])


def test_it_asks_only_what_the_file_leaves_unsaid(tmp_path):
    always = {"dtype": True, "machine": True, "problems": False, "observed": False}
    path = write_evaluation(tmp_path, {19: correct()})
    assert asked("eval", path) == always | {"level": True, "implementation": False}
    with pytest.raises(ReadError, match=r"add --set level=1\|2\|3\|4 --set machine=MACHINE$"):
        results_of("eval", path, level="", machine="")
    assert asked("timing", write_timings(tmp_path, {"19_ReLU.py": 2.0, "22_Tanh.py": None})) == always
    path = write_timings(tmp_path, {"19_ReLU.py": figures(hardware=None)}, "baseline_time_torch_compile_mybox.json")
    assert asked("timing", path) == always | {"mode": True, "gpu": True}
    [entry] = results_of("timing", path, mode="torch_compile_cudagraphs", gpu="NVIDIA H100 PCIe")
    assert (entry.implementation.title, entry.implementation.is_baseline) == ("torch.compile (cudagraphs)", False)


def test_a_stated_mode_may_not_contradict_the_name(tmp_path):
    with pytest.raises(ReadError, match="the file's name says torch"):
        results_of("timing", write_timings(tmp_path, {"19_ReLU.py": 2.0}), mode="torch_compile_cudagraphs")


def test_both_layouts_and_every_way_of_saving_read_alike(tmp_path):
    path = write_evaluation(tmp_path, {19: correct(1.25)})
    [old] = results_of("eval", path, observed="2026-03-05")
    assert old.run.spec.timing.primary_ns == 1_250_000
    assert old.run.external_id.startswith(machine_scope(request_for(path)))
    text = write_evaluation(tmp_path, {19: [correct(1.25)]}).read_text().replace("\n", " \r\n")
    for content in (text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode())):
        path.write_bytes(content)
        assert results_of("eval", path, observed="2026-03-05") == [old]


def test_each_bad_result_is_skipped_with_its_reason_and_the_rest_are_read(tmp_path):
    bad = {
        1: (correct() | {"compiled": False}, "correct, and not compiled"),
        2: (correct() | {"runtime": float("nan")}, "runtime is not a number of milliseconds"),
        3: (correct() | {"runtime": 1000}, "is not its mean"),
        4: (correct() | {"correctness": "true"}, "correctness is neither true nor false"),
        5: ([], "empty"),
        6: (failed(gpu="x" * 101), "not the name of a GPU"),
        "/home/alice/x": (failed(), "not a problem number"),
        "019": (correct(), "repeats problem 19, sample 0"),
    }
    path = write_evaluation(tmp_path, {19: correct()} | {key: result for key, (result, _) in bad.items()})
    good, *skipped = results_of("eval", path)
    assert isinstance(good, Entry)
    for result, (_, reason) in zip(skipped, bad.values(), strict=True):
        assert reason in result.reason
        assert "alice" not in result.item and str(tmp_path) not in result.item


def test_a_correct_kernel_keeps_whatever_time_it_has(tmp_path):
    results = {1: correct() | {"runtime_stats": {}}, 2: correct(2.0) | {"runtime": None}}
    results[3] = failed() | {"correctness": True}
    timings = [entry.run.spec.timing for entry in results_of("eval", write_evaluation(tmp_path, results))]
    assert [timing and timing.primary_ns for timing in timings] == [1_000_000, 2_000_000, None]


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("eval", '{"level1": {}}', "looks like a baseline timing file"),
        ("timing", '{"1": []}', "looks like an eval_results.json"),
        ("timing", '{"level1": {}}', "hold no entries"),
        ("eval", '{"1": [', "truncated"),
        ("eval", '{"1": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
        ("eval", json.dumps({1: [0] * 100_001}), "more than 100,000 results"),
        ("timing", json.dumps({"level1": dict.fromkeys(range(100_001))}), "more than 100,000 results"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_is_refused(tmp_path, kind, text, message):
    (path := tmp_path / "baseline_time_torch.json").write_text(text)
    with pytest.raises(ReadError, match=message):
        results_of(kind, path)


def test_no_home_directory_or_error_text_is_published_and_code_stays_as_it_was(tmp_path):
    path = write_evaluation(tmp_path, {19: failed(runtime_error="alice@gpu7:/home/alice/k.py")})
    source = 'load(build_directory="/home/alice/build")\r\ny = x@self.weight\r\n'
    [entry] = results_of("eval", path, {"C:\\Users\\alice\\mine.py": source.encode("utf-16")})
    assert entry.artifacts == (b'load(build_directory="~/build")\ny = x@self.weight\n',)
    assert "alice" not in repr(entry) and "gpu7" not in repr(entry)


@pytest.mark.parametrize(
    ("attachments", "message"),
    [
        ({KERNEL.replace("level_1", "level_2"): b"x"}, f"matches no sample of this level 1 evaluation.*{KERNEL}"),
        ({"a.py": b"x", "b.py": b"x"}, "a.py: it matches no sample"),
        ({KERNEL: b"x", f"again/{KERNEL}": b"x"}, "attached twice"),
        ({KERNEL: b" \n"}, "empty"),
        ({KERNEL: b"caf\xe9"}, "not UTF-8"),
        ({KERNEL: b"x\n" * 500_001}, "larger than 1 MB"),
    ],
)
def test_an_attachment_that_cannot_be_used_is_an_error(tmp_path, attachments, message):
    with pytest.raises(ReadError, match=message):
        results_of("eval", write_evaluation(tmp_path, {19: correct()}), attachments)


@given(
    st.dictionaries(st.sampled_from([*correct()]), VALUES, max_size=2),
    st.dictionaries(st.sampled_from([*figures(), "max_difference", "excessive_speedup"]), VALUES, max_size=2),
)
def test_any_values_give_one_entry_or_one_reason(tmp_path_factory, outer, inner):
    folder = tmp_path_factory.getbasetemp()
    result = correct() | {"runtime_stats": figures() | inner, "metadata": inner} | outer
    [sample] = results_of("eval", write_evaluation(folder, {19: [result]}), gpu="GPU")
    [timed] = results_of("timing", write_timings(folder, {"19_ReLU.py": figures() | inner}), gpu="GPU")
    for found in (sample, timed):
        assert found.reason.isprintable() if isinstance(found, Skipped) else found.comparison_key
