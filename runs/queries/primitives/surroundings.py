"""What every page of a primitive ends with: the operations that it gathers, and those that are only related.

All of it is plain text in tuples, so that a template can keep what it makes of them.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from runs.catalog_facts import until_next_write
from runs.models import Operation, OperationTerm, Source
from runs.vocabulary.primitives import PRIMITIVES, Primitive

_MOST_OPERATIONS = 200
_MOST_OF_A_SOURCE = 8
_MOST_RELATED = 20
# Each is an address and a title.
_Links = tuple[tuple[str, str], ...]


class Gathered(NamedTuple):
    source: str
    name: str
    # Its licence and credit.
    terms: str
    # The largest first.
    operations: _Links


class Surroundings(NamedTuple):
    slug: str
    families: tuple[str, ...]
    gathered: tuple[Gathered, ...]
    # The slug and title of each other primitive of its families.
    siblings: tuple[tuple[str, str], ...]
    # Operations of its families that map to no primitive, the largest first.
    related: _Links


@until_next_write
def surroundings_of(primitive: Primitive) -> Surroundings:
    families = set(primitive.families)
    siblings = [each for each in PRIMITIVES.values() if each != primitive and families & set(each.families)]
    return Surroundings(
        slug=primitive.slug,
        families=tuple(primitive.families),
        gathered=_gathered(primitive),
        siblings=tuple((each.slug, each.title) for each in siblings),
        related=_related(primitive),
    )


def _gathered(primitive: Primitive) -> tuple[Gathered, ...]:
    sources = {f"primitive-source:{primitive.slug}/{source.slug}": source for source in Source.objects.all()}
    terms = OperationTerm.objects.filter(term__in=sources).select_related("operation")
    operations = defaultdict(list)
    for each in terms.order_by("-operation__run_count", "operation")[:_MOST_OPERATIONS]:
        operations[sources[each.term]].append(each.operation)
    return tuple(
        Gathered(
            source=source.slug,
            name=source.name,
            terms=" · ".join(filter(None, [source.licence, source.credit])),
            operations=_links(own[:_MOST_OF_A_SOURCE]),
        )
        for source, own in operations.items()
    )


def _related(primitive: Primitive) -> _Links:
    mapped = OperationTerm.objects.filter(term__in=[f"primitive:{slug}" for slug in PRIMITIVES]).values("operation")
    alike = Operation.objects.listed().filter(family__in=primitive.families)
    return _links(alike.exclude(slug__in=mapped).order_by("-run_count", "sort_key", "slug")[:_MOST_RELATED])


def _links(operations: Iterable[Operation]) -> _Links:
    return tuple((each.get_absolute_url(), each.title) for each in operations)
