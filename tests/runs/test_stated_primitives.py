"""Reading what someone says that their results measure."""

import random

import pytest

from runs.vocabulary.mappings import case_of
from runs.vocabulary.mappings.stated import LABELS, BadStatement, read_statement, with_statement
from runs.vocabulary.primitives import PRIMITIVES
from sources.kit import build
from tests.support.entries import make_entry

OPERATION = make_entry().operation


def workload(dtypes=("bf16",), **axes):
    tensors = {f"input_{place}": {"shape": [8, 512], "dtype": dtype} for place, dtype in enumerate(dtypes, 1)}
    return build.workload(build.metadata("swept", labels={"kept": "yes"}), OPERATION, axes=axes, tensors=tensors)


SWEPT = workload(m=16, n=32, k=64, seq_len=100, batch=2)
ATTENTION = "context=SeqLen, heads=32, kv_heads=8, head_dim=128"


@pytest.mark.parametrize(
    ("statement", "key"),
    [
        ({"primitive": "gemm"}, "gemm/forward/bf16//16,32,64"),
        ({"primitive": "GEMM", "axes": "m=N, n=M"}, "gemm/forward/bf16//32,16,64"),
        ({"primitive": "rms_norm", "axes": "tokens = batch * seq len; hidden=4096"}, "rmsnorm/forward/bf16//200,4096"),
        ({"primitive": "softmax", "axes": "tokens=2×m hidden=input_1[1]", "pass": "full"}, "softmax/full/bf16//32,512"),
        (
            {"primitive": "gemm", "precision": "int4", "variant": "weights-only"},
            "gemm/forward/int4/weights-only/16,32,64",
        ),
        (
            {"primitive": "attention-decode", "axes": ATTENTION, "variant": "uneven + fp8-kv"},
            "attention-decode/forward/bf16/fp8-kv+uneven/2,100,32,8,128,0",
        ),
    ],
)
def test_a_statement_gives_a_case_that_its_labels_keep_under_the_same_digest(statement, key):
    case = read_statement(statement, SWEPT)
    labelled = with_statement(SWEPT, case)
    assert (case.key, case_of(labelled, OPERATION).key) == (key, key)
    assert (labelled.digest, labelled.label("kept")) == (SWEPT.digest, "yes")


@pytest.mark.parametrize(
    ("statement", "part", "cause"),
    [
        ({"primitive": "conv"}, "primitive", "'conv' is none of gemm, "),
        ({"axes": "m=1"}, "primitive", "name one, or leave out axes"),
        ({"primitive": "rmsnorm", "axes": "tokens=m"}, "axes", "needs hidden=…; the result has m = 16, n = 32"),
        ({"primitive": "gemm", "axes": "rows=1"}, "axes", "no axis 'rows'; its axes are m, n, k"),
        ({"primitive": "gemm", "axes": "m=rows"}, "axes", "'rows' is neither a whole number.*seq_len = 100"),
        ({"primitive": "gemm", "axes": "m=4,096"}, "axes", "'096' should be an axis and its size"),
        ({"primitive": "gemm", "axes": "m=1.5"}, "axes", "'1.5' is neither a whole number"),
        ({"primitive": "gemm", "axes": "m=1, M=2"}, "axes", "m is given twice"),
        ({"primitive": "gemm", "axes": "m=0"}, "axes", "m should be from 1 to"),
        ({"primitive": "gemm", "axes": "m=9999999*9999999"}, "axes", "m should be from 1 to"),
        ({"primitive": "attention-decode", "axes": ATTENTION.replace("32", "12")}, "axes", "no multiple of kv_heads"),
        (
            {"primitive": "moe", "axes": "tokens=1 hidden=1 intermediate=1 experts=2 top_k=8"},
            "axes",
            "more than experts",
        ),
        ({"primitive": "gemm", "pass": "sideways"}, "pass", "none of forward, backward, full"),
        ({"primitive": "gemm", "variant": "turbo"}, "variant", "'turbo' is none of"),
        ({"primitive": "gemm", "precision": "fp8"}, "precision", "contradicts the result, which is in bf16"),
        ({"primitive": "gemm", "precision": "int64"}, "precision", "'int64' is none of"),
    ],
)
def test_a_statement_that_cannot_hold_is_refused_with_its_part_and_cause(statement, part, cause):
    with pytest.raises(BadStatement, match=cause) as refusal:
        read_statement(statement, SWEPT)
    assert refusal.value.part == part


def test_the_precision_is_never_guessed():
    for dtypes, cause in (((), "names no dtype"), (("fp8_e4m3", "fp32"), "inputs are in fp32, fp8")):
        with pytest.raises(BadStatement, match=cause):
            read_statement({"primitive": "gemm"}, workload(dtypes, m=1, n=2, k=3))
        assert (
            read_statement({"primitive": "gemm", "precision": "e4m3"}, workload(dtypes, m=1, n=2, k=3)).dtype == "fp8"
        )


def test_any_labels_give_a_case_that_survives_being_stored_or_none():
    choose, mapped = random.Random(14), 0
    sizes = ["1", "8", "64", "m", "k*batch", "input_1[0]"] * 8 + ["0", "-1", "²", "", "9" * 30, "=", "*", "input_9[0]"]
    for _ in range(500):
        primitive = choose.choice(list(PRIMITIVES.values()))
        axes = ",".join(f"{name}={choose.choice(sizes)}" for name in primitive.axes)[:200]
        about = build.metadata("swept", labels={LABELS["primitive"]: primitive.slug, LABELS["axes"]: axes})
        if case := case_of(SWEPT.model_copy(update={"metadata": about}), OPERATION):
            mapped += 1
            stored = type(SWEPT).model_validate(with_statement(SWEPT, case).to_json())
            assert case_of(stored, OPERATION) == case
    assert 100 < mapped < 450
