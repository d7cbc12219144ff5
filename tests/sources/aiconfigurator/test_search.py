from runs.models import Operation
from runs.queries.group_labels import differences
from runs.queries.operation_groups import OperationGroups
from runs.search.answers import search
from tests.support.aiconfigurator import write_table
from tests.support.commands import imported


def test_people_find_the_case_that_they_mean(db, tmp_path):
    write_table(tmp_path, [{"m": 1}, {}, {"gemm_dtype": "nvfp4"}])
    write_table(tmp_path, table="context_attention")
    write_table(tmp_path, table="generation_attention")
    imported("aiconfigurator", tmp_path)
    for query, label in {
        "gemm h100 bf16 4096": "m = 4096 · n = 4096 · k = 4096 · bf16",
        "matmul 4096x4096 bf16": "m = 4096 · n = 4096 · k = 4096 · bf16",
        "gemm 1x4096x4096": "m = 1 · n = 4096 · k = 4096 · bf16",
        "nvfp4 gemm": "m = 4096 · n = 4096 · k = 4096 · nvfp4",
        "decode attention h100": "batch = 64 · context = 4096 · heads = 32 · kv_heads = 8 · head_dim = 128 · bf16",
    }.items():
        answer = search(query)
        assert (answer.is_exact, answer.hits[0].group.workload.label) == (True, label)


def test_a_kernel_that_does_less_work_is_no_rival(db, tmp_path):
    windowed = [{"window_size": 8192, "step": 16383, "kv_cache_dtype": "fp8"}]
    write_table(tmp_path, windowed, table="generation_attention")
    # Its collector takes this window for fixed chunks.
    write_table(tmp_path, windowed, table="generation_attention", framework="sglang", version="0.5.14")
    imported("aiconfigurator", tmp_path, "--set=select=all")
    answer = search("decode attention h100")
    assert (len(answer.selections), answer.rivals, answer.has_no_rival) == (2, [], True)


def test_a_picker_names_only_the_setting_that_changed(db, tmp_path):
    write_table(tmp_path, [{}, {"moe_dtype": "fp8_block"}], table="moe")
    imported("aiconfigurator", tmp_path, "--set=select=all")
    plain, scaled = sorted(OperationGroups.of(Operation.objects.get()).listed, key=lambda group: group.dtypes)
    assert differences(scaled, plain, ignored="dtypes") == ["with block scales"]
