"""Queries that name one thing: a run's id, address or external id, or a digest."""

import re

from django.db.models import F

from kernelindex.lib.db.prepared import PreparedQuery
from runs.models import ComparisonGroup, Implementation, Operation, OperationRevision, Run, Workload
from runs.models.run_queries import named_by
from runs.models.run_references import ids_beginning, reference_in

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
# As pages printed it before they added the id's end.
_START_OF_AN_ID = re.compile(r"0[0-9a-f]{7}(?:-[0-9a-f]{4}){0,3}")
MOST_COUNTED = 1000
# Of a result that was measured again, the current run.
_CURRENT_RUN = PreparedQuery(
    lambda external_id: (
        Run.objects.filter(external_id=external_id)
        .only("id", "group")
        .order_by(F("superseded_by").asc(nulls_first=True), "owner", "-id")[:1]
    ),
    str,
)
_OPERATION = PreparedQuery(lambda slug: Operation.objects.filter(slug=slug), str)


def runs_beginning_so(text: str) -> list[Run]:
    """Those whose id was cut off to this."""
    start = reference_in(text).lower().rstrip("…")
    if not _START_OF_AN_ID.fullmatch(start):
        return []
    return list(Run.objects.filter(id__range=ids_beginning(start)).only("id", "group")[:MOST_COUNTED])


def run_named(text: str) -> Run | None:
    text = text.strip()
    # Twelve decimal digits could be a size, and still name a run if one begins so.
    runs = list(Run.objects.named(text).only("id", "group")[:2]) if named_by(text) else []
    if len(runs := runs or runs_beginning_so(text)) == 1:
        return runs[0]
    return next(iter(_CURRENT_RUN(text)), None) if "/" in text else None


def operation_named(text: str) -> Operation | None:
    """By its slug. A single word is searched for instead."""
    slug = text.strip()
    return next(iter(_OPERATION(slug)), None) if "-" in slug and " " not in slug else None


def page_named(text: str) -> str | None:
    if run := run_named(text):
        return run.get_absolute_url()
    if operation := operation_named(text):
        return operation.get_absolute_url()
    if not _DIGEST.fullmatch(digest := text.strip().lower()):
        return None
    if workload := Workload.objects.filter(key=digest).select_related("revision").first():
        return f"{workload.revision.get_absolute_url()}?workload={digest}"
    found = (
        ComparisonGroup.objects.filter(key=digest).first()
        or Implementation.objects.filter(key=digest).first()
        or OperationRevision.objects.filter(key=digest).first()
    )
    return found.get_absolute_url() if found else None
