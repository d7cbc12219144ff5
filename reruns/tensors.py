"""Storing the recorded input tensors that reruns need."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from django.db import transaction

from kernelindex.lib.batches import in_batches
from kernelindex.lib.text import printable
from reruns.kinds.plans import MAY_BE_RERUN, lasting_obstacle, plan_for
from reruns.models import RecordedInput, RecordedTensor, TensorPart
from runs.manifests.identity import digest_of_bytes
from runs.manifests.workload import Tensor
from runs.models import Run
from sources.kit.folders import DataFile
from sources.kit.reader import BadResult, ReadRequest
from sources.kit.safetensors import tensor_in
from sources.readers.flashinfer.recorded_inputs import InputName, Place, places_in, tensor_files

_PART_BYTES = 2**20


@dataclass(frozen=True)
class _Needed:
    workload: str
    name: InputName
    tensor: Tensor

    def __str__(self) -> str:
        return f"{self.name.token} of {self.name.definition}, workload {self.workload[:19]}"


@dataclass
class TensorImport:
    stored: int = 0
    unchanged: int = 0
    # Of workloads that the location does not list.
    not_listed: int = 0
    skipped: list[str] = field(default_factory=list)


def import_tensors(request: ReadRequest) -> TensorImport:
    """Only those of runs that nothing else keeps from a rerun. Each is stored whole or not at all."""
    places, faults = places_in(request)
    outcome = TensorImport(skipped=faults)
    listed = []
    for needed in _needed_inputs():
        if place := places.get(needed.name) or places.get(replace(needed.name, definition=None)):
            listed.append((needed, place))
        else:
            outcome.not_listed += 1
    files = tensor_files(request, {place.path for _, place in listed})
    for done, (needed, place) in enumerate(listed, 1):
        try:
            content = _content(needed.tensor, files.get(place.path), place)
        except BadResult as error:
            outcome.skipped.append(printable(f"{place.path[:500]}: {error} (for {needed})"))
        else:
            if _store(needed, content):
                outcome.stored += 1
            else:
                outcome.unchanged += 1
        request.progress("Storing tensors", done, len(listed))
    return outcome


def _needed_inputs() -> Iterator[_Needed]:
    seen = set()
    for runs in in_batches(Run.objects.with_manifests().listed().filter(MAY_BE_RERUN, status="passed")):
        for run in runs:
            workload, plan = run.group.workload, plan_for(run)
            if workload.digest in seen or not (plan and plan.recorded_inputs) or lasting_obstacle(run):
                continue
            seen.add(workload.digest)
            for token in plan.recorded_inputs:
                tensor = workload.manifest.spec.tensors[token]
                assert tensor.data
                name = InputName(workload.revision.manifest.title, tensor.data.generator, token)
                yield _Needed(workload.digest, name, tensor)


def _content(expected: Tensor, file: DataFile | None, place: Place) -> bytes:
    if file is None:
        raise BadResult("there is no such file")
    found = tensor_in(file.read(), place.key)
    if (found.shape, found.dtype) != (expected.shape, expected.dtype):
        theirs, ours = f"{found.dtype} {found.shape}", f"{expected.dtype} {expected.shape}"
        raise BadResult(f"its tensor {place.key!r} is {theirs}, and the workload's is {ours}")
    return found.content


@transaction.atomic
def _store(needed: _Needed, content: bytes) -> bool:
    """Whether anything changed."""
    digest, workload, name = digest_of_bytes(content), needed.workload, needed.name.token
    if RecordedInput.objects.filter(workload=workload, name=name, tensor=digest).exists():
        return False
    tensor, is_new = RecordedTensor.objects.get_or_create(digest=digest, size=len(content))
    if is_new:
        for start in range(0, len(content), _PART_BYTES):
            TensorPart.objects.create(tensor=tensor, content=content[start : start + _PART_BYTES])
    RecordedInput.objects.update_or_create(workload=workload, name=name, defaults={"tensor_id": digest})
    return True
