"""The examples in docs/maintainers/adding-a-source.md, run as they stand there."""

import re

import pytest

from runs.models import Run
from sources.kit.reader import Reader, ReadError
from sources.readers.recognition import recognise
from sources.registry import READERS, UPSTREAMS
from tests.support.commands import counts, imported
from tests.support.kernelbench import FakeUpstream
from tests.support.needs import PROJECT
from tests.support.own_files import TABLE, nvbench, read

MANUAL = (PROJECT / "docs/maintainers/adding-a-source.md").read_text()
TIMINGS, GIT_READER, REPORT, FILE_READER = re.findall(r"^```\w+\n(.*?)^```", MANUAL, re.DOTALL | re.MULTILINE)


@pytest.fixture
def register(monkeypatch):
    def register_example(name, code):
        module = {}
        exec(code, module)
        monkeypatch.setitem(READERS, name, module["READER"])
        if module["READER"].source:
            monkeypatch.setitem(UPSTREAMS, name, module["READER"].source)

    return register_example


def test_the_example_upstream_is_imported_ranked_and_superseded(db, client, tmp_path, register):
    register("example", GIT_READER)
    upstream = FakeUpstream(tmp_path / "upstream")
    table = upstream.path / "results/timings.csv"
    table.parent.mkdir(exist_ok=True)
    table.write_text(TIMINGS + "softmax,8192,torch,NVIDIA H100 PCIe,failed,2026-03-05 08:00:00\n")
    upstream.commit()
    assert counts(imported("example", upstream.url)) == (2, 0, 0, 1)
    assert sorted(Run.objects.values_list("rank", "latency_ns")) == [(1, 12_500), (2, 25_000)]
    assert client.get(Run.objects.get(rank=1).get_absolute_url()).status_code == 200
    assert client.get("/sources/example").status_code == 200

    table.write_text(TIMINGS.replace("0.0125,2026-03-05", "0.0100,2026-03-06"))
    upstream.commit()
    assert counts(imported("example", upstream.url)) == (1, 1, 1, 0)


def test_the_example_format_is_recognised_and_imported(db, tmp_path, register):
    upload = tmp_path / "upload"
    upload.write_text(REPORT)
    with pytest.raises(ReadError, match="JSON of another kind"):
        recognise(upload)
    register("stopwatch", FILE_READER)
    assert counts(imported(recognise(upload), upload, "--set=machine=desk")) == (2, 0, 0, 0)
    assert sorted(Run.objects.values_list("latency_ns", flat=True)) == [4_500, 12_500]


def test_a_sweep_refuses_an_unknown_dtype_although_its_reader_never_asks_for_one(tmp_path, register):
    register("stopwatch", FILE_READER)
    (tmp_path / "upload").write_text(REPORT)
    with pytest.raises(ReadError, match="'quad' is none of fp32"):
        read("stopwatch", tmp_path / "upload", {"machine": "desk", "dtype": "quad"})


def test_a_new_reader_is_asked_after_the_others_and_before_the_one_for_any_table(tmp_path, monkeypatch):
    monkeypatch.setitem(READERS, "greedy", Reader(read=None, recognises=lambda start: True))
    (tmp_path / "json").write_text(nvbench())
    (tmp_path / "table").write_text(TABLE)
    assert (recognise(tmp_path / "json"), recognise(tmp_path / "table")) == ("nvbench", "greedy")


@pytest.mark.parametrize(
    ("header", "looks"),
    [("kernel_provider,y_value_50", "Liger-Kernel's own table"), ("Benchmark,Device Name", "NVBench's CSV")],
)
def test_a_reader_explains_a_table_of_its_tool_that_cannot_be_uploaded(tmp_path, header, looks):
    (tmp_path / "table").write_text(f"{header}\na,1\n")
    with pytest.raises(ReadError, match=f"this looks like {looks}"):
        recognise(tmp_path / "table")
