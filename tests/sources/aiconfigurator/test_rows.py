import hashlib
import random

import pyarrow.parquet as pq
import pytest

from runs.vocabulary.gpus import find_gpu
from sources.kit.reader import ReadError
from sources.readers.aiconfigurator.rows import BORROWED, NOT_SELECTED, REPEATED
from sources.readers.aiconfigurator.selection import neighbours
from tests.support.aiconfigurator import CASES, read, write_table

NEWEST = {"vllm": "0.24.0", "sglang": "0.5.14", "trtllm": "1.3.0rc20"}


def groups(top, table, **rows):
    """The frameworks in each comparison group, given one row for each."""
    for framework, row in rows.items():
        write_table(top, [row], table=table, framework=framework, version=NEWEST[framework])
    found = {}
    for entry in read(top, select="all").entries:
        found.setdefault(entry.comparison_key, []).append(entry.run.external_id.split("/")[2])
    return sorted(map(" ".join, found.values()))


def test_a_run_names_its_framework_version_and_kernel(tmp_path):
    write_table(tmp_path, [{"kernel_source": "vllm_some_kernel", "version": "0.24.1.dev1+gabc", "power": 512.26}])
    (entry,) = read(tmp_path).entries
    code = entry.implementation
    assert (entry.project.spec.name, code.revision, code.spec.callable.symbol, code.title) == (
        "vLLM",
        "0.24.1.dev1+gabc",
        "vllm_some_kernel",
        "vLLM 0.24.1.dev1+gabc · some kernel",
    )
    assert entry.run.spec.timing.primary_ns == 2_000_000
    assert [(each.metric, each.value) for each in entry.run.spec.measurements] == [("power", 512.3)]
    assert entry.environment.spec.software.to_json() == {}
    assert entry.provenance.undated
    assert "date of this measurement is unknown" in entry.provenance.remarks[0]


def test_the_runs_of_one_case_come_together_however_the_tables_are_cut_up(tmp_path, monkeypatch):
    monkeypatch.setattr("sources.readers.aiconfigurator.rows._BATCH_ROWS", 2)
    monkeypatch.setattr("sources.readers.aiconfigurator.rows._PIECE_ROWS", 2)
    write_table(tmp_path, [{"m": 3}, {"m": 2}, {"m": None}, {"m": 1}, {"m": 2, "latency": 4.0}])
    write_table(tmp_path, [{"m": 2}, {"m": 4}, {"m": 1}], framework="sglang", version="0.5.14")
    results = read(tmp_path, select="all")
    assert [(entry.workload.spec.axes["m"], entry.project.spec.name) for entry in results.entries] == [
        *((1, "SGLang"), (1, "vLLM"), (2, "SGLang"), (2, "vLLM"), (3, "vLLM"), (4, "SGLang"))
    ]
    assert results.entries[3].run.spec.timing.primary_ns == 3_000_000
    assert [skipped.item.rpartition(", ")[2] for skipped in results.skipped] == ["row 3"]


def test_a_column_that_holds_objects_in_place_of_text_is_named(tmp_path):
    write_table(tmp_path, [{"device": {"device": "NVIDIA H100"}}])
    with pytest.raises(ReadError, match="its column device cannot be read as string"):
        read(tmp_path)


def test_the_context_of_a_decoding_step_includes_the_new_token(tmp_path):
    write_table(tmp_path, table="generation_attention")
    (entry,) = read(tmp_path).entries
    assert entry.workload.spec.axes == {"batch": 64, "context": 4096, "heads": 32, "kv_heads": 8, "head_dim": 128}


@pytest.mark.parametrize(
    ("table", "row", "expected"),
    [
        ("gemm", {}, ["sglang trtllm vllm"]),
        ("gemm", {"gemm_dtype": "fp8"}, ["sglang trtllm vllm"]),
        ("gemm", {"gemm_dtype": "fp8_block"}, ["sglang trtllm", "vllm"]),
        ("moe", {"moe_dtype": "fp8_block"}, ["sglang trtllm vllm"]),
        ("context_attention", {"window_size": 128}, ["sglang trtllm vllm"]),
        ("context_attention", {"kv_cache_dtype": "fp8"}, ["sglang trtllm", "vllm"]),
        ("context_attention", {"head_dim": 192}, ["sglang", "trtllm vllm"]),
        ("context_attention", {"window_size": 8192}, ["sglang trtllm vllm"]),
        ("context_attention", {"window_size": 8192, "isl": 16384}, ["sglang", "trtllm vllm"]),
        ("generation_attention", {"kv_cache_dtype": "fp8"}, ["sglang trtllm vllm"]),
        ("generation_mla", {"kernel_source": "flash_attention"}, ["sglang trtllm", "vllm"]),
        ("context_mla", {"kernel_source": "trtllm_mla"}, ["sglang trtllm", "vllm"]),
        ("context_mla", {"kernel_source": "flash_attention"}, ["sglang", "trtllm", "vllm"]),
    ],
)
def test_frameworks_rank_together_only_where_they_were_timed_alike(tmp_path, table, row, expected):
    assert groups(tmp_path, table, vllm=row, sglang=row, trtllm=row) == expected


