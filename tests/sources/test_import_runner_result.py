import copy
import gzip
import json
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from runs.catalog.lifecycle import append_event
from runs.manifests.runner_result import Result
from runs.models import Artifact, Run
from sources.imports.importing import import_source
from sources.kit.reader import ReadError
from sources.readers.runner_result.entries import summarise
from tests.support.commands import counts, imported
from tests.support.entries import fresh
from tests.support.kernelbench import FakeUpstream
from tests.support.needs import shared
from tests.support.reruns import SCHEMA, make_result, publish_measured
from tests.support.web import words

pytestmark = pytest.mark.django_db


def test_a_result_is_published_as_reproducible_in_valid_manifests(client):
    run = publish_measured(candidate="class ModelNew: pass", referenceSamplesNs=[3_000_000] * 100)
    assert (run.evidence, run.latency_ns, run.group.statistic, run.rank) == ("reproducible", 1_000_000, "median", 1)
    shown = words(client.get(run.get_absolute_url()))
    assert all(part in shown for part in ("my softmax", "64×128", "1 of 1 checks passed", "3.00 ms"))
    schemas = {json.loads(path.read_text())["properties"]["kind"]["const"]: path for path in _schema_files()}
    for document in client.get(f"/runs/{run.id}/manifest.json").json().values():
        Draft202012Validator(json.loads(schemas[document["kind"]].read_text())).validate(document)


def _schema_files():
    return shared("data/kernelindex-v1alpha1/schemas").glob("*.json")


def test_one_machines_results_are_ranked_together_and_a_newer_one_supersedes():
    eager, compiled = publish_measured(2000), publish_measured(1000, compile_mode="max-autotune")
    assert (fresh(compiled).speed_up, compiled.implementation.title) == (2, "torch.compile (inductor, max-autotune)")
    assert publish_measured(500, device={"uuid": "GPU-other"}).group_id != eager.group_id
    assert publish_measured(1900).supersedes == eager.id


def test_a_job_that_did_not_fit_does_not_supersede_a_measurement():
    measured = publish_measured()
    assert publish_measured(status="resource_exceeded", samplesNs=[]).supersedes is None
    assert fresh(measured).rank == 1


def test_cast_weights_are_not_ranked_against_uncast_ones():
    tokens = [{"shape": [8], "dtype": "int64"}]
    uncast, halved = (publish_measured(inputs=tokens, protocol={"castTo": dtype}) for dtype in (None, "fp16"))
    assert uncast.group_id != halved.group_id


def test_a_kernelbench_problem_joins_its_page_and_not_its_groups(tmp_path):
    import_source("kernelbench", str(FakeUpstream.with_one_timing(tmp_path)))
    upstream = Run.objects.get()
    for dtype in ("fp32", "bf16"):
        run = publish_measured(
            problem=upstream.implementation.source_file.text, inputs=[{"shape": [4], "dtype": dtype}]
        )
        assert (run.operation_id, run.group.workload.manifest.spec.dtypes) == (upstream.operation_id, [dtype])
        assert run.group_id != upstream.group_id


def test_a_failed_result_is_published_unranked_and_untimed():
    run = publish_measured(status="incorrect_numerical", inputs=[])
    assert (run.rank, run.latency_ns, run.evidence) == (None, None, "reported")


def test_withholding_leaves_no_copy_of_either_file():
    run = publish_measured(problem="secret problem", candidate="secret candidate")
    append_event(Run, [run.id], "withheld", "Leak")
    assert not [file for file in Artifact.objects.available() if b"secret" in file.data]


def test_it_reads_the_same_however_it_was_saved(tmp_path):
    text, path = json.dumps(make_result(), indent=2), tmp_path / "result.json"
    saved = [
        text.encode(),
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
    ]
    for number, content in enumerate(saved):
        path.write_bytes(content)
        assert counts(imported("runner-result", path))[:2] == ((0, 1) if number else (1, 0))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: text.replace("class Model", "class Other"), "problem: the text does not have this digest"),
        (lambda text: text.replace("999990", "-1", 1), r"samplesNs\.0"),
        (lambda text: text.replace("999990", "NaN", 1), "not a finite number"),
        (lambda text: text.replace("result/v1", "result/v9"), "format: should be"),
        (lambda text: text.replace('"outcome": "passed"', '"outcome": "failed"'), "a check did not pass"),
    ],
)
def test_a_bad_file_is_refused_with_place_and_cause(tmp_path, edit, message):
    (tmp_path / "result.json").write_text(edit(json.dumps(make_result())))
    with pytest.raises(ReadError, match=f"result.json: .*{message}"):
        import_source("runner-result", str(tmp_path / "result.json"))
    assert not Run.objects.exists()


def _places(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield (*path, key)
            yield from _places(item, (*path, key))


def test_the_site_and_the_runners_schema_accept_the_same_fields_and_types():
    whole = make_result(candidate="x", status="timeout")
    for *parents, key in _places(whole):
        for replacement in ("missing", None, [[]], -1):
            changed = parent = copy.deepcopy(whole)
            for step in parents:
                parent = parent[step]
            if replacement == "missing":
                del parent[key]
            else:
                parent[key] = replacement
            try:
                is_read = bool(Result.model_validate(changed))
            except ValueError:
                is_read = False
            assert is_read == SCHEMA.is_valid(changed) or (key, replacement) == ("text", None), (parents, key)


@given(st.lists(st.integers(1, 10**9), min_size=1, max_size=120))
def test_the_figures_lie_in_order_whatever_the_order_of_the_samples(samples):
    figures = summarise(samples)
    low, high = figures.confidence95 or (figures.minimum, figures.maximum)
    assert figures.minimum <= low <= statistics.median(samples) <= high <= figures.maximum
    assert summarise(samples[::-1]) == figures


def test_the_interval_of_100_samples_is_the_40th_to_the_61st():
    assert summarise(range(1, 101)).confidence95 == (40, 61)


def test_a_folder_of_results_is_read_whole_and_one_name_cannot_serve_two_kernels(tmp_path):
    with pytest.raises(ReadError, match="holds no file"):
        import_source("runner-result", str(tmp_path))
    for name, latency in (("a", 2000), ("b", 1000)):
        (tmp_path / f"{name}.json").write_text(json.dumps(make_result(latency, candidate=f"ModelNew = {name}")))
    with pytest.raises(ReadError, match="has several kernels"):
        import_source("runner-result", str(tmp_path), settings={"implementation": "Mine"})
    import_source("runner-result", str(tmp_path))
    assert dict(Run.objects.values_list("latency_ns", "rank")) == {1000: 1, 2000: 2}
