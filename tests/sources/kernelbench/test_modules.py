import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.readers.kernelbench.module import Input, read_signature
from sources.readers.kernelbench.module.values import Unreadable
from tests.support.kernelbench import module_text


def signature(top="n = 4", body="return [torch.rand(n)]", init="[]"):
    functions = f"def get_inputs():\n    {body}\ndef get_init_inputs():\n    return {init}\n"
    return read_signature(f"import torch\n{top}\n{functions}".encode())


@pytest.mark.parametrize(
    ("top", "arguments", "shape", "axes"),
    [
        ("N = 2 * 8", "N, 3, N * 2", ("n", 3, 32), {"n": 16}),
        ("h = w = 1\nh = w = 64", "h, w", ("h", "w"), {"h": 64, "w": 64}),
        ("d, (h, w) = 2, (3, 4)\nd += 1", "(d, w)", ("d", "w"), {"d": 3, "w": 4}),
        ("c = 10\nshape = (c, 2 ** 3)", "5, *shape", (5, "c", 8), {"c": 10}),
        ("c = 10\nshape = (c,)\nc = 20", "*shape, c", (10, "c"), {"c": 20}),
        ("a: int = 3\nb = a", "size=[b] * 2 + [a]", ("b", "b", "a"), {"a": 3, "b": 3}),
        ("N = 2\nn = 3", "N, n", ("n", 3), {"n": 2}),
        ("s = (7, 8)\nunused = load()", "s[-1]", (8,), {}),
        ("n = 2\nif __name__ == '__main__':\n    n = 3", "n", ("n",), {"n": 2}),
    ],
)
def test_a_bare_name_stays_an_axis_and_the_rest_become_numbers(top, arguments, shape, axes):
    found = signature(top, f"return [torch.randn({arguments})]")
    assert (found.tensors[0].shape, dict(found.axes)) == (shape, axes)


@pytest.mark.parametrize(
    ("expression", "dtype"),
    [
        ("torch.rand(n)", "fp32"),
        ("torch.rand(n, device=pick(), dtype=torch.float16)", "fp16"),
        ("torch.rand(n, dtype=torch.half).to(torch.bfloat16)", "bf16"),
        ("torch.randint(0, config.vocab_size, (n,))", "int64"),
        ("torch.randint(2, (n,)).bool().float() * 2 - 1", "fp32"),
        ("(torch.rand(n).half() * torch.rand(())).softmax(dim=-1)", "fp16"),
    ],
)
def test_the_dtype_is_the_last_cast_else_the_keyword_else_the_default(expression, dtype):
    assert [tensor.dtype for tensor in signature(body=f"return [{expression}]").tensors] == [dtype]


def test_tensors_are_named_by_their_variable_or_their_position():
    body = (
        "s = torch.rand(()); A = torch.rand(n, n) * s; A = (A + A.T) / 2; B = torch.triu(torch.rand(n, 2)); "
        "mask = torch.randint(0, 2, A.shape).bool(); return [A, B, mask]"
    )
    assert signature(body=body).tensors == (
        Input("a", ("n", "n"), "fp32"),
        Input("input_3", ("n", 2), "fp32"),
        Input("mask", ("n", "n"), "bool"),
    )


def test_scalars_are_the_bare_numbers_that_are_no_axes():
    found = signature(
        "n = 4\nEps = 1e-5\nlow = -1\nbias = True\nkernel = (3, 3)\nhidden = 9",
        "s = 3.14; return [torch.rand(n), s]",
        "[n, Eps, low, bias, kernel, (hidden, 1), 7, make()]",
    )
    assert dict(found.scalars) == {"s": 3.14, "eps": 1e-5, "low": -1}


@pytest.mark.parametrize(
    "body",
    [
        "return [torch.ones(n)]",
        "return [torch.rand_mix(n)]",
        "return [torch.rand(n).view(2, 2)]",
        "return [torch.rand(n) + torch.rand(n, n)]",
        "return [torch.rand(n, n)[0]]",
        "return [torch.randint(0, 2, (n,)) / 2]",
        "return [torch.randint(0, 2, (n,)) * 0.5]",
        "return [torch.rand(n) > 0.5]",
        "return [torch.rand(n / 2)]",
        "return [torch.rand(-n)]",
        "return [torch.rand(n, dtype=torch.complex64)]",
        "return [torch.rand(n) for _ in range(2)]",
        "return [torch.rand(n), [1, 2]]",
        "x = torch.rand(n); return [x, x]",
        "x = torch.rand(n); y = torch.rand(n); return [x]",
        "x = torch.rand(n); x.resize_(2); return [x]",
        "return []",
    ],
)
def test_inputs_that_are_not_certain_are_refused_with_their_line(body):
    with pytest.raises(Unreadable, match=r"^line 4: `"):
        signature(body=body)


