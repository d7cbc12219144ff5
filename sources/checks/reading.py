"""From a check's files and settings to its project and its results."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from accounts.models import ApiKey
from kernelindex.lib.web.paging import BadParameter
from runs.catalog.rows import label_of
from runs.manifests.entry import Entry, Skipped
from runs.manifests.metrics import Metric
from runs.models import Project
from runs.models.manifests import SITE
from runs.policy.caveats import is_host_clock
from sources.checks import limits
from sources.checks.wording import case_name
from sources.kit import answers
from sources.kit.reader import Question
from sources.models import SubmittedFile
from sources.projects import finding
from sources.submissions.origins import BRANCH, COMMIT, PROJECT, OriginMarker, Target, faults_in
from sources.submissions.reading import LICENCE, UploadedFiles, open_upload
from sources.submissions.settings import no_such_setting, tidied

_PROJECT = Question(PROJECT, "Project")


@dataclass(frozen=True)
class Result:
    history_key: str
    name: str
    gpu: str
    observed_at: datetime
    # None if the run failed.
    figure: float | None
    metric: Metric
    is_host_clock: bool


@dataclass(frozen=True)
class CheckedFile:
    project_slug: str
    project_name: str
    main_branch: str
    machine: str
    commit: str
    results: list[Result]
    skipped: list[Skipped]

    @cached_property
    def has_several_gpus(self) -> bool:
        return len({result.gpu for result in self.results}) > 1


def read_check(files: Sequence[SubmittedFile], given: Mapping[str, str], key: ApiKey | None) -> CheckedFile:
    settings, unusable = tidied(given)
    if key and (of_key := finding.project_of(key)):
        settings[PROJECT] = finding.slug_for_key(of_key, settings.get(PROJECT))
    with (
        open_upload(files, settings, limits.stop_at_too_many_results, timezone.now()) as upload,
        limits.within_limits(upload.folder),
    ):
        _check_settings(upload, list(unusable))
        target = _target_for(settings[PROJECT], key)
        published = Project.objects.filter(slug=target.project_slug).only("slug", "name", "owner").first()
        marker, results, skipped = OriginMarker(target, settings), [], []
        for result in upload.read(_voice_of(published)):
            if isinstance(result, Skipped):
                skipped.append(result)
            else:
                results.append(_result_of(result, marker))
    name = published.name if published else target.shown_name
    machine = settings[answers.MACHINE.key]
    latest = _latest_of_each_case(results)
    return CheckedFile(target.project_slug, name, target.main_branch, machine, marker.commit, latest, skipped)


def _latest_of_each_case(results: Iterable[Result]) -> list[Result]:
    """A harness may append to its file. Published, the last measurement would supersede the others."""
    latest: dict[str, Result] = {}
    for result in results:
        if result.observed_at >= latest.setdefault(result.history_key, result).observed_at:
            latest[result.history_key] = result
    return list(latest.values())


def _check_settings(upload: UploadedFiles, unusable: list[str]) -> None:
    settings, questions = upload.request.settings, upload.questions()
    known = upload.settings(questions)
    if unknown := sorted(settings.keys() - known - {PROJECT, COMMIT, BRANCH}) + unusable:
        raise BadParameter(", ".join(unknown), no_such_setting(known))
    if faults := faults_in(settings):
        raise BadParameter(", ".join(faults), " ".join(faults.values()))
    # Nothing is published, so no licence is needed. The reader checks its own answers, and this names all that lack.
    lacking = [each for each in (_PROJECT, *questions) if each.key not in settings and each != LICENCE]
    answers.require(upload.request, lacking)
    # The reader of manifests or of a runner's result does not check this one.
    answers.require(upload.request, [answers.MACHINE])


def _target_for(name: str, key: ApiKey | None) -> Target:
    """One's own project comes first, as in a submission, and may still be private."""
    if key:
        with suppress(finding.NoSuchProject):
            return finding.target_for(key.user, name)
    return finding.public_target(name)


def _voice_of(project: Project | None) -> str:
    """That in which the history was published."""
    ownership = finding.owner_of(project) if project else None
    submitter = getattr(ownership.user, "submitter", None) if ownership else None
    return submitter.owner if submitter else SITE


def _result_of(entry: Entry, marker: OriginMarker) -> Result:
    spec = entry.run.spec
    workload = label_of(entry.workload, entry.operation)
    return Result(
        history_key=marker.case_of(entry),
        name=case_name(entry.operation.title, workload, entry.implementation.title),
        gpu=entry.environment.spec.hardware.name,
        observed_at=entry.run.observed_at,
        figure=spec.figure if spec.status == "passed" else None,
        metric=spec.metric,
        is_host_clock=is_host_clock(entry),
    )
