"""The search index and the counts, an operation at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Count, Max, Q, Sum

from kernelindex.lib.batches import batched
from runs.catalog.derive.changes import Change, apply, compare
from runs.models import ComparisonGroup, Operation, OperationTerm, Run, Term
from runs.models.index import EVERYTHING
from runs.search.titles import title_length, title_terms

_COUNTS = ("runs", "groups", "last_observed_at", "implementations")
_VALUES = ("distance", *_COUNTS)


@dataclass
class _Tally:
    runs: int = 0
    groups: int = 0
    last_observed_at: datetime | None = None
    implementations: int = 0

    def add(self, runs: int, groups: int, observed_at: datetime) -> None:
        self.runs += runs
        self.groups += groups
        self.last_observed_at = max(observed_at, self.last_observed_at or observed_at)


def update_index(slugs: Iterable[str]) -> int:
    """Inside a catalog write, after ranking. Returns how many rows changed."""
    changed, terms = 0, set()
    for batch in batched(slugs, 100):
        for change in apply(operation_changes(batch)):
            changed += 1
            if isinstance(change.row, OperationTerm):
                terms.add(change.row.term)
    return changed + sum(len(apply(term_changes(batch))) for batch in batched(terms))


def operation_changes(slugs: Collection[str]) -> Iterator[Change]:
    facets, workloads = _facets_of(slugs)
    tallies = _tallies_of(slugs)
    stored: dict[str, dict[str, list[Any]]] = defaultdict(dict)
    rows = OperationTerm.objects.filter(operation__in=slugs).values_list("operation", "term", "id", *_VALUES)
    for slug, term, *values in rows:
        stored[slug][term] = values
    for operation in Operation.objects.filter(slug__in=slugs):
        slug, counted = operation.slug, tallies[operation.slug]
        due = {}
        if counted:
            distances = dict.fromkeys([*facets[slug], *counted], title_length(operation.title))
            distances |= title_terms(slug, operation.title, operation.family, operation.reference)
            due = {term: [far, *vars(counted.get(term) or _Tally()).values()] for term, far in distances.items()}
        yield from _row_changes(slug, stored[slug], due)
        total = counted.get(EVERYTHING) or _Tally()
        sizes = {"run_count": total.runs, "group_count": total.groups, "workload_count": len(workloads[slug])}
        yield from compare(operation, sizes)


def _row_changes(slug: str, stored: dict[str, list[Any]], due: dict[str, list[Any]]) -> Iterator[Change]:
    """A stored row is its id and then its values."""
    for term, values in due.items():
        if term not in stored:
            yield Change(_row(None, slug, term, *values), {}, "insert")
    for term, (key, *values) in stored.items():
        if term not in due:
            yield Change(_row(key, slug, term), {}, "delete")
        elif values != due[term]:
            yield from compare(_row(key, slug, term, *values), dict(zip(_VALUES, due[term], strict=True)))


def _row(*columns: Any) -> OperationTerm:
    return OperationTerm(*columns)  # type: ignore[misc]


def _facets_of(slugs: Collection[str]) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    facets: dict[str, set[str]] = defaultdict(set)
    workloads: dict[str, set[str]] = defaultdict(set)
    groups = ComparisonGroup.objects.filter(operation__in=slugs, listed_count__gt=0)
    for slug, workload, *texts in groups.values_list(
        "operation", "workload", "terms", "workload__terms", "environment__terms"
    ):
        facets[slug].update("".join(texts).split())
        workloads[slug].add(workload)
    return facets, workloads


def _tallies_of(slugs: Collection[str]) -> dict[str, dict[str, _Tally]]:
    tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    alike = Run.objects.listed().filter(operation__in=slugs)
    parts = ("operation", "operation__family", "device", "source", "implementation__project__slug", "is_vanished")
    # A group is counted where its first row is.
    figures = {"runs": Count("*"), "groups": Count("id", filter=Q(position=1)), "latest": Max("observed_at")}
    for slug, family, device, source, project, is_vanished, *counts in alike.values_list(*parts).annotate(**figures):
        terms = [EVERYTHING, f"device:{device}", f"source:{source}"]
        terms += [f"source-device:{source}/{device}", f"device-family:{device}/{family}"]
        terms += [f"project:{project}", f"project-device:{project}/{device}"] if project else []
        terms += [f"vanished:{source}"] if is_vanished else []
        for term in terms:
            tallies[slug][term].add(*counts)
    of_projects = alike.exclude(implementation__project=None).values_list("operation", "implementation__project__slug")
    # A project's groups are those that it leads, alone or level with another.
    led = Count("group", distinct=True, filter=Q(rank=1))
    for slug, project, count, groups in of_projects.annotate(Count("implementation", distinct=True), led=led):
        tally = tallies[slug][f"project:{project}"]
        tally.implementations, tally.groups = count, groups
    return tallies


def term_changes(texts: Collection[str]) -> Iterator[Change]:
    stored = Term.objects.in_bulk(texts)
    totals = (
        OperationTerm.objects.filter(term__in=texts)
        .values_list("term")
        .annotate(Count("operation"), Sum("runs"), Sum("groups"), Max("last_observed_at"), Sum("implementations"))
    )
    for text, *values in totals:
        due = dict(zip(("operations", *_COUNTS), values, strict=True))
        if row := stored.pop(text, None):
            yield from compare(row, due)
        else:
            yield Change(Term(text, text.partition(":")[0], **due), {}, "insert")
    for row in stored.values():
        yield Change(row, {}, "delete")


def all_terms() -> set[str]:
    return {
        *Term.objects.values_list("text", flat=True),
        *OperationTerm.objects.values_list("term", flat=True).distinct(),
    }
