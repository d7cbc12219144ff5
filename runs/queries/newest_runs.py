"""Bounds on what is read of an implementation that has very many runs."""

from collections.abc import Collection

from django.db.models import OuterRef, Q, Subquery

from runs.models import Implementation, Run


def rough_count(implementation: Implementation, most: int) -> int:
    """With its retracted runs and branches, so that only an index is read, and no further than `most`."""
    return implementation.runs.filter(superseded_by=None).values("id")[:most].count()


def newest_of_each(implementations: Collection[str], most: int) -> tuple[Q, bool]:
    """The condition for the newest of each one's runs that are not superseded, and whether it leaves any out."""
    current = Run.objects.filter(implementation=OuterRef("pk"), superseded_by=None).order_by("-id").values("id")
    edges = dict(
        Implementation.objects.filter(pk__in=implementations).values_list("pk", Subquery(current[most : most + 1]))
    )
    cut = [Q(implementation=key, id__gt=edge) for key, edge in edges.items() if edge]
    whole = Q(implementation__in=[key for key, edge in edges.items() if not edge])
    return Q(whole, *cut, _connector=Q.OR), bool(cut)
