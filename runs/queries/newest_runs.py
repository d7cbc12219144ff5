"""Bounds on what is read of an implementation that has very many runs."""

from django.db.models import OuterRef, Subquery

from runs.models import Implementation, Run


def count_up_to(implementation: Implementation, most: int) -> int:
    """Of its listed runs."""
    return implementation.runs.listed().values("id")[:most].count()


def newest_left_out(most: int) -> Subquery:
    """For an annotation on implementations: the id of the listed run that follows the newest `most`, or null."""
    listed = Run.objects.listed().filter(implementation=OuterRef("pk")).order_by("-id").values("id")
    return Subquery(listed[most : most + 1])
