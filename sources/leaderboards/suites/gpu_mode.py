"""GPU MODE's problems on one fleet of GPUs. They have no baseline, so each case's fastest entry stands for one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from kernelindex.lib.web.links import path_to
from runs.manifests.identity import make_name
from runs.models import Device, Run, Source
from runs.models.manifests import SITE
from runs.queries.thin_runs import ThinRun, thin_runs
from sources.leaderboards.boards import BY_GEOMETRIC_MEAN, Board, Conditions, Entrant, Suite
from sources.leaderboards.measures import Baseline, Problem
from sources.leaderboards.results import Solution, best_solutions
from sources.readers.kernelindex.terms import GPU_MODE

SUITE = Suite(slug="gpu-mode", title="GPU MODE")
_NOTES = (
    "These are not GPU MODE's official standings. A speed-up is over the fastest entry for the same problem, so 1× "
    "is the most.",
    "The data holds only correct submissions, and not all of them. Where it has none of an entrant's, the problem "
    "counts as missing.",
    "Of an entrant's submissions for a problem the best counts. Shapes that are timed apart share its weight.",
)


class _Submission(NamedTuple):
    run: ThinRun
    device: str
    fleet: str
    title: str
    implementation: str
    entrant: str
    name: str
    leader_id: UUID | None
    leading_figure: float | None


_FIELDS = (
    "device_id", "machine", "operation__title", "implementation_id", "implementation__project__slug",
    "implementation__project__name", "group__leader_id", "group__leading_figure",
)  # fmt: skip


def boards(gpu: str = "") -> list[Board]:
    runs = Run.objects.listed().filter(source=GPU_MODE.slug, owner=SITE, implementation__project__isnull=False)
    by_fleet = defaultdict(list)
    for run, values in thin_runs(runs.filter(device=gpu) if gpu else runs, *_FIELDS):
        submission = _Submission(run, *values)
        by_fleet[submission.device, submission.fleet].append(submission)
    if not by_fleet:
        return []
    source, devices = Source.objects.get(slug=GPU_MODE.slug), Device.objects.in_bulk({device for device, _ in by_fleet})
    return [_board(by_fleet[device, fleet], devices[device], fleet, source) for device, fleet in sorted(by_fleet)]


def _board(submissions: Sequence[_Submission], device: Device, fleet: str, source: Source) -> Board:
    groups = {each.run.group: each for each in submissions}
    baselines = {
        group: Baseline(each.leader_id, each.leading_figure)
        for group, each in groups.items()
        if each.leader_id and each.leading_figure
    }
    cases = Counter((each.run.operation, each.title) for each in groups.values())
    timed = Counter(groups[group].run.operation for group in baselines)
    problems = {
        slug: Problem(key=slug, title=title, operation=slug, cases=count, baselines=timed[slug])
        for (slug, title), count in sorted(cases.items())
    }
    by_entrant = defaultdict(list)
    for each in submissions:
        by_entrant[each.entrant, each.name].append(Solution(each.implementation, each.run))
    entrants = [
        Entrant(
            key=slug,
            name=name,
            link=path_to("project", slug),
            tries=len({each.key for each in own}),
            results=best_solutions(own, problems, baselines, BY_GEOMETRIC_MEAN),
        )
        for (slug, name), own in by_entrant.items()
    ]
    return Board(
        suite=SUITE,
        device=device,
        conditions=Conditions(
            slug=make_name(fleet or "main fleet"),
            precision="as each problem states",
            baseline="the fastest entry",
            revision="",
            machine=fleet,
        ),
        rule=BY_GEOMETRIC_MEAN,
        problems=list(problems.values()),
        entrants=entrants,
        sources=[source],
        notes=_NOTES,
    )
