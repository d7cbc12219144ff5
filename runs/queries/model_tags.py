"""The operations that their source has tagged with a model, read from the index."""

from collections.abc import Iterable
from typing import NamedTuple

from runs.models import Operation, OperationTerm
from runs.models.index import totals_by_value
from runs.vocabulary.models import Model, find_model
from runs.vocabulary.models.tags import TAG_PREFIX

MOST_OPERATIONS = 200


class Tag(NamedTuple):
    name: str
    # The listed model that it means, if any.
    model: Model | None


def operation_counts() -> dict[str, int]:
    """By each tag that some listed operation has."""
    return {name: term.operations for name, term in sorted(totals_by_value(TAG_PREFIX.rstrip(":")).items())}


def tags_meaning(model: Model, names: Iterable[str]) -> list[str]:
    return [name for name in names if find_model(name) is model]


def operations_tagged(names: Iterable[str]) -> list[Operation]:
    terms = OperationTerm.objects.filter(term__in=[TAG_PREFIX + name for name in names])
    tagged = Operation.objects.filter(slug__in=terms.values("operation"))
    return list(tagged.order_by("family", "sort_key", "slug")[:MOST_OPERATIONS])


def operations_tagged_for(model: Model) -> list[Operation]:
    return operations_tagged(tags_meaning(model, operation_counts()))


def tags_of(names: Iterable[str]) -> list[Tag]:
    return [Tag(name, find_model(name)) for name in names]
