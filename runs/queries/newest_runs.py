"""Bounds on what is read of an implementation that has very many runs."""

from collections.abc import Collection

from django.db.models import OuterRef, Q, Subquery

from runs.models import Implementation, Run


def count_up_to(implementation: Implementation, most: int) -> int:
    """Of its listed runs."""
    return implementation.runs.listed().values("id")[:most].count()


def newest_of_each(implementations: Collection[str], most: int) -> tuple[Q, bool]:
    """The condition for the newest of each one's listed runs, and whether it leaves any out."""
    edges = dict(Implementation.objects.filter(pk__in=implementations).values_list("pk", newest_left_out(most)))
    cut = [Q(implementation=key, id__gt=edge) for key, edge in edges.items() if edge]
    whole = Q(implementation__in=[key for key, edge in edges.items() if not edge])
    return Q(whole, *cut, _connector=Q.OR), bool(cut)


def newest_left_out(most: int) -> Subquery:
    """For an annotation on implementations: the id of the listed run that follows the newest `most`, or null."""
    listed = Run.objects.listed().filter(implementation=OuterRef("pk")).order_by("-id").values("id")
    return Subquery(listed[most : most + 1])
