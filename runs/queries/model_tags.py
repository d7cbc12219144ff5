"""The operations that their source has tagged with a model, read from the index."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Window
from django.db.models.functions import RowNumber

from runs.catalog_facts import until_next_write
from runs.models import ComparisonGroup, Device, Operation, OperationRevision, OperationTerm, Run
from runs.models.index import totals_by_value
from runs.models.manifests import SITE
from runs.vocabulary.models import Model, find_model
from runs.vocabulary.models.tags import TAG_PREFIX, tagged_models

_MOST_OPERATIONS = 200
_MOST_RUNS_OF_A_GROUP = 10


class Tag(NamedTuple):
    name: str
    # The listed model that it means, if any.
    model: Model | None


@until_next_write
def operation_counts() -> dict[str, int]:
    """By each tag that some listed operation has."""
    return {name: term.operations for name, term in sorted(totals_by_value(TAG_PREFIX.rstrip(":")).items())}


def tags_meaning(model: Model, names: Iterable[str]) -> list[str]:
    return [name for name in names if find_model(name) is model]


def operations_tagged(names: Iterable[str]) -> list[Operation]:
    terms = OperationTerm.objects.filter(term__in=[TAG_PREFIX + name for name in names])
    tagged = Operation.objects.filter(slug__in=terms.values("operation"))
    return list(tagged.order_by("family", "sort_key", "slug")[:_MOST_OPERATIONS])


def operations_tagged_for(model: Model) -> list[Operation]:
    tags = tags_meaning(model, operation_counts())
    return operations_tagged(tags) if tags else []


def tags_of(revision: OperationRevision) -> list[Tag]:
    """One for each model, although a source may spell it in several ways."""
    names = tagged_models(revision.manifest.metadata.labels) if revision.owner == SITE else []
    tags = {}
    for name in names:
        model = find_model(name)
        tags[model.slug if model else name] = Tag(model.title if model else name, model)
    return list(tags.values())


def runs_by_device(operations: list[Operation]) -> dict[str, Counter[Device]]:
    """For each operation's slug, how many listed runs it has on each."""
    devices, counts = Device.objects.in_bulk(), defaultdict[str, Counter[Device]](Counter)
    terms = OperationTerm.objects.filter(operation__in=operations, term__startswith="device:")
    for slug, term, runs in terms.values_list("operation", "term", "runs"):
        counts[slug][devices[term.removeprefix("device:")]] = runs
    return counts


def runs_of_largest_groups(operations: list[Operation], device: Device) -> list[Run]:
    """For each operation, the best runs that may lead of its group with the most ranked runs on this device."""
    groups = ComparisonGroup.objects.filter(
        operation__in=operations, environment__device=device, leader_id__isnull=False
    )
    place = Window(RowNumber(), partition_by="operation", order_by=("-ranked_count", "key"))
    largest = list(groups.annotate(place=place).filter(place=1).values_list("key", flat=True))
    ranked = Run.objects.filter(group__in=largest, rank__isnull=False, position__lte=_MOST_RUNS_OF_A_GROUP)
    return [run for run in ranked.order_by("group", "position").for_results() if run.may_lead]
