"""A level of KernelBench. An entrant is an evaluation, and a baseline is PyTorch's timings on the same machine."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from runs.manifests.identity import digest_of_json, make_slug
from runs.models import Device, Operation, Run, Source
from runs.models.manifests import SITE
from runs.vocabulary.weak_problems import weaknesses_of
from sources.evaluations.identity import REVISIONS
from sources.evaluations.published import Evaluation, Sample, first_two_samples, gather
from sources.kit.pytorch import EAGER
from sources.leaderboards.boards import BY_CORRECTNESS, BY_FAST_1, Board, Conditions, Entrant, Suite
from sources.leaderboards.measures import Baseline, Problem
from sources.leaderboards.results import result_of
from sources.readers.kernelbench.own_files.documents import LEVEL_SIZES
from sources.readers.kernelbench.upstream import SOURCE as UPSTREAM

SUITES = {level: Suite(slug=f"kernelbench-level-{level}", title=f"KernelBench level {level}") for level in LEVEL_SIZES}
_FIRST_SAMPLE = "Of several samples for a problem only the first counts, as in KernelBench's own analysis."
_UNKNOWN_REVISION = (
    "The files do not say which revision of the problems they ran, so they may differ on those that upstream has "
    "edited."
)
_UNCHECKED = "A timing of torch.compile counts as correct, although KernelBench does not check its output."
_NO_BASELINE = (
    "This board has the evaluations from every machine with this GPU. A speed-up needs PyTorch's timings from the same "
    "machine and account, so an evaluation that has those is also on its machine's own board."
)
_OWN_BASELINE = (
    "The entries and their baseline are from one submitter, and a slow baseline would raise every speed-up. Other "
    "people's evaluations on this GPU are ranked with these by correctness, on a board of their own."
)


class _Pages(NamedTuple):
    # By slug.
    titles: Mapping[str, str]
    # The slug of upstream's problem, by a reference such as "level1/19". It names a problem that nobody has tried.
    of_upstream: Mapping[str, str]


def boards(level: int, gpu: str = "") -> list[Board]:
    # A second sample only tells that there are several.
    runs = first_two_samples(Run.objects.listed())
    found = gather(runs.filter(device=gpu) if gpu else runs, level)
    if not found:
        return []
    pages = _pages(level, found)
    devices = Device.objects.in_bulk({evaluation.identity.device for evaluation in found})
    sources = Source.objects.in_bulk({evaluation.source for evaluation in found})
    contests = [*_against_baselines(found), *((None, rivals) for rivals in _across_machines(found))]
    return [_board(baseline, rivals, pages, devices, sources) for baseline, rivals in contests]


def _pages(level: int, found: Sequence[Evaluation]) -> _Pages:
    tried = {sample.run.operation for evaluation in found for sample in evaluation.samples}
    upstreams_runs = Run.objects.filter(operation=OuterRef("slug"), source=UPSTREAM.slug, owner=SITE)
    operations = Operation.objects.filter(Q(slug__in=tried) | Q(reference__startswith=f"level{level}/"))
    rows = operations.values_list("slug", "title", "reference", Exists(upstreams_runs)).order_by("slug")
    return _Pages(
        titles={slug: title for slug, title, _, _ in rows},
        of_upstream={reference: slug for slug, _, reference, is_upstreams in rows if is_upstreams},
    )


def _against_baselines(found: Sequence[Evaluation]) -> Iterator[tuple[Evaluation, list[Evaluation]]]:
    """Each timing file, with those from its machine that are ranked against it."""
    by_machine = defaultdict(list)
    for each in found:
        by_machine[_machine_of(each)].append(each)
    for together in by_machine.values():
        timings = [each for each in together if each.identity.is_timing]
        evaluations = [each for each in together if not each.identity.is_timing]
        for baseline in timings:
            compiled = [each for each in timings if not _is_eager(each)] if _is_eager(baseline) else []
            if evaluations or compiled:
                yield baseline, [*evaluations, *compiled]


def _across_machines(found: Sequence[Evaluation]) -> Iterator[list[Evaluation]]:
    """The evaluations of each GPU, precision and revision, unless one machine's board has them all.

    Correctness needs no baseline, so this is where different people's evaluations meet.
    """
    timed = {_machine_of(each) for each in found if each.identity.is_timing}
    by_conditions = defaultdict(list)
    for each in found:
        if not each.identity.is_timing:
            by_conditions[each.identity.device, each.precision, each.revision].append(each)
    for evaluations in by_conditions.values():
        machines = {_machine_of(each) for each in evaluations}
        if len(machines) > 1 or not machines <= timed:
            yield evaluations


def _machine_of(evaluation: Evaluation) -> tuple[str, str, str, str]:
    """With the precision and the revision, since only those that share all this can share a baseline."""
    identity = evaluation.identity
    return identity.protocol, identity.device, identity.host, evaluation.revision


def _is_eager(timings: Evaluation) -> bool:
    return timings.identity.author == EAGER.interface


def _board(
    baseline: Evaluation | None,
    rivals: Sequence[Evaluation],
    pages: _Pages,
    devices: Mapping[str, Device],
    sources: Mapping[str, Source],
) -> Board:
    first, examples = rivals[0], _one_revision_of_each_problem(rivals)
    is_v0 = first.revision == "v0"
    timed = [sample for sample in baseline.samples if sample.run.may_lead] if baseline else []
    # A problem that no entrant tried still has its baseline, and counts against them all.
    examples = {sample.problem: sample for sample in timed if is_v0 or not sample.is_earlier} | examples
    timed = [sample for sample in timed if _is_of(sample, examples)]
    baselines = {sample.run.group: Baseline(sample.run.id, sample.run.figure) for sample in timed if sample.run.figure}
    with_baseline = {sample.problem for sample in timed}
    disputed = ", ".join(str(sample.problem) for sample in timed if "disputed" in sample.run.warnings)
    doubts = [f"The baseline of these problems is disputed: {disputed}."] if disputed else []

    def problem(number: int) -> Problem:
        todays = "" if is_v0 else pages.of_upstream.get(f"level{first.level}/{number}", "")
        page = examples[number].run.operation if number in examples else todays
        return Problem(
            key=str(number),
            title=pages.titles.get(page, f"Problem {number}"),
            operation=page,
            baselines=1 if number in with_baseline else 0,
            # Or a submitter could raise the mean by timing only the problems that went well.
            counts_without_baseline=bool(baselines and first.owner),
            weaknesses=() if is_v0 else weaknesses_of(first.level, number, first.precision),
        )

    return Board(
        suite=SUITES[first.level],
        device=devices[first.identity.device],
        conditions=_conditions(baseline, first),
        rule=BY_FAST_1 if baselines else BY_CORRECTNESS,
        problems=[problem(number) for number in range(1, LEVEL_SIZES[first.level] + 1)],
        entrants=[_entrant(each, examples, baselines) for each in rivals],
        sources=[sources[slug] for slug in sorted({each.source for each in (*rivals, baseline) if each})],
        notes=[*doubts, *_notes(baseline, rivals, examples)],
        doubts=doubts,
    )


def _one_revision_of_each_problem(rivals: Sequence[Evaluation]) -> dict[int, Sample]:
    """By problem, a sample of the revision that counts: upstream's later one, or else the one that most have run."""
    samples = [sample for each in rivals for sample in each.samples if sample.number == 0]
    uses = Counter(sample.workload for sample in samples)
    samples.sort(key=lambda sample: (not sample.is_earlier, uses[sample.workload], sample.workload))
    return {sample.problem: sample for sample in samples}


