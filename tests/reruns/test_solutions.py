"""FlashInfer-Bench's and SOL-ExecBench's solutions, with the measuring left out."""

import pytest
from kernelindex_runner.agent.signing import sign_result

from reruns.jobs.decisions import queue_reruns
from reruns.kinds.measurement import measurement_for
from reruns.kinds.plans import obstacle
from reruns.models import Job
from runs.manifests.identity import digest_of_bytes
from runs.models import Artifact, Run
from sources.kit.reader import ReadError, ReadRequest
from sources.registry import READERS
from tests.support.commands import imported, run_command
from tests.support.hub import Hub
from tests.support.reruns import FakeRunner, administrator, dispatch, publish_measured, queue
from tests.support.solutions import (
    INDICES,
    REFERENCE,
    SOLUTION,
    UpgradedRunner,
    definition,
    publish_own_result,
    publish_solution,
    trace,
    write_dataset,
)

pytestmark = pytest.mark.django_db


@pytest.fixture
def run(tmp_path):
    run = publish_solution(tmp_path)
    run_command("import_tensors", tmp_path)
    return run


def setup_of(run):
    return measurement_for(run).terms.to_json()["setup"]


@pytest.mark.any_database
def test_a_job_describes_the_workload_and_brings_the_reference(run):
    runner = UpgradedRunner()
    queue(run)
    dispatch()
    offer = runner.post("claim", {"device": runner.device}).json()
    job, digest = offer["job"], digest_of_bytes(INDICES)
    assert [offer["files"][job[role]["digest"]] for role in ("problem", "candidate")] == [REFERENCE, SOLUTION]
    assert (job["setup"]["entryPoint"], job["setup"]["tensors"]) == ({"path": "main.py", "symbol": "gather"}, [digest])
    assert job["setup"]["details"]["inputs"] == [
        {"name": "table", "shape": [8, 32], "dtype": "fp32", "values": "normal"},
        {"name": "indices", "shape": [4], "dtype": "int32", "values": "recorded", "digest": digest},
        {"name": "scale", "shape": [], "dtype": "fp32", "values": "given", "value": 0.5},
    ]
    assert job["tolerances"]["fp32"] == 1e-4


@pytest.mark.any_database
def test_a_confirmed_solution_is_verified_and_the_catalog_checks(run):
    assert UpgradedRunner().rerun(run) == "confirmed"
    assert Run.objects.get(id=run.id).evidence == "verified"
    run_command("verify_catalog")


@pytest.mark.any_database
def test_a_result_for_another_workload_is_refused(run):
    runner = UpgradedRunner()
    job = runner.take(run)
    result = runner.result_of(job)
    result["setup"] = job["setup"] | {"details": job["setup"]["details"] | {"inputs": []}}
    assert runner.post("results", sign_result(runner.key, job, result)).json()["code"] == "other_terms"


@pytest.mark.any_database
def test_a_released_runner_is_never_given_a_solution(run, client):
    released, module = FakeRunner("released"), publish_measured()
    assert released.take(run) is None
    assert "need an upgrade for this kind of run" in client.get("/reruns").text
    job = released.take(module)
    assert (job["run"], "setup" in job) == (module.digest, False)
    upgraded = UpgradedRunner("upgraded")
    dispatch()
    assert upgraded.claim()["run"] == run.digest


def test_a_runner_that_was_downgraded_after_the_assignment_loses_the_job(run):
    runner = UpgradedRunner()
    queue(run)
    dispatch()
    runner.kinds = None
    assert runner.claim() is None
    assert (Job.objects.get().state, Job.objects.get().attempts) == ("waiting", 0)


@pytest.mark.parametrize(
    ("changes", "why_not"),
    [
        ({}, "recorded input tensors that this catalog does not hold: indices."),
        ({"language": "cuda"}, "Python or Triton, and this one&#39;s language is cuda."),
        ({"op_type": "sampling"}, "It draws random samples"),
        ({"name": "dsa_topk_indexer_fp8"}, "in any order"),
        ({"dtype": "float4_e2m1"}, "values of fp4_e2m1"),
        ({"line": trace(rows=2**25 + 1)}, "take more than 128 MiB"),
        ({"inputs": definition()["inputs"] | {"eps": {"shape": None, "dtype": "float32"}}}, "no value for eps."),
        ({"reference": ""}, "came without the definition&#39;s reference code."),
        ({"files": {"main.py": ""}}, "came without the solution&#39;s source code."),
    ],
)
@pytest.mark.any_database
def test_the_page_says_why_a_solution_cannot_be_rerun(tmp_path, client, changes, why_not):
    page = client.get(publish_solution(tmp_path, **changes).get_absolute_url()).text
    assert why_not in page
    assert "Request a rerun" not in page


def test_importing_again_brings_the_reference_that_an_earlier_release_did_not_store(run, tmp_path):
    Artifact.objects.filter(digest=digest_of_bytes(REFERENCE.encode())).delete()
    assert "does not hold the reference" in obstacle(run)
    assert imported("flashinfer", tmp_path)["unchanged"] == 1
    assert obstacle(run, needs_approval=False) == ""


