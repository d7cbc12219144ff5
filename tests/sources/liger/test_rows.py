import json

import pytest

from runs.manifests.operation import SLUG_LABEL
from sources.kit.reader import ReadError
from tests.support.liger import MAIN, RETIMED, memory_row, read, row, write_table


@pytest.fixture
def read_rows(tmp_path):
    return lambda *rows, **settings: read(write_table(tmp_path / MAIN, rows), **settings)


def configured(config, **columns):
    return row(extra_benchmark_config_str=config if isinstance(config, str) else json.dumps(config), **columns)


def figures(entry):
    return {(item.metric, item.statistic): item.value for item in entry.run.spec.measurements}


def test_a_latency_row_and_its_memory_row_make_one_run(read_rows):
    (entry,) = read_rows(memory_row(mb=1.5), row(ms=2.0)).entries
    assert (entry.run.spec.timing.primary_ns, entry.run.spec.observed_at) == (2_000_000, "2025-01-15T10:20:30.000Z")
    assert figures(entry) == {
        ("latency", "p20"): 1_980_000,
        ("latency", "p80"): 2_040_000,
        ("peak_memory", "median"): 1_572_864,
    }
    assert (entry.workload.spec.axes, entry.workload.spec.scalars["dtype"].dtype) == ({"h": 1024, "m": 16}, "bf16")
    assert entry.workload.metadata.labels == {"swept_axis": "h", "swept_label": "hidden size"}
    assert entry.operation.label("variant") == "forward pass, eps=1e-06"


def test_passes_settings_sweeps_and_gpus_share_a_page_and_never_a_group(read_rows):
    entries = read_rows(
        *(row(kernel_operation_mode=mode) for mode in ("forward", "backward", "full", "no-grad-forward")),
        row(gpu_name="NVIDIA H100 PCIe"),
        *(configured({"M": 16, "bias": bias}) for bias in (True, False, 1)),
        configured({"M": 16}),
        configured({"H": 1024}, x_name="M", x=16),
    ).entries
    assert len({entry.comparison_key for entry in entries}) == 10
    assert {entry.operation.label(SLUG_LABEL) for entry in entries} == {"liger-made-up-norm"}


def test_providers_and_versions_compete_in_one_group(read_rows):
    others = ("liger_tiled", "torch", "torch_compile", "megatron-fused", "megatron-unfused")
    entries = read_rows(row(liger_version="0.0.2"), *map(row, others)).entries
    assert len({entry.comparison_key for entry in entries}) == 1
    assert len({entry.implementation.digest for entry in entries}) == 6
    assert [entry.implementation.title for entry in entries if entry.implementation.is_baseline] == ["PyTorch"]
    assert [entry.implementation.revision for entry in entries] == ["0.0.2", "0.0.1", None, None, None, None]


def test_a_model_name_is_a_setting_and_a_missing_dtype_stays_unknown(read_rows):
    (entry,) = read_rows(configured({"M": 16}, x_name="model", x="made_up_1.5b")).entries
    assert entry.operation.label("variant") == "forward pass, model=made_up_1.5b"
    assert (entry.workload.spec.scalars, entry.workload.label("swept_axis")) == (None, "")


def test_the_spelling_of_a_configuration_changes_no_digest(read_rows):
    respelled = configured('{"eps":0.000001,"H":null,"dtype":"bfloat16","M":16}', x="1024.0", x_label="odd\x07")
    assert read_rows(respelled).digests == read_rows(row()).digests


@pytest.mark.parametrize(
    ("bad", "reason", "is_identified"),
    [
        (row(y_value_50="nan"), "y_value_50 is 'nan', which is no number", True),
        (row(ms=-1), "y_value_50 is -1, which is not positive", True),
        (row(y_value_80="1e300"), "too large", True),
        (row(y_value_20=3), "contradicts itself", True),
        (row(metric_unit="GB/s"), "metric_unit is 'GB/s'", True),
        (row(metric_name="accuracy"), "neither speed nor memory", True),
        (row(at="2999-01-01 00:00:00"), "in the future", True),
        (row(at="2025-01-15 10:20"), "lost its seconds", True),
        (row(gpu_name=""), "gpu_name is empty", False),
        (row(x="#REF!"), "neither a number nor a name", False),
        (row(kernel_name="a\x1b[2J"), "control characters", False),
        (row(kernel_operation_mode="sideways"), "none of forward", False),
        (configured("{'M': 1}"), "is not JSON", False),
        (configured("[1]"), "no JSON object", False),
        (configured('{"M": 1, "M": 2}'), "one key twice", False),
        (configured('{"eps": NaN}'), "JSON cannot carry", False),
        (configured({"H": 7}), "contradicts itself", False),
        (configured({"h": 7}), "would both be the axis h", False),
        (memory_row(), "memory row with no latency row", False),
    ],
)
def test_a_bad_row_is_skipped_with_its_line_and_the_rest_is_read(read_rows, bad, reason, is_identified):
    external_id = read_rows(row()).entries[0].run.external_id
    results = read_rows(row("torch"), bad)
    (skipped,) = results.skipped
    assert (len(results.entries), skipped.item) == (1, f"{MAIN}, line 3")
    assert reason in skipped.reason
    assert skipped.external_id == (external_id if is_identified else "")


def test_a_repeated_row_counts_once_and_rows_that_disagree_not_at_all(read_rows):
    results = read_rows(row(), row(), row("torch", 3), row("torch", 4))
    assert len(results.entries) == 1
    assert [skipped.reason[:17] for skipped in results.skipped] == ["it repeats line 2", *["lines 4 and 5 dis"] * 2]


def test_a_benchmark_timed_twice_keeps_each_memory_figure_with_its_own_run(read_rows):
    entries = read_rows(row(), row(at=RETIMED), memory_row(mb=2, at=RETIMED), memory_row(mb=1)).entries
    assert [figures(entry)["peak_memory", "median"] for entry in entries] == [2**20, 2**21]


def test_an_ambiguous_date_is_refused_until_the_order_is_stated(read_rows):
    ambiguous = row(at="03/04/2025 10:20:30")
    with pytest.raises(ReadError, match=f"{MAIN}, line 2: timestamp .* --set date_order=dmy"):
        read_rows(ambiguous)
    assert read_rows(ambiguous, date_order="dmy").entries[0].run.observed_at.month == 4
    with pytest.raises(ReadError, match="--set date_order: 'us' is none of"):
        read_rows(ambiguous, date_order="us")


def test_a_table_whose_times_lost_their_seconds_is_refused(read_rows):
    with pytest.raises(ReadError, match=f"{MAIN}, line 2: .* lost its seconds; format the column"):
        read_rows(row(at="1/15/2025 10:20"))


def test_a_header_alone_holds_no_results(read_rows):
    assert read_rows().total == 0
