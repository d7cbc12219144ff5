import pytest

from sources.kit.reader import ReadError
from sources.readers.triton_csv import READER
from tests.support.own_files import TABLE, read, request_for


@pytest.fixture
def table(tmp_path):
    def read_table(text, **settings):
        (tmp_path / "t.csv").write_text(text)
        return read("triton-csv", tmp_path / "t.csv", settings)

    return read_table


def figures(result):
    return [(e.implementation.title, e.workload.spec.axes, e.run.spec.timing.primary_ns) for e in result[0]]


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        "Vector addition\n\n" + TABLE,
        TABLE.replace("Mine,Torch", "Mine (ms),Torch (ms)"),
        TABLE.replace("Mine,Torch", "Mine (Time (ms)),Torch (Time (ms))"),
    ],
)
def test_a_saved_or_newer_table_reads_like_the_plain_one(table, text):
    assert figures(table(text)) == figures(table(TABLE))
    assert figures(table(text))[0] == ("Mine", {"n": 1024}, 15_520)


def test_the_unit_is_never_guessed(table):
    with pytest.raises(ReadError, match=r"add --set unit=ms\|us"):
        table("N,A (ms)\n1,2.5\n", unit="")
    for caption in ("GB/s", "us", "tokens/s"):
        with pytest.raises(ReadError, match="contradicts the column"):
            table(f"N,A ({caption})\n1,2.5\n")
    assert figures(table("N,A (FP8)\n1,2.5\n", unit="µs")) == [("A (FP8)", {"n": 1}, 2500)]


def test_several_swept_columns_are_found_or_asked_for(table):
    entries, _ = table("M,K,causal,A\n1.0,8.0,True,0.123456\n2.0,8.0,True,0.2\n")
    assert (entries[0].workload.spec.axes, entries[0].operation.label("variant")) == ({"k": 8, "m": 1}, "causal = True")
    with pytest.raises(ReadError, match=r"add --set swept=1\|2"):
        table("M,K,A\n1,8,30\n2,8,40\n")
    assert len(table("M,K,A\n1,8,30\n2,8,40\n", swept="1")[0]) == 4


def test_an_ambiguous_decimal_mark_is_asked_for(table, tmp_path):
    with pytest.raises(ReadError, match=r"add --set decimal=point\|comma"):
        table("N;A\n1;1,234\n")
    assert figures(table("N;A\n1;1,234\n", decimal="comma"))[0][2] == 1_234_000
    asked = READER.ask(request_for("triton-csv", tmp_path / "t.csv"))
    assert [each.key for each in asked if each.is_required] == ["gpu", "machine", "operation", "unit", "decimal"]


def test_sizes_in_the_last_column_are_not_taken_for_times(table):
    with pytest.raises(ReadError, match="put the swept columns first"):
        table("A,N\n0.015520,1024.0\n")


def test_every_cell_is_accounted_for(table):
    entries, skipped = table("N,A,B\n1.0,0.0,0.1\n2.0,,nan\n1.0,-0.5,0.3\n", baseline="b")
    assert entries[0].implementation.is_baseline and "one decimal" in entries[0].provenance.remarks[-1]
    causes = ("rounded to zero", "is empty", "no number", "not between", "same as line 2")
    assert all(cause in each.reason for cause, each in zip(causes, skipped, strict=True))
    assert skipped[0].item == "line 2, A"