@pytest.mark.parametrize(
    ("table", "kernel"), [("moe", "moe_torch_flow_min_latency"), ("gemm", "trt_flow_/smooth_quant_gemm")]
)
def test_some_of_tensorrt_llms_kernels_rank_apart(tmp_path, table, kernel):
    assert groups(tmp_path, table, vllm={}, trtllm={"kernel_source": kernel}) == ["trtllm", "vllm"]


@pytest.mark.parametrize(
    ("system", "version", "family"),
    [("h100_sxm", "0.19.0", "graph"), ("rtx_pro_6000_server", "0.19.0", "no_graph"), ("l40s", "0.30.0", "no_graph")],
)
def test_vllms_block_scaled_gemm_had_a_graph_in_its_oldest_tables(tmp_path, system, version, family):
    write_table(tmp_path, [{"gemm_dtype": "fp8_block"}], system=system, version=version)
    assert read(tmp_path).entries[0].protocol.spec.comparability.family == f"aiconfigurator_gemm_{family}"


@pytest.mark.parametrize("table", CASES)
def test_every_column_of_a_case_keeps_runs_apart(tmp_path, table):
    fixed = {"beam_width", "tp_size", "isl" if table.startswith("generation") else "step"}
    changed = [
        {column: "balanced" if column == "distribution" else "fp8" if isinstance(value, str) else value * 2}
        for column, value in CASES[table].items()
        if column not in fixed
    ]
    write_table(tmp_path, [{}, *changed], table=table)
    entries = read(tmp_path, select="all").entries
    assert len({entry.comparison_key for entry in entries}) == len(changed) + 1
    assert len({entry.run.external_id for entry in entries}) == len(changed) + 1


def test_a_window_that_is_zero_null_or_absent_is_none(tmp_path):
    digests = set()
    for row in ({}, {"window_size": 0}, {"window_size": None}):
        write_table(tmp_path, [row], table="context_attention")
        (entry,) = read(tmp_path).entries
        digests.add(entry.run.digest)
    assert len(digests) == 1


def test_repeats_are_averaged(tmp_path):
    write_table(tmp_path, [{"latency": 1.0}, {"latency": 4.0, "tp_size": 4}, {"latency": 2.0}], table="context_mla")
    results = read(tmp_path)
    timing = results.entries[0].run.spec.timing
    assert (timing.samples, timing.latency_ns.statistics()) == (3, {"mean": 2_333_333, "min": 10**6, "max": 4 * 10**6})
    assert (results.total, results.left_out) == (1, {REPEATED: 2})


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_rows_nor_the_selection_changes_a_digest(tmp_path, seed):
    draw = random.Random(seed)
    rows = [
        {"m": draw.choice([1, 3, 64, 4096]), "kernel_source": draw.choice("ab"), "latency": draw.uniform(0.01, 9)}
        for _ in range(30)
    ]
    write_table(tmp_path, rows)
    everything = read(tmp_path, select="all")
    draw.shuffle(rows)
    write_table(tmp_path, rows)
    selected = read(tmp_path)
    assert read(tmp_path, select="all").digests == everything.digests
    assert selected.digests == {each.run.digest for each in everything.entries if each.workload.spec.axes["m"] != 3}
    assert selected.left_out[NOT_SELECTED] == sum(row["m"] == 3 for row in rows)
    assert all(results.total + sum(results.left_out.values()) == 30 for results in (everything, selected))


@pytest.mark.parametrize(
    ("usual", "second"), [("trtllm_mha", "triton"), ("trtllm_mha", "flashinfer"), ("flashinfer", "triton")]
)
def test_two_kernels_of_one_case_are_rivals_and_the_usual_one_has_its_history(tmp_path, usual, second):
    rows = [{"kernel_source": usual}, {"kernel_source": second}]
    write_table(tmp_path, rows, table="context_attention", framework="sglang")
    entries = {entry.implementation.spec.callable.symbol: entry for entry in read(tmp_path).entries}
    assert entries[second].comparison_key == entries[usual].comparison_key
    assert entries[second].run.external_id == f"{entries[usual].run.external_id}/{second}"


@pytest.mark.parametrize(
    "device",
    [
        *("NVIDIA B300 SXM6 AC", "NVIDIA GB200", "NVIDIA GB300", "NVIDIA RTX PRO 6000 Blackwell Server Edition"),
        *("Intel(R) Arc(TM) Pro B60 Graphics", "Intel(R) Graphics [0xe211]", "NVIDIA H200"),
    ],
)
def test_an_environment_states_its_gpus_vendor_and_architecture(tmp_path, device):
    write_table(tmp_path, [{"device": device}])
    stated, known = read(tmp_path).entries[0].environment.spec.hardware, find_gpu(device).hardware
    assert (stated.vendor, stated.architecture) == (known.vendor, known.architecture)