@pytest.mark.any_database
def test_only_a_workload_that_upstream_published_needs_no_approval(tmp_path):
    own = publish_solution(tmp_path, "traces")
    with Hub(tmp_path) as hub:
        imported("flashinfer", hub.url)
        run_command("import_tensors", hub.url)
    upstreams = Run.objects.with_manifests().get(source="flashinfer")
    assert (obstacle(upstreams), obstacle(publish_own_result(tmp_path, upstreams))) == ("", "")
    assert "no moderator has approved it" in queue_reruns(administrator(), [own], "Unread").refusals[0]
    assert queue(own).changed == 1


def test_narrow_inputs_widen_the_tolerance_and_a_reported_error_the_published_one(tmp_path):
    line = trace(correctness={"max_absolute_error": 64.0})
    run = publish_solution(tmp_path, dtype="float8_e4m3fn", op_type="moe", line=line)
    run_command("import_tensors", tmp_path)
    assert measurement_for(run).terms.tolerances["fp32"] == 1e-2
    assert setup_of(run)["publishedTolerance"] == {"absolute": 128, "relative": 0.01, "matchedRatio": 0.95}


def test_sol_execbenchs_inputs_are_made_as_it_makes_them(tmp_path):
    line = trace()
    line["workload"] |= {"tolerance": {"max_atol": 0.5}, "inputs": {"x": {"type": "custom"}}}
    matrix = {"shape": ["C", "C"], "dtype": "float32"}
    names = ["x", "A", "up_proj", "attention_mask", "input_layernorm_weight", "rstd2", "other"]
    inputs = dict.fromkeys(names, matrix) | {"p": matrix | {"description": "The output of a softmax"}}
    inputs["eps"] = {"shape": None, "dtype": "float32"}
    setup = setup_of(publish_solution(tmp_path, "traces", line=line, inputs=inputs, custom_inputs_entrypoint="make"))
    assert [each["values"] for each in setup["details"]["inputs"]] == [
        *("custom", "decay", "weights", "causal_mask", "ones", "positive", "normal", "probabilities", "custom")
    ]
    assert (setup["details"]["inputMaker"], setup["details"]["axes"]) == ("make", {"M": 4, "R": 8, "C": 32})
    assert setup["publishedTolerance"] == {"absolute": 0.5, "relative": 0.01, "matchedRatio": 0.99}


@pytest.mark.parametrize(
    ("changes", "verdict", "words"),
    [
        ({"status": "incorrect_numerical"}, "failed", "incorrect numerical"),
        ({"status": "runtime_error"}, "failed", "runtime error"),
        ({"status": "runtime_error", "software": {"triton": "2.0"}}, "inconclusive", "Triton was 1.0 and is 2.0"),
        ({"status": "policy_violation"}, "inconclusive", "Its own benchmark allows"),
    ],
)
@pytest.mark.any_database
def test_a_solution_is_not_failed_for_other_software_or_other_rules(run, client, changes, verdict, words):
    assert UpgradedRunner().rerun(run, **changes) == verdict
    assert words in client.get(run.get_absolute_url()).text


@pytest.mark.any_database
def test_a_time_from_the_interpreter_is_refused(run):
    runner = UpgradedRunner()
    job = runner.take(run)
    assert "interpreter" in runner.post("results", runner.sign(job, interpreted=True)).json()["detail"]
    untimed = runner.sign(job, interpreted=True, status="incomplete_evidence", samplesNs=[], supervisor=None)
    assert runner.post("results", untimed).json()["verdict"] == "inconclusive"
    assert run.reruns.get().run.latency_ns is None


def test_a_result_of_ones_own_joins_the_workload_that_it_names(run, tmp_path):
    own = publish_own_result(tmp_path, run, candidate="import triton")
    assert (own.group.workload, own.implementation.manifest.spec.callable.language) == (run.group.workload, "triton")
    assert obstacle(own, needs_approval=False) == ""
    for changes, message in [
        ({"problem": "def run(): pass"}, "not the reference of the workload"),
        ({"inputs": [{"shape": [1, 32], "dtype": "fp32"}]}, "not those of the workload"),
        ({"setup": {"workload": run.digest}}, "has no workload"),
    ]:
        with pytest.raises(ReadError, match=message):
            publish_own_result(tmp_path, run, **changes)


def test_a_persons_reference_code_is_published_only_if_they_say_so(tmp_path, client):
    address = f"/artifacts/{digest_of_bytes(REFERENCE.encode())}"
    asked = READERS["traces"].ask(ReadRequest(location=str(write_dataset(tmp_path)), cache_dir=tmp_path))
    assert {question.key: question.is_required for question in asked} == {"machine": True, "references": False}
    imported("traces", tmp_path, "--set", "machine=desk")
    assert client.get(address).status_code == 404
    assert "does not hold the reference code" in client.get(Run.objects.get().get_absolute_url()).text
    imported("traces", tmp_path, "--set", "machine=desk", "--set", "references=yes")
    assert (client.get(address).text, Run.objects.count()) == (REFERENCE, 1)