@pytest.mark.parametrize(
    "top",
    [
        "n = 4\nif fast:\n    n = 8",
        "n = 4\nfor n in range(9): pass",
        "n = 4\nfrom sizes import n",
        "n = 4\nfrom sizes import *",
        "n = 4\ndel n",
        "n = 4\nx = (n := 8)",
        "n = 4\ndef grow():\n    global n\n    n = 8\ngrow()",
        "n = [4]\nalias = n\nalias.append(2)",
        "n = [4]\nn[0] = 2",
        "n = [4]\ndef grow(): n.append(2)\ngrow()",
        "n = 4\ntorch.set_default_dtype(torch.half)",
        "n = 4\ntorch.rand = other",
        "n = 9 ** 9 ** 9",
        "n = 1 << 10 ** 12",
        "n = 1 // 0",
        "n = [1] * 10 ** 12",
        "n = 2\n" + "n = n * n\n" * 50,
        "n = " + "1 + " * 200 + "1",
        "n = " + "1 + " * 50_000 + "1",
        "n = 1\n" * 30_000,
        "n = 4\0",
    ],
    ids=lambda top: top[:40].replace("\0", ""),
)
def test_a_size_that_cannot_be_followed_within_bounds_is_refused(top):
    with pytest.raises(Unreadable):
        signature(top)


def test_a_downloaded_configuration_is_no_scalar_but_an_unknown_value_might_be():
    assert signature("n = 4\nconfig = AutoConfig.from_pretrained('a')", init="[config]").scalars == ()
    with pytest.raises(Unreadable, match=r"line 3: `compute\(\)`"):
        signature("n = 4\nscale = compute()", init="[scale]")


def test_the_module_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    assert signature(f"n = 4\nopen({str(marker)!r}, 'w')").axes == (("n", 4),)
    assert not marker.exists()


sums = st.recursive(
    st.integers(0, 50).map(str) | st.just("n"),
    lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "//", "%"]), inner).map(
        lambda parts: f"({' '.join(parts)})"
    ),
    max_leaves=8,
)


@given(sums)
def test_arithmetic_agrees_with_python(expression):
    try:
        expected = eval(expression, {"n": 7})
    except ZeroDivisionError:
        with pytest.raises(Unreadable, match="by zero"):
            signature(f"n = 7\nk = {expression}", init="[k]")
    else:
        assert signature(f"n = 7\nk = {expression}", init="[k]").scalars == (("k", expected),)


expressions = st.recursive(
    st.sampled_from(["n", "2", "-1", "0.5", "1j", "'a'", "None", "()", "torch", "torch.half", "torch.rand(n)"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *(f"({{}} {op} {{}})" for op in ("+", "*", "/", "**", "<<", "@")),
                *("[{}, *{}]", "({})[{}]", "torch.randint({}, {})", "torch.rand({}, dtype={})"),
                *("({}).to({})", "({}).T", "({}).shape", "torch.triu({})", "(-{})"),
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(expressions, expressions)
def test_any_expression_gives_whole_sizes_or_a_refusal(value, returned):
    try:
        found = signature(f"n = 3\nk = {value}", f"return [torch.rand(2), {returned}]", "[k]")
    except Unreadable as refusal:
        assert str(refusal).startswith("line ")
    else:
        assert all(type(size) is int and size >= 0 for item in found.tensors for size in found.sizes(item))


@given(st.integers(0, len(module_text())), st.binary(max_size=4))
def test_a_damaged_module_gives_a_signature_or_a_refusal(position, damage):
    whole = module_text().encode()
    try:
        assert len(read_signature(whole[:position] + damage + whole[position + 1 :]).tensors) == 1
    except Unreadable as refusal:
        assert str(refusal)
