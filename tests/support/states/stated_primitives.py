"""Previews of results with a stated primitive."""

from tests.support.cast import signed_in
from tests.support.submissions import previewed, published

TABLE = {"gpu": "NVIDIA H100 80GB HBM3", "operation": "Stated", "unit": "us", "dtype": "bf16"}
GEMM = {"primitive": "gemm", "axes": "n=4096, k=4096"}


def fill(folder):
    pass


def visits(client_of):
    author, other = signed_in("stating", "user"), signed_in("agreeing", "user")
    published(author, b"M,Mine\n4096,332.5\n", "gemm.csv", **TABLE, **GEMM)
    published(author, b"M,Mine\n1,20.5\n", "unstated.csv", **TABLE)
    for sender in (author, other):
        published(sender, b"M,Mine\n2,20.5\n", "shared.csv", **TABLE)
    many = "".join(f"{size},20.5\n" for size in range(3, 210))
    for rows, answers in (
        ("4096,166.5,664.5\n8192,100.5,700.5\n1,20.5,30.5\n2,20.5,30.5\n", {}),
        ("4096,494.5,300.5\n8192,500.5,310.5\n", {"unit": "TFLOPS"}),
        (many, {"gpu": "Homemade", "axes": "m=1, n=2, k=3"}),
    ):
        header = "M,Mine\n" if rows is many else "M,Mine,Other\n"
        submission = previewed(author, (header + rows).encode(), "gemm.csv", **TABLE | GEMM | answers)
        yield "user", f"a preview with a primitive and {answers}", author.get(submission.get_absolute_url())
