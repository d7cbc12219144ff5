"""Marks a submitter's results with their project, commit, branch and benchmark case."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from runs.manifests.entry import Entry
from runs.manifests.identity import digest_of_json
from runs.manifests.implementation import SoftwareProject
from runs.manifests.provenance import ProjectOrigin
from runs.manifests.scope import make_scope
from runs.queries.project_history import branch_runs
from runs.vocabulary.gpus import model_key
from sources.kit import answers

PROJECT, COMMIT, BRANCH = "project", "commit", "branch"
_COMMIT = re.compile(r"[0-9a-fA-F]{7,64}")
# What git forbids in a branch's name, as far as single characters go.
_BRANCH = re.compile(r"[^\s~^:?*\[\\]{1,200}")
_DETACHED = "HEAD"
_BENCHMARK_LENGTH = 130


@dataclass(frozen=True)
class Target:
    project_slug: str
    # None where the project's page is in another's words, as a claimed one's is.
    manifest: SoftwareProject | None
    main_branch: str

    @property
    def shown_name(self) -> str:
        return self.manifest.shown_name if self.manifest else self.project_slug


def faults_in(settings: Mapping[str, str]) -> dict[str, str]:
    """By setting: why the commit or the branch cannot be used."""
    faults = {}
    if (commit := settings.get(COMMIT)) and not _COMMIT.fullmatch(commit):
        faults[COMMIT] = "It should be the commit's hash: 7 to 64 hexadecimal digits."
    if (branch := settings.get(BRANCH)) == _DETACHED:
        faults[BRANCH] = f"Git prints {_DETACHED} where no branch is checked out, as in CI. Give the branch's name."
    elif branch and not is_branch_name(branch):
        faults[BRANCH] = "It should be a name that git allows for a branch, of at most 200 characters."
    return faults


def is_branch_name(text: str) -> bool:
    return bool(_BRANCH.fullmatch(text)) and text.isprintable() and text != _DETACHED


def _names_in_manifests(entry: Entry) -> tuple[object, ...]:
    """For an entry whose reader does not say what it is known as."""
    code, protocol = entry.implementation, entry.protocol
    how = (protocol.metadata.name, protocol.spec.measurement.timer, entry.statistic)
    return entry.workload.digest, code.title, code.spec.callable.symbol, *how


class OriginMarker:
    """For the entries of one file, in their order."""

    def __init__(self, target: Target, settings: Mapping[str, str], owner: str = "") -> None:
        self._target, self._owner = target, owner
        self._machine = " ".join(settings.get(answers.MACHINE.key, "").split()).casefold()
        self.commit = "" if COMMIT in faults_in(settings) else settings.get(COMMIT, "").lower()
        # Even a name that git would refuse says that the results are not the main branch's.
        self.branch = settings.get(BRANCH, "").removeprefix("refs/heads/")[:200] or target.main_branch
        self.is_main = self.branch == target.main_branch
        self._ids_by_case: dict[str, dict[str, int]] = defaultdict(dict)

    def case_of(self, entry: Entry) -> str:
        """Takes an entry as its reader gave it. The code and the software may change, and the case stays.

        Histories are found by this key, so how it is made may never change.
        """
        hardware = entry.environment.spec.hardware
        what = list(entry.known_as or _names_in_manifests(entry))
        where = [self._machine, model_key(hardware), hardware.count or 1]
        case = digest_of_json([self._target.project_slug, what, where, entry.run.spec.metric.code])
        # Only their order tells apart two kernels of one name, or manifests that differ only in their external ids.
        own_id = "" if entry.known_as else entry.run.external_id
        namesakes = self._ids_by_case[case]
        number = namesakes.setdefault(own_id or entry.implementation.digest, len(namesakes))
        return digest_of_json([case, number])[-24:]

    def apply(self, entry: Entry, case: str) -> Entry:
        """Takes an entry that is attributed to its submitter."""
        native = entry.run.spec.source_native
        assert native
        # A later commit of the same branch gets the same id, and so supersedes this run.
        line = make_scope("project", self._owner, "" if self.is_main else self.branch)
        # With the commit in its digest, equal figures of two commits are two runs.
        benchmark = f"{(native.benchmark or '')[:_BENCHMARK_LENGTH]}@{self.commit}" if self.commit else native.benchmark
        native = native.model_copy(update={"external_id": f"{line}/{case}", "benchmark": benchmark})
        spec = entry.run.spec.model_copy(update={"source_native": native})
        origin = ProjectOrigin(
            project=self._target.project_slug,
            commit=self.commit or None,
            branch=self.branch,
            is_main=self.is_main,
            case=case,
            commit_sent_at=entry.provenance.submitted_at or timezone.now(),
        )
        marked = replace(
            entry,
            run=entry.run.model_copy(update={"spec": spec}),
            project=self._target.manifest,
            sender=self._target.manifest,
            provenance=entry.provenance.model_copy(update={"origin": origin}),
        )
        return self.in_its_commits_place(marked)

    def in_its_commits_place(self, entry: Entry) -> Entry:
        """Takes a marked entry. A commit that the branch has sent before keeps that date."""
        assert entry.provenance.origin
        if self._first_sent_at in (None, entry.provenance.origin.commit_sent_at):
            return entry
        origin = entry.provenance.origin.model_copy(update={"commit_sent_at": self._first_sent_at})
        return replace(entry, provenance=entry.provenance.model_copy(update={"origin": origin}))

    @cached_property
    def _first_sent_at(self) -> datetime | None:
        if not self.commit:
            return None
        same = branch_runs(self._target.project_slug, None if self.is_main else self.branch).filter(commit=self.commit)
        # They all have the same.
        return next(iter(same.values_list("commit_sent_at", flat=True)[:1]), None)
