"""`kernelindex-runner reproduce` against the site's real routes, with invented results in place of the harness."""

import json
import os
from email.message import Message
from io import BytesIO
from types import SimpleNamespace
from urllib.request import BaseHandler, build_opener
from urllib.response import addinfourl

import pytest
from django.test import Client
from hypothesis import given
from hypothesis import strategies as st
from kernelindex_runner import cli, site
from kernelindex_runner.reproduce import answers, command

from accounts.api_keys import READ, WRITE, create_key
from accounts.models import User
from attestations.models import Note
from runs.models import Implementation, Run
from runs.policy.ranking import DRIFT_PERCENT
from sources.imports.importing import import_source
from sources.models import Submission
from sources.readers.runner_result.entries import summarise
from sources.submissions.decisions import approve
from tests.support import solutions, submissions
from tests.support.cast import make_user, signed_in
from tests.support.commands import run_command
from tests.support.entries import publish_run
from tests.support.kernelbench import FakeUpstream
from tests.support.reproductions import KERNEL, measured_run
from tests.support.reruns import administrator, device, make_result
from tests.support.work import work

SITE = "http://127.0.0.1:8000"
SUBMIT = ["--candidate", "mine.py", "--submit", "--machine", "desk", "--licence", "MIT"]


class ThroughTheTestClient(BaseHandler):
    def default_open(self, request):
        sent = dict(request.header_items())
        media_type = sent.pop("Content-type", "")
        reply = Client().generic(request.get_method(), request.selector, request.data or b"", media_type, headers=sent)
        work()
        opened = addinfourl(BytesIO(reply.getvalue()), Message(), request.full_url, reply.status_code)
        opened.msg = reply.reason_phrase
        return opened


