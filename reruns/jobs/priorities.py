"""The runs that need checking, in the one order that the schedule and /wanted share."""

from django.db.models import Case, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.db.models.fields import BooleanField
from django.utils import timezone

from reruns.kinds.plans import MAY_BE_RERUN
from reruns.models import Job
from runs.catalog_facts import until_next_write
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import OperationRevision, Run
from runs.models.run_queries import RunQuerySet
from runs.policy.evidence import FRESH_FOR
from runs.queries.shown_leaders import place_shown

# Shown leaders first. Among those and among the rest: disputed, most seen, of today's problem, never tried, oldest.
MOST_NEEDED_FIRST = (
    ExpressionWrapper(Q(place__isnull=True), BooleanField()).asc(),
    F("is_disputed").desc(),
    F("place").asc(),
    F("problem_changed").asc(),
    F("was_tried").asc(),
    F("id").asc(),
)


def leaders_to_check() -> QuerySet[Run]:
    """Those that are disputed, and those without a fresh confirmation that are shown or old. Not all can be rerun."""
    fresh_since = timezone.now() - FRESH_FOR
    is_unconfirmed = ~Q(confirmed_at__gte=fresh_since)
    is_shown_or_old = Q(place__isnull=False) | Q(observed_at__lt=fresh_since)
    return (
        _checkable_leaders()
        .annotate(place=_place(), was_tried=Exists(Job.objects.filter(run=OuterRef("pk"))))
        .filter(Q(is_disputed=True) | (is_unconfirmed & is_shown_or_old))
        .order_by(*MOST_NEEDED_FIRST)
    )


def _checkable_leaders() -> RunQuerySet:
    return Run.objects.filter(MAY_BE_RERUN, operation__in=_checkable_operations(), rank=1).exclude(source=RERUN_SOURCE)


@until_next_write
def _checkable_operations() -> set[str]:
    """Those with a reference to check against. Given a subquery instead, PostgreSQL would take them for large ones."""
    return set(OperationRevision.objects.exclude(reference_file=None).values_list("operation", flat=True))


@until_next_write
def _place() -> Case:
    return place_shown(_checkable_leaders())
