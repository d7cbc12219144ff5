"""The runs that most need checking, by GPU, on /wanted."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Window
from django.db.models.functions import RowNumber

from reruns.jobs.priorities import MOST_NEEDED_FIRST, leaders_to_check
from reruns.kinds.plans import lasting_obstacle, missing_files
from reruns.models import Runner
from reruns.reproductions.commands import commands_to_reproduce
from runs.models import Device, Run
from runs.queries.shown_leaders import PLACES
from runs.sections import WantedSection

SHOWN_OF_EACH_GPU, SHOWN_OF_ONE_GPU = 5, 50
# Only a run's manifests tell whether it can be measured, so this many of a GPU's are read.
_READ_OF_EACH_GPU, _READ_OF_ONE_GPU = 50, 500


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
    places = _first_of_each_gpu(device)
    loaded = Run.objects.with_manifests().select_related("device").in_bulk(places)
    runs = [run for run_id in places if (run := loaded.get(run_id)) and not lasting_obstacle(run)]
    missing, shown = missing_files(runs), SHOWN_OF_ONE_GPU if device else SHOWN_OF_EACH_GPU
    found: defaultdict[Device, list[WantedRun]] = defaultdict(list)
    for run in runs:
        if len(found[run.device]) > shown:
            continue
        if commands := commands_to_reproduce(run, missing.get(run.id, "")):
            found[run.device].append(WantedRun(run, _why(run, places[run.id]), commands, run.id in missing))
    served = set(Runner.objects.working().values_list("model_key", flat=True))
    return [
        WantedOnGpu(gpu, wanted[:shown], len(wanted) > shown, wanted[0].run.group.environment.model_key in served)
        for gpu, wanted in found.items()
        if wanted
    ]


def _first_of_each_gpu(device: Device | None) -> dict[UUID, int | None]:
    """Their ids in order, each with the place where it is shown."""
    leaders = leaders_to_check().filter(device=device) if device else leaders_to_check()
    numbered = leaders.annotate(number=Window(RowNumber(), partition_by="device", order_by=MOST_NEEDED_FIRST))
    first = numbered.filter(number__lte=_READ_OF_ONE_GPU if device else _READ_OF_EACH_GPU)
    return dict(first.values_list("id", "place"))


def _why(run: Run, place: int | None) -> str:
    standing = "It leads its group" if place is None else f"It {PLACES[place].reason}"
    if run.is_disputed:
        return f"{standing}, and it is disputed."
    if run.confirmed_at:
        return f"{standing}, and its last confirmation is over 180 days old."
    if place is None:
        return f"{standing}, is over 180 days old, and no runner has confirmed it."
    return f"{standing}, and no runner has confirmed it."


TO_CHECK = WantedSection("reruns/wanted.jinja", _context)