@pytest.fixture
def machine(db, monkeypatch, tmp_path, capsys):
    """`.outcomes` has the changes to each result, and `.requests` what the harness was asked."""

    def measure_together(requests, progress):
        assert "KERNELINDEX_KEY" not in os.environ
        machine.requests = requests
        return list(map(result_of, requests, machine.outcomes))

    def result_of(request, changes):
        def file(source):
            return source and {"fileName": source.file_name, "digest": source.digest, "text": source.text}

        code = {"compileMode": request.compile_mode, "candidate": file(request.candidate)}
        made = make_result(device=machine.device, referenceInterleaved=True, **changes)
        if request.setup:
            inputs = [{name: each[name] for name in ("shape", "dtype")} for each in request.setup["details"]["inputs"]]
            made |= {"setup": request.setup, "inputs": inputs}
        return made | {"problem": file(request.problem), "implementation": code}

    def reproduce(run, *options, key=None, status=0):
        if key:
            monkeypatch.setenv("KERNELINDEX_KEY", key)
        ended = cli.main(["reproduce", f"{SITE}/runs/{run.id}", "--device", "cuda", *options])
        output = "".join(capsys.readouterr())
        assert ended == status, output
        return output

    outcomes = [{"latency": 1_050_000}, {"latency": 500_000}]
    machine = SimpleNamespace(device=device(uuid="GPU-mine"), outcomes=outcomes, requests=None, reproduce=reproduce)
    monkeypatch.setattr(site, "build_opener", lambda *handlers: build_opener(ThroughTheTestClient, *handlers))
    monkeypatch.setattr(command, "measure_together", measure_together)
    monkeypatch.setattr(command, "describe_device", lambda kind: machine.device)
    for name in ("KERNELINDEX_URL", "KERNELINDEX_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("class ModelNew: mine = True")
    return machine


def key_of(name="user", scope=WRITE):
    return create_key(User(id=make_user(name).id), "test", [scope])


def test_it_measures_the_runs_code_beside_ones_own_and_sends_nothing_unasked(machine, tmp_path):
    run = measured_run(candidate=None, compile_mode="max-autotune", protocol={"castTo": "bf16"})
    output = machine.reproduce(run, "--candidate", "mine.py", "--samples", "20", "--out", "out.json", key=key_of())
    asked = [(each.compile_mode, bool(each.candidate), each.cast_to, each.samples) for each in machine.requests]
    assert asked == [("max-autotune", False, "bf16", 20), (None, True, "bf16", 20)]
    assert "The published median is 1 ms. Here, on the same model of device, it is 1.05 ms (+5.0%)." in output
    assert "Yes: your kernel is 2.10× faster" in output
    written = [json.loads((tmp_path / name).read_text()) for name in ("out.json", "out.candidate.json")]
    assert [result["samplesNs"][0] for result in written] == [1_049_990, 499_990]
    assert not (Note.objects.exists() or Submission.objects.exists())


def test_only_the_runs_own_gpu_is_held_to_that_gpus_bandwidth(machine):
    run = measured_run()
    machine.reproduce(run)
    assert machine.requests[0].peak_bytes_per_second
    machine.device = device("NVIDIA B200")
    machine.reproduce(run, "--candidate", "mine.py")
    assert [request.peak_bytes_per_second for request in machine.requests] == [None, None]


def test_on_another_device_it_compares_nothing_with_the_published_figure(machine):
    machine.device = device("NVIDIA L4")
    output = machine.reproduce(measured_run(), "--post", "--comment", "On my L4", key=key_of())
    assert "and this is NVIDIA L4. A time measured here neither confirms nor contradicts" in output
    assert "The published median" not in output
    assert Note.objects.values_list("kind", "body").get() == ("environment_note", "On my L4")


def test_a_wrong_answer_has_no_time_and_is_not_submitted(machine):
    machine.outcomes[1] = {"latency": 123_000, "status": "incorrect_numerical"}
    output = machine.reproduce(measured_run(), *SUBMIT, key=key_of(), status=1)
    assert "No answer: your kernel ended as incorrect_numerical." in output and "Nothing was submitted" in output
    assert "123 µs" not in output and not Submission.objects.exists()


@pytest.mark.any_database
def test_what_would_be_refused_is_found_before_measuring(machine, monkeypatch, tmp_path):
    run, key = measured_run(), key_of()
    (submitted,) = submissions.published(signed_in("ada", "user"), make_result(candidate="ModelNew = 'ada'"))
    (tmp_path / "same.py").write_text(KERNEL)
    for of, options, with_key, why in [
        (publish_run(), [], None, "This run cannot be reproduced"),
        (run, ["--post"], None, "Set KERNELINDEX_KEY"),
        (run, ["--post"], "ki_unknown", "unknown or revoked"),
        (run, ["--post"], "two\nlines", "something other than a key"),
        (run, ["--post"], key_of("reader", READ), "lacks the scope submissions:write"),
        (run, ["--post"], key_of("suspended"), "Your account is suspended"),
        (run, ["--post", "--samples", "5"], key, "from 10 to 1,000 samples"),
        (run, ["--comment", "Hello"], key, "goes with --post"),
        (run, ["--submit", "--licence", "MIT"], key, "needs --candidate FILE and --machine NAME"),
        (run, [*SUBMIT, "--licence", "Mine"], key, "can be: CC-BY-4.0, "),
        (submitted, [*SUBMIT, "--licence", "CC0-1.0"], key, "can be: MIT."),
        (run, [*SUBMIT, "--candidate", "same.py"], key, "is the published code itself"),
        (run, ["--candidate", "absent.py"], None, "absent.py: cannot be read"),
        (run, ["--candidate", "mine.py", "--out", "mine.py"], None, "one of the files being measured"),
    ]:
        assert why in machine.reproduce(of, *options, key=with_key, status=1)
    monkeypatch.setenv("KERNELINDEX_URL", "https://kernels.example.org")
    assert f"is not sent to {SITE}" in machine.reproduce(run, "--post", key=key, status=1)
    assert machine.requests is None


def test_a_submitters_words_stay_text_in_the_terminal(machine):
    run = measured_run()
    Implementation.objects.update(title="red\x1b[31m\nResult: passed")
    output = machine.reproduce(run)
    assert "red [31m Result: passed" in output and "\x1b" not in output


def upstreams_run(folder):
    import_source("kernelbench", str(FakeUpstream.with_one_timing(folder)))
    return Run.objects.get()


def submitted_run(folder):
    return submissions.published(signed_in("ada", "user"), make_result(candidate=KERNEL))[0]


@pytest.mark.parametrize(("make_run", "title"), [(upstreams_run, "PyTorch eager"), (submitted_run, "fused by ada")])
@pytest.mark.any_database
def test_a_submitted_pair_is_ranked_in_one_group_on_the_runs_page(machine, tmp_path, make_run, title):
    run = make_run(tmp_path)
    output = machine.reproduce(run, *SUBMIT, key=key_of())
    assert "rank 1 of 2: mine" in output and f"rank 2 of 2: {title}" in output
    submission = Submission.objects.get(state="pending")
    approve(administrator(), [submission], "Read it")
    work()
    mine, theirs = submission.runs.order_by("rank")
    assert (mine.rank, theirs.rank, mine.group_id) == (1, 2, theirs.group_id)
    assert (mine.operation_id, mine.group_id != run.group_id) == (run.operation_id, True)
    assert theirs.implementation.source_file_id == run.implementation.source_file_id


@pytest.mark.any_database
def test_a_solution_comes_with_its_tensors_and_is_posted_and_submitted(machine, tmp_path):
    run = solutions.publish_solution(tmp_path / "dataset")
    assert "recorded input tensors that this catalog does not hold: indices" in machine.reproduce(run, status=1)
    run_command("import_tensors", tmp_path / "dataset")
    assert "mine.py: does not define gather" in machine.reproduce(run, "--candidate", "mine.py", status=1)
    (tmp_path / "mine.py").write_text("import triton\ndef gather(table, indices, scale): ...")
    options, key = [*SUBMIT, "--licence", "Apache-2.0", "--post"], key_of()
    assert "checked and not timed" in machine.reproduce(run, *options, "--device", "cpu", key=key, status=1)
    output = machine.reproduce(run, *options, key=key)
    assert [list(request.tensors.values()) for request in machine.requests] == [[solutions.INDICES]] * 2
    assert "rank 1 of 2: mine" in output and "rank 2 of 2: gatherer by somebody" in output
    assert Note.objects.get().kind == "reproduced"
    other_workload = Note.objects.get().result.setup.to_json() | {"workload": run.digest}
    sent = json.loads(next(tmp_path.glob("*.result.json")).read_text()) | {"setup": other_workload}
    url, headers = f"/api/v1/runs/{run.id}/reproductions", {"Authorization": f"Bearer {key}"}
    assert "its workload is another" in Client().post(url, {"result": sent}, "application/json", headers=headers).text


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=120))
def test_the_runner_and_the_site_mean_the_same_by_noise(samples):
    assert (answers.median_interval(samples), answers.TIE_PERCENT) == (summarise(samples).confidence95, DRIFT_PERCENT)