def test_tables_copied_from_the_gb300_are_no_results_of_the_b300(tmp_path):
    write_table(tmp_path, [{"device": "NVIDIA GB300"}], system="b300_sxm")
    write_table(tmp_path, [{"device": "NVIDIA GB300"}], system="gb300")
    results = read(tmp_path)
    assert ([entry.run.external_id.split("/")[1] for entry in results.entries], results.left_out) == (
        ["gb300"],
        {BORROWED: 1},
    )


@pytest.mark.parametrize(
    ("size", "expected"),
    [(4096, {4096}), (14336, {12288, 16384}), (28672, {16384, 51200}), (2112, {2048}), (10**6, {65536})],
)
def test_a_size_that_the_grid_lacks_keeps_its_nearest_neighbours(size, expected):
    assert neighbours(size) == expected


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        *(({"latency": bad}, "its latency") for bad in (None, 0.0, -1.0, float("nan"), float("inf"), 1e-9)),
        ({"batch_size": 0}, "its batch_size is missing or too small"),
        ({"batch_size": None}, "its batch_size is missing or too small"),
        ({"batch_size": 2**60}, "does not fit a manifest"),
        ({"step": 16}, "its step is not 0"),
        ({"kernel_source": " "}, "its kernel_source is empty"),
        ({"kernel_source": "a\0b"}, "does not fit a manifest"),
        ({"framework": "SGLang"}, "its framework is not its folder's, vllm"),
        ({"version": "nightly"}, "no PEP 440 version"),
        ({"kv_cache_dtype": "fp3"}, "its precision, 'fp3', is unknown"),
    ],
)
def test_a_bad_row_is_skipped_and_the_rest_is_read(tmp_path, row, reason):
    write_table(tmp_path, [{"isl": 16}, row], table="context_attention")
    results = read(tmp_path, select="all")
    (skipped,) = results.skipped
    assert reason in skipped.reason
    assert skipped.item.startswith("h100_sxm/attention/vllm/0.24.0/context_attention_perf.parquet, ")
    assert len(results.entries) == 1


def rewritten(change):
    return lambda path: pq.write_table(change(pq.read_table(path)), path)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-20]), "no readable Parquet table"),
        (lambda path: path.write_text("version https://git-lfs.github.com/spec/v1\n"), "no readable Parquet table"),
        (rewritten(lambda table: table.drop_columns("m")), "it has no column m"),
        (rewritten(lambda table: table.append_column("m", table["m"])), "two columns named 'm'"),
        (rewritten(lambda table: table.append_column("split_k", table["m"])), "does not know, 'split_k'"),
        (rewritten(lambda table: table.drop_columns("m").append_column("m", [[1.5]])), "column m cannot be read"),
    ],
)
def test_a_bad_table_costs_no_other_and_no_older_one_takes_its_place(tmp_path, damage, reason):
    write_table(tmp_path, version="0.19.0")
    damage(write_table(tmp_path))
    with pytest.raises(ReadError, match=f"vllm/0.24.0/gemm_perf.parquet: .*{reason}"):
        read(tmp_path)
    write_table(tmp_path, framework="sglang")
    results = read(tmp_path)
    assert [entry.project.spec.name for entry in results.entries] == ["SGLang"]
    assert [reason in skipped.reason for skipped in results.skipped] == [True]


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("sources.readers.aiconfigurator.rows.MAX_ROWS", 1)
    write_table(tmp_path, [{}, {}])
    with pytest.raises(ReadError, match="it has 2 rows, and the limit is 1"):
        read(tmp_path)


def test_the_digests_of_what_the_slice_lacks_never_change(tmp_path):
    precisions = ["fp8", "fp8_static", "nvfp4", "sq", "int8_wo", "int4_wo", "w4afp8", "w4a16_mxfp4", "w4a8_mxfp4_mxfp8"]
    write_table(tmp_path, [{"gemm_dtype": name} for name in precisions])
    write_table(tmp_path, [{"device": "Intel(R) Graphics [0xe211]", "power": 90.0}], system="b60")
    write_table(tmp_path, [{"kernel_source": "trt_flow_plugin"}], framework="trtllm")
    write_table(tmp_path, [{"kernel_source": "moe_torch_flow_min_latency"}], table="moe", framework="trtllm")
    write_table(tmp_path, [{"kv_cache_dtype": "fp8"}], table="context_attention")
    forms = [{"window_size": 8192, "isl": 16384}, {"head_dim": 192}]
    write_table(tmp_path, forms, table="context_attention", framework="sglang")
    digests = sorted(read(tmp_path, select="all").digests)
    assert (len(digests), hashlib.sha256("".join(digests).encode()).hexdigest()[:12]) == (15, "bb58d147ee30")
