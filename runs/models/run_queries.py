"""Which runs to read, and how much of each."""

import re
from typing import TYPE_CHECKING, Self
from uuid import UUID

from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.db.models.functions import Coalesce, Length

from runs.manifests.identity import DIGEST_PREFIX
from runs.models.catalog import Artifact
from runs.models.run_references import SHORT_ID, ids_beginning, reference_in

if TYPE_CHECKING:
    from runs.models.run import Run  # noqa: F401

RUN_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_DIGEST_START = re.compile(r"[0-9a-f]{12,64}")
LISTED = Q(is_retracted=False, is_off_main=False, superseded_by=None)
# As `Run.is_held`.
HELD = Q(faster_than_possible=True, is_cleared=False)
# The results that projects sent, which are those with a `project_slug`. Their indexes need this spelling.
OF_A_PROJECT = Q(commit_sent_at__isnull=False)
OFF_MAIN = OF_A_PROJECT & Q(is_off_main=True)
# A project's run that a later one has replaced.
PAST_COMMIT = OF_A_PROJECT & Q(superseded_by__isnull=False)
MANIFEST_RELATIONS = (
    "source",
    "operation",
    "implementation__project",
    "group__workload__revision",
    "group__protocol",
    "group__environment",
    "environment_words",
)


def named_by(reference: str) -> Q | None:
    reference = reference_in(reference).lower()
    if RUN_ID.fullmatch(reference):
        return Q(id=UUID(reference)) | Q(former_id=UUID(reference))
    if short := SHORT_ID.fullmatch(reference):
        return Q(id__range=ids_beginning(short["start"]), id__endswith=short["end"])
    digits = reference.removeprefix(DIGEST_PREFIX).rstrip("…")
    if _DIGEST_START.fullmatch(digits):
        return Q(digest__startswith=DIGEST_PREFIX + digits)
    return None


class RunQuerySet(models.QuerySet["Run"]):
    def listed(self) -> Self:
        """The runs that lists and counts show. Every other run still has its page."""
        return self.filter(LISTED)

    def unlisted(self) -> Self:
        """All the others, spelled so that each reason has an index."""
        return self.filter(Q(is_retracted=True) | OFF_MAIN | Q(superseded_by__isnull=False))

    def of_projects(self) -> Self:
        return self.filter(OF_A_PROJECT)

    def held_for_review(self) -> Self:
        """Also a project's past commits and branches, which are left out of its history until they are cleared."""
        still_counts = Q(superseded_by=None) | OF_A_PROJECT
        return self.filter(still_counts, HELD, is_retracted=False)

    def named(self, *references: str) -> Self:
        """The runs that an id, a short or former id, a digest, or 12 or more of its first digits could mean."""
        conditions = [condition for condition in map(named_by, references) if condition]
        return self.filter(Q(*conditions, _connector=Q.OR)) if conditions else self.none()

    def with_group(self) -> Self:
        """Without its search terms. They name every maker in the group, and each run would bring a copy."""
        return self.select_related("group").defer("group__terms")

    def with_manifests(self) -> Self:
        return self.with_group().select_related(*MANIFEST_RELATIONS)

    def with_files(self) -> Self:
        """The source text, and the size of each other file that may be shown."""
        sizes = {
            f"{role}_size": Case(When(**{f"{file}__is_withheld": False}, then=Length(f"{file}__content")))
            for role, file in (("raw_samples", "samples_file"), ("logs", "logs_file"))
        }
        return self.select_related("implementation__source_file").annotate(**sizes)

    def for_tables(self) -> Self:
        """What a row in a list shows, without the manifests."""
        texts = [
            f"{table}{column}"
            for table in ("", "implementation__", "group__environment__")
            for column in ("spec", "metadata")
        ]
        rows = self.with_group().select_related("operation", "implementation", "group__environment")
        return rows.defer("provenance_json", *texts)

    def for_lists(self) -> Self:
        """The same, where the rows are of several groups."""
        rows = self.for_tables().select_related("group__workload")
        return rows.defer("group__workload__spec", "group__workload__metadata")

    def with_source_flag(self) -> Self:
        stored = Artifact.objects.available().filter(digest=OuterRef("implementation__source_file_id"))
        return self.annotate(has_source=Exists(stored))

    def for_results(self) -> Self:
        """What the API says of a run in a ranking."""
        rows = self.with_group().select_related(
            "source", "operation", "implementation__project", "group__workload", "group__environment"
        )
        return rows.defer("spec", "metadata", "provenance_json", "group__workload__spec").with_source_flag()

    def records(self) -> Self:
        """Each run that set a record, whether or not it has been beaten or superseded since."""
        return self.filter(record_at__isnull=False)

    def holders(self) -> Self:
        """The run that holds each group's record today."""
        return self.filter(holder_since__isnull=False)

    def few_newest_first(self) -> Self:
        """For the records of one group or operation. By the bare column, PostgreSQL would walk everyone's records."""
        return self.order_by(Coalesce("record_at", "observed_at").desc(), "-digest")

    def best_first(self) -> Self:
        """By each one's rank in its own group, and then the newest first."""
        return self.order_by(F("rank").asc(nulls_last=True), "-id")

    def in_table_order(self) -> Self:
        return self.order_by(F("position").asc(nulls_last=True))