def _is_of(sample: Sample, examples: Mapping[int, Sample]) -> bool:
    return sample.problem in examples and sample.workload == examples[sample.problem].workload


def _entrant(evaluation: Evaluation, examples: Mapping[int, Sample], baselines: Mapping[str, Baseline]) -> Entrant:
    counted = [sample for sample in evaluation.samples if sample.number == 0 and _is_of(sample, examples)]
    has_page = not evaluation.identity.is_timing
    return Entrant(
        key=evaluation.slug,
        name=evaluation.author,
        evaluation=evaluation.slug if has_page else "",
        owner=evaluation.owner,
        machine=evaluation.machine,
        results={str(each.problem): [result_of(each.run, baselines.get(each.run.group))] for each in counted},
    )


def _conditions(baseline: Evaluation | None, first: Evaluation) -> Conditions:
    if not baseline:
        slug = f"{first.precision}-{first.revision}-no-baseline".replace("_", "-")
        return Conditions(slug=slug, precision=first.precision, baseline="", revision=REVISIONS[first.revision])
    digest = digest_of_json([*baseline.identity, baseline.revision])
    return Conditions(
        slug=make_slug(f"{first.precision} {baseline.identity.author}", digest),
        precision=first.precision,
        baseline=f"{baseline.author}, timed by the submitter" if baseline.owner else baseline.author,
        revision=REVISIONS[first.revision],
        machine=baseline.machine,
    )


def _notes(baseline: Evaluation | None, rivals: Sequence[Evaluation], examples: Mapping[int, Sample]) -> Iterator[str]:
    if not baseline:
        yield _NO_BASELINE
    if baseline and baseline.owner:
        yield _OWN_BASELINE
    if rivals[0].revision == "unknown":
        yield _UNKNOWN_REVISION
    if any(each.identity.is_timing for each in rivals):
        yield _UNCHECKED
    if any(sample.number for each in rivals for sample in each.samples):
        yield _FIRST_SAMPLE
    for each in rivals:
        first_samples = [sample for sample in each.samples if sample.number == 0]
        counted = {sample.problem for sample in first_samples if _is_of(sample, examples)}
        if others := sorted({sample.problem for sample in first_samples} - counted):
            numbers = ", ".join(map(str, others))
            yield f"{each.author} ran another revision of these problems, which count as missing: {numbers}."
