import io
import json
import struct

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from reruns.models import RecordedTensor
from runs.manifests.identity import digest_of_bytes
from sources.kit.reader import BadResult
from sources.kit.safetensors import tensor_in
from tests.support.commands import run_command
from tests.support.solutions import BLOB, INDICES, definition, publish_solution, safetensors, trace


@pytest.mark.django_db
def test_an_imported_tensor_is_served_by_its_digest_and_the_page_offers_a_rerun(tmp_path, client):
    page, address = publish_solution(tmp_path).get_absolute_url(), f"/tensors/{digest_of_bytes(INDICES)}"
    assert ("Request a rerun" in client.get(page).text, client.get(address).status_code) == (False, 404)
    assert "1 stored, 0 unchanged" in run_command("import_tensors", tmp_path)
    assert ("Request a rerun" in client.get(page).text, client.get(address).getvalue()) == (True, INDICES)
    assert "0 stored, 1 unchanged" in run_command("import_tensors", tmp_path)


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_large_tensor_is_sent_a_part_at_a_time(tmp_path, client, monkeypatch):
    monkeypatch.setattr("reruns.tensors._PART_BYTES", 6)
    publish_solution(tmp_path)
    run_command("import_tensors", tmp_path)
    reply = client.get(f"/tensors/{digest_of_bytes(INDICES)}")
    assert (list(reply.streaming_content), reply["Content-Length"]) == (
        [INDICES[:6], INDICES[6:12], INDICES[12:]],
        "16",
    )


@pytest.mark.django_db
def test_a_tensor_that_cannot_be_used_is_skipped_with_its_cause(tmp_path):
    publish_solution(tmp_path)
    for content, cause in [
        (safetensors(shape=[2, 2]), "is int32 [2, 2], and the workload's is int32 [4]"),
        (safetensors(dtype="F4"), "not supported"),
        (safetensors(shape=[5]), "do not fit"),
        (safetensors()[:-1], "cut short"),
        (struct.pack("<Q", 2) + b"{}", "no tensor 'picked'"),
        (struct.pack("<Q", 2) + b"[]", "no JSON object"),
        (b"\x80\x04a pickle", "does not start with"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ]:
        (tmp_path / BLOB).write_bytes(content)
        errors = io.StringIO()
        call_command("import_tensors", tmp_path, stdout=io.StringIO(), stderr=errors)
        assert errors.getvalue().startswith(f"Skipped {BLOB}: ")
        assert cause in errors.getvalue()
    assert not RecordedTensor.objects.exists()


@pytest.mark.django_db
def test_a_workload_cannot_name_a_file_outside_the_folder(tmp_path):
    line = trace()
    line["workload"]["inputs"]["indices"]["path"] = "../outside.safetensors"
    (tmp_path / "outside.safetensors").write_bytes(safetensors())
    publish_solution(tmp_path / "dataset", line=line)
    assert "0 stored, 0 unchanged, 1 skipped" in run_command("import_tensors", tmp_path / "dataset")


@pytest.mark.django_db
def test_a_folder_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(CommandError, match="absent: No such file"):
        run_command("import_tensors", tmp_path / "absent")


@given(position=st.integers(0, len(safetensors()) - 1), replacement=st.binary(max_size=3))
def test_a_damaged_file_gives_a_whole_tensor_or_a_reason(position, replacement):
    file = safetensors()
    try:
        tensor = tensor_in(file[:position] + replacement + file[position + 1 :], "picked")
    except BadResult:
        return
    assert (tensor.shape, len(tensor.content)) == ([4], len(INDICES))


@pytest.mark.django_db
def test_sol_execbenchs_bare_workload_lines_are_read_and_a_broken_one_is_named(tmp_path):
    publish_solution(tmp_path / "dataset")
    problem = tmp_path / "checkout" / "gather"
    (problem.parent / "workloads").mkdir(parents=True)
    (problem.parent / "workloads" / "indices.safetensors").write_bytes(safetensors())
    problem.mkdir()
    (problem / "definition.json").write_text(json.dumps(definition()))
    (problem / "workload.jsonl").write_text(json.dumps(trace()["workload"]) + '\n{"axes": \n')
    output, errors = io.StringIO(), io.StringIO()
    call_command("import_tensors", problem.parent, stdout=output, stderr=errors)
    assert "1 stored, 0 unchanged, 1 skipped" in output.getvalue()
    assert errors.getvalue().startswith("Skipped gather/workload.jsonl, line 2: ")
