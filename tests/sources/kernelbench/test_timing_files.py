import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.figures import read_figures
from sources.readers.kernelbench.timings import MAX_TIMING_FILE_BYTES, parse_timings
from tests.sources.kernelbench.checks import RELU, TANH, dtypes, schema_errors
from tests.support.kernelbench import COMPILED, STATED, module_text, timing

FILE = "results/timing/H100_Modal/baseline_time_torch.json"


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        (None, "null"),
        ("failed", "not an object"),
        (timing(0), "mean is zero"),
        (timing(-1), "mean is negative"),
        (timing(float("nan")), "mean is NaN"),
        (timing(1e-9), "not between a nanosecond"),
        (timing(max=float("inf")), "max is Infinity"),
        (timing(min="1.9"), 'min is "1.9"'),
        (timing(std=True), "std is true"),
        (timing(std=-1), "std is negative"),
        (timing(std=5), "contradicts itself"),
        (timing(min=2.01), "contradicts itself"),
        (timing(num_trials=1), "contradicts itself"),
        (timing(num_trials=2.5), "num_trials is 2.5"),
        ({"mean": 2.0}, "min is missing"),
        (timing(hardware="H100\0"), "not the name of a GPU"),
        (timing(hardware="x" * 300), "does not fit a manifest"),
        (timing(hardware=None), "--set gpu"),
    ],
)
def test_a_bad_entry_is_skipped_with_its_reason_and_the_rest_goes_in(folder, entry, reason):
    folder.problems({RELU: entry, TANH: 2.0})
    results = folder.read(**STATED)
    assert reason in results.skipped[f"H100_Modal/torch/{RELU}"]
    assert list(results.entries) == [f"H100_Modal/torch/{TANH}"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [(None, "there is no module"), ("def (", "line 1: it is not valid Python"), ("#" * 2**19, "the limit")],
    ids=["missing", "broken", "large"],
)
def test_a_timing_without_a_readable_module_is_skipped(folder, text, reason):
    folder.timings({RELU: 1.0})
    if text:
        folder.module(RELU, text)
    assert reason in folder.read(**STATED).skipped[f"H100_Modal/torch/{RELU}"]


def test_names_that_are_no_problems_are_skipped_and_made_printable(folder):
    levels = {"level1": {"1_a/../../x.py": timing(), "2_\0.py": timing()}, "level2": None, "notes": {"a": 1}}
    folder.write(FILE, json.dumps(levels))
    assert [item.removeprefix("H100_Modal/torch/") for item in folder.read(**STATED).skipped] == [
        "level1/1_a/../../x.py",
        "level1/2_\\x00.py",
        "level2",
        "notes/a",
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(upstream, encoding):
    file = upstream.problems({RELU: 1.0})
    upstream.commit()
    clean = upstream.read().entries
    file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert upstream.read().entries == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"level1": {\n"19_Re', "line 2, column 1: .*truncated"),
        ("<html>", "line 1, column 1"),
        ("", "the file is empty"),
        ("[]", "should be a JSON object of levels"),
        (" " * (MAX_TIMING_FILE_BYTES + 1), "the limit is"),
    ],
    ids=["truncated", "html", "empty", "list", "large"],
)
def test_a_broken_file_is_an_error_that_names_it(folder, content, cause):
    folder.write(FILE, content)
    with pytest.raises(ReadError, match=f"{FILE}.*{cause}"):
        folder.read(**STATED)


@pytest.mark.parametrize(
    ("mode", "key", "title"),
    [
        ("torch", "torch", "PyTorch eager"),
        (COMPILED, "torch-compile-inductor", "torch.compile (inductor)"),
        ("torch_compile_cudagraphs", "torch-compile-cudagraphs", "torch.compile (cudagraphs)"),
        (
            "torch_compile_inductor_max-autotune",
            "torch-compile-inductor-max-autotune",
            "torch.compile (inductor, max-autotune)",
        ),
    ],
)
def test_the_files_name_gives_the_implementation(folder, mode, key, title):
    folder.problems({RELU: 1.0}, mode=mode)
    implementation = folder.read(**STATED).entry(RELU, key=key).implementation
    assert (implementation.title, implementation.is_baseline) == (title, mode == "torch")
    assert implementation.spec.callable.interface == ("torch_eager" if key == "torch" else key.replace("-", "_"))


