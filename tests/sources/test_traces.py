import json

import pytest

from sources.kit.reader import ReadError
from sources.readers.recognition import recognise
from tests.support.needs import shared
from tests.support.own_files import definition, read, trace


@pytest.fixture
def upload(tmp_path):
    def read_upload(*documents, **settings):
        for number, document in enumerate(documents):
            (tmp_path / str(number)).write_text(json.dumps(document))
        return read(recognise(tmp_path), tmp_path, settings)

    return read_upload


def test_uploaded_files_are_told_apart_by_content(upload):
    spec = {"languages": ["triton"], "entry_point": "/home/alice/k.py::run"}
    sources = [{"path": "k.py", "content": "# /home/alice/k.py"}]
    solution = {"name": "mine", "definition": "double", "spec": spec, "sources": sources}
    (entry,), skipped = upload(trace(), solution, definition(), trace()["workload"], {"other": 1})
    assert (entry.workload.spec.tensors["x"].shape, entry.artifacts) == ([128], (b"# ~/k.py",))
    assert [each.item for each in skipped] == ["4, line 1"] and "alice" not in repr(entry)


def test_a_trace_without_its_definition_keeps_its_axes(upload):
    (entry,), _ = upload(trace(), dtype="bf16")
    assert (entry.workload.spec.axes, entry.workload.spec.dtypes) == ({"n": 64}, ["bf16"])
    assert entry.operation.spec.inputs[0].tensor.dtype == "opaque"


def test_a_sol_execbench_trace_is_a_median_with_its_tolerance():
    entry = read("traces", shared("data/sol-execbench"))[0][0]
    assert (entry.statistic, entry.run.spec.timing.primary_ns) == ("median", 36_288)
    assert entry.workload.spec.correctness.required_matched_ratio == 0.99


def test_a_failure_names_no_account_or_host(upload):
    environment = {"hardware": "B200", "libs": {"hostname": "gpu7"}}
    (entry,), _ = upload(trace(status="REWARD_HACK", log="/home/alice/x: alice cheated", environment=environment))
    assert entry.run.spec.status == "suspected_reward_hack"
    assert "alice" not in repr(entry) and "gpu7" not in repr(entry)


def test_nothing_is_shared_with_the_upstream(tmp_path):
    for folder, document in (("traces", trace()), ("definitions", definition())):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "double.json").write_text(json.dumps(document))
    (own,), (theirs,) = read("traces", tmp_path)[0], read("flashinfer", tmp_path)[0]
    for part in ("operation", "workload", "implementation", "protocol"):
        assert getattr(own, part).digest != getattr(theirs, part).digest


@pytest.mark.parametrize("expression", ["9**9**9", "N / 0", "N / 5", "open(N)", "Z", "-N", "("])
def test_an_axis_that_cannot_be_derived_skips_the_trace(upload, expression):
    entries, (skipped,) = upload(trace(), definition(expression))
    assert not entries and "the axis M" in skipped.reason


def test_a_trace_from_the_future_is_skipped(upload):
    assert "future" in upload(trace(timestamp="2999-01-01T00:00:00"))[1][0].reason


def test_a_folder_without_traces_is_refused():
    with pytest.raises(ReadError, match="found no trace"):
        read("traces", shared("data/sol-execbench/examples"))
