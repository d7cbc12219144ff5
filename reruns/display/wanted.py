"""The runs that most need checking, by GPU, on /wanted."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Window
from django.db.models.functions import RowNumber

from kernelindex.lib.db.keyed import Among, KeyedQuery
from reruns.jobs.priorities import MOST_NEEDED_FIRST, leaders_to_check
from reruns.kinds.plans import lasting_obstacle, missing_files
from reruns.models import Runner
from reruns.reproductions.commands import commands_to_reproduce
from runs.models import Device, Run
from runs.policy.evidence import FRESH_FOR
from runs.queries.shown_leaders import PLACES
from runs.sections import WantedSection

SHOWN_OF_EACH_GPU, SHOWN_OF_ONE_GPU = 5, 50
# Only a run's manifests tell whether it can be measured, so this many of a GPU's are read.
_READ_OF_EACH_GPU, _READ_OF_ONE_GPU = 50, 500
_WITH_MANIFESTS = KeyedQuery(lambda: Run.objects.filter(Among("id")).with_manifests().select_related("device"))


class _Candidate(NamedTuple):
    id: UUID
    gpu: str
    # Among its GPU's, from 1.
    number: int
    # Where it is shown: an index of PLACES.
    place: int | None


@dataclass(frozen=True)
class WantedRun:
    run: Run
    why: str
    commands: str
    # The catalog lacks its source, so the commands fetch that from upstream.
    is_from_upstream: bool


@dataclass(frozen=True)
class WantedOnGpu:
    device: Device
    runs: list[WantedRun]
    has_more: bool
    has_runner: bool


def _context(device: Device | None) -> list[WantedOnGpu]:
    candidates, shown = _first_of_each_gpu(device), SHOWN_OF_ONE_GPU if device else SHOWN_OF_EACH_GPU
    # Nearly all can be measured, so the others are read only where these are too few.
    found = _measurable([each for each in candidates if each.number <= shown + 1])
    counts = Counter(each.run.device_id for each in found)
    found += _measurable([each for each in candidates if each.number > shown + 1 and counts[each.gpu] <= shown])
    by_gpu = defaultdict(list)
    for each in found:
        by_gpu[each.run.device].append(each)
    served = set(Runner.objects.working().values_list("model_key", flat=True))
    return [
        WantedOnGpu(gpu, wanted[:shown], len(wanted) > shown, wanted[0].run.group.environment.model_key in served)
        for gpu, wanted in by_gpu.items()
    ]


def _measurable(candidates: list[_Candidate]) -> list[WantedRun]:
    places = {each.id: each.place for each in candidates}
    loaded = _WITH_MANIFESTS.by_key(places)
    runs = [run for run_id in places if (run := loaded.get(run_id)) and not lasting_obstacle(run)]
    missing = missing_files(runs)
    return [
        WantedRun(run, _why(run, places[run.id]), commands, run.id in missing)
        for run in runs
        if (commands := commands_to_reproduce(run, missing.get(run.id, "")))
    ]


def _first_of_each_gpu(device: Device | None) -> list[_Candidate]:
    if device:
        # By the run's own column, PostgreSQL would read the index of all that GPU's runs.
        leaders: Any = leaders_to_check().filter(group__environment__device=device)
        of_one = leaders.values_list("id", "place")[:_READ_OF_ONE_GPU]
        return [_Candidate(run_id, device.slug, number, place) for number, (run_id, place) in enumerate(of_one, 1)]
    number = Window(RowNumber(), partition_by="device", order_by=MOST_NEEDED_FIRST)
    first = leaders_to_check().annotate(number=number).filter(number__lte=_READ_OF_EACH_GPU)
    return [_Candidate(*row) for row in first.values_list("id", "device", "number", "place")]


def _why(run: Run, place: int | None) -> str:
    standing = "It leads its group" if place is None else f"It {PLACES[place].reason}"
    if run.is_disputed:
        return f"{standing}, and it is disputed."
    if run.confirmed_at:
        return f"{standing}, and its last confirmation is over {FRESH_FOR.days} days old."
    if place is None:
        return f"{standing}, is over {FRESH_FOR.days} days old, and no runner has confirmed it."
    return f"{standing}, and no runner has confirmed it."


TO_CHECK = WantedSection("reruns/wanted.jinja", _context)