def test_an_unknown_or_repeated_mode_is_skipped(folder):
    for mode in ("mine", "torch_compile_inductor", COMPILED):
        folder.problems({RELU: 1.0}, mode=mode)
    results = folder.read(**STATED)
    unknown, repeated = results.skipped.values()
    assert ("tells no mode" in unknown, "repeats" in repeated, len(results.entries)) == (True, True, 1)


def test_hosts_with_the_same_gpu_never_share_a_group(folder):
    for host in ("H100_Modal", "H100_PCIe_LambdaLabs", "H100_together", "H100_mine"):
        folder.problems({RELU: 1.0}, host=host)
    assert len({entry.comparison_key for entry in folder.read(**STATED).entries.values()}) == 4


def test_gpu_and_trial_count_are_read_for_each_entry(folder):
    odd = timing(hardware="AMD Instinct MI300X", num_trials=20)
    folder.problems({RELU: odd, TANH: timing(hardware=None)}, host="lab")
    results = folder.read(gpu="L40S", **STATED)
    relu, tanh = results.entries.values()
    hardware = relu.environment.spec.hardware
    assert (hardware.product, hardware.architecture) == ("AMD Instinct MI300X", "unknown")
    assert relu.protocol.spec.comparability.notes.startswith("Mean of 20 timed")
    assert (tanh.environment.spec.hardware.product, tanh.provenance.machine) == ("NVIDIA L40S", "lab")
    assert schema_errors([relu, tanh]) == []


def test_the_interval_starts_no_lower_than_the_minimum_and_may_end_above_the_maximum(folder):
    folder.problems({RELU: timing(2.0, std=0.1, min=1.95, max=2.05, num_trials=4)})
    assert folder.read(**STATED).entry(RELU).run.spec.timing.latency_ns.confidence95 == (1950000, 2098000)


@pytest.mark.parametrize(("spelling", "dtype"), [("BF16", "bf16"), ("torch.float16", "fp16"), ("half", "fp16")])
def test_a_stated_dtype_replaces_only_floating_point_ones(folder, spelling, dtype):
    folder.module(RELU, module_text().replace("[x]", "[x, torch.randint(0, 9, (dim,))]"))
    folder.timings({RELU: 1.0})
    assert dtypes(folder.read(observed="2026-01-01", dtype=spelling).entry(RELU)) == [dtype, "int64"]


@pytest.mark.parametrize("text", ["2026-03-05T08:38:15Z", "2026-03-05 00:38:15-08:00", "2026-03-05T08:38:15"])
def test_a_stated_instant_becomes_utc(folder, text):
    folder.problems({RELU: 1.0})
    assert folder.read(observed=text, dtype="fp32").entry(RELU).run.spec.observed_at == "2026-03-05T08:38:15.000Z"


@pytest.mark.parametrize(
    ("name", "value"),
    [("dtype", "int8"), ("observed", "01/02/2026"), ("observed", "1960-01-01"), ("gpu", " "), ("dtpye", "x")],
)
def test_an_invalid_setting_is_an_error_that_names_it(folder, name, value):
    with pytest.raises(ReadError, match=f"--set {name}: "):
        folder.read(**STATED | {name: value})


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
anything = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=6)


@given(st.dictionaries(st.sampled_from(list(timing())), anything, max_size=2))
def test_an_entry_with_any_values_is_consistent_or_refused_with_a_reason(changes):
    (entry,) = parse_timings(json.dumps({"level1": {"1_a.py": timing() | changes}}).encode(), FILE).values()
    try:
        figures = read_figures(entry)
    except BadResult as refusal:
        assert any(name in str(refusal) for name in (*changes, "contradicts"))
    else:
        assert 0 < figures.minimum <= figures.mean <= figures.maximum
        assert figures.std >= 0


@given(st.lists(st.floats(0.001, 1e4), min_size=1, max_size=20))
def test_real_samples_rounded_as_upstream_rounds_them_are_never_refused(samples):
    mean = sum(samples) / len(samples)
    std = (sum((sample - mean) ** 2 for sample in samples) / len(samples)) ** 0.5
    exact = {"mean": mean, "std": std, "min": min(samples), "max": max(samples)}
    rounded = {name: float(f"{value:.3g}") for name, value in exact.items()}
    assert read_figures(timing(**rounded, num_trials=len(samples))).mean == rounded["mean"]


@given(st.data())
def test_a_file_cut_anywhere_is_an_error(data):
    whole = json.dumps({"level1": {"1_a.py": timing(), "2_b.py": None}}, indent=1).encode()
    with pytest.raises(ReadError, match=FILE):
        parse_timings(whole[: data.draw(st.integers(0, len(whole) - 1))], FILE)
