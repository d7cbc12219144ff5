"""The search index and the counts, an operation at a time."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Case, Count, Max, Q, Sum, When

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, apply, compare, compare_by_key
from runs.catalog.derive.words import word_changes
from runs.manifests.metrics import LATENCY
from runs.models import ComparisonGroup, Operation, OperationRevision, OperationTerm, Run, Term
from runs.models.index import EVERYTHING
from runs.models.manifests import FROM_ITS_DESCRIBER, SITE
from runs.search.index.facets import selection_term
from runs.search.index.titles import title_length, title_terms
from runs.vocabulary.models.tags import TAG_PREFIX, tagged_models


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


def update_index(slugs: Iterable[str]) -> None:
    """Inside a catalog write, after ranking."""
    terms: set[str] = set()
    for batch in batched(slugs, 100):
        changed = [change.row for change in apply(operation_changes(batch))]
        terms.update(row.term for row in changed if isinstance(row, OperationTerm))
    for batch in batched(terms):
        apply(term_changes(batch))


def operation_changes(slugs: Collection[str]) -> Iterator[Change]:
    facets, workloads = _facets_of(slugs), _workload_counts(slugs)
    tallies = _tallies_of(slugs)
    # As dictionaries, since most rows are right, and making a model of each would take longer than all the rest.
    stored: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in OperationTerm.objects.filter(operation__in=slugs).values():
        stored[row["operation_id"]][row["term"]] = row
    for operation in Operation.objects.filter(slug__in=slugs):
        slug, counted = operation.slug, tallies[operation.slug]
        distances = {}
        if counted:
            distances = dict.fromkeys([*facets[slug], *counted], title_length(operation.title))
            distances |= title_terms(slug, operation.title, operation.family, operation.reference)
        for term, distance in distances.items():
            columns = {"distance": distance, **vars(counted.get(term) or _Tally())}
            row = stored[slug].pop(term, None)
            if row is None:
                yield Change("insert", OperationTerm(operation_id=slug, term=term, **columns))
            elif row | columns != row:
                yield from compare(OperationTerm(**row), columns)
        yield from (Change("delete", OperationTerm(**row)) for row in stored[slug].values())
        total = counted.get(EVERYTHING) or _Tally()
        sizes = {"run_count": total.runs, "group_count": total.groups, "workload_count": workloads.get(slug, 0)}
        yield from compare(operation, sizes)
    yield from word_changes(slugs)


def _facets_of(slugs: Collection[str]) -> dict[str, set[str]]:
    facets: dict[str, set[str]] = defaultdict(set)
    groups = ComparisonGroup.objects.filter(operation__in=slugs, listed_count__gt=0)
    columns = ("operation", "workload__case_key", "terms", "workload__terms", "environment__terms")
    for slug, case_key, own_terms, *others in groups.values_list(*columns).iterator():
        facets[slug].update("".join([own_terms, *others]).split())
        if case_key:
            facets[slug].update(_primitive_terms(case_key.partition("/")[0], own_terms))
    # Only the site's own sources put an operation on a model's page.
    revisions = OperationRevision.objects.filter(operation__in=slugs, owner=SITE)
    for slug, metadata in revisions.values_list("operation", "metadata"):
        facets[slug].update(TAG_PREFIX + name for name in tagged_models(json.loads(metadata).get("labels")))
    return facets


def _primitive_terms(primitive: str, group_terms: str) -> list[str]:
    sources = [term.removeprefix("source:") for term in group_terms.split() if term.startswith("source:")]
    return [f"primitive:{primitive}", *(f"primitive-source:{primitive}/{source}" for source in sources)]


def _workload_counts(slugs: Collection[str]) -> dict[str, int]:
    groups = ComparisonGroup.objects.filter(operation__in=slugs, listed_count__gt=0)
    return dict(groups.values_list("operation").annotate(Count("workload", distinct=True)))


def _tallies_of(slugs: Collection[str]) -> dict[str, dict[str, _Tally]]:
    tallies: dict[str, dict[str, _Tally]] = defaultdict(lambda: defaultdict(_Tally))
    counted_for = Case(When(FROM_ITS_DESCRIBER, then="implementation__project__slug"))
    alike = Run.objects.listed().filter(operation__in=slugs).annotate(project=counted_for)
    parts = ("operation", "operation__family", "device", "source", "project", "is_vanished")
    # A group is counted where its first row is.
    figures = {"runs": Count("*"), "groups": Count("id", filter=Q(position=1)), "latest": Max("observed_at")}
    for slug, family, device, source, project, is_vanished, *counts in alike.values_list(*parts).annotate(**figures):
        terms = [EVERYTHING, f"device:{device}", f"source:{source}"]
        terms += [f"source-device:{source}/{device}", f"device-family:{device}/{family}"]
        terms += [f"project:{project}", f"project-device:{project}/{device}"] if project else []
        terms += [f"vanished:{source}"] if is_vanished else []
        for term in terms:
            tallies[slug][term].add(*counts)
    of_projects = alike.filter(project__isnull=False).values_list("operation", "project")
    # A project's groups are those that it leads, alone or level with another.
    led = Count("group", distinct=True, filter=Q(rank=1, group__leader_id__isnull=False))
    for slug, project, count, groups in of_projects.annotate(Count("implementation", distinct=True), led=led):
        tally = tallies[slug][f"project:{project}"]
        tally.implementations, tally.groups = count, groups
    _count_selections(slugs, tallies)
    return tallies


def _count_selections(slugs: Collection[str], tallies: dict[str, dict[str, _Tally]]) -> None:
    """So that a search can pick a primitive's GPU, dtype and pass without reading its cases."""
    led = ComparisonGroup.objects.filter(
        operation__in=slugs, fastest_known_id__isnull=False, leader_id__isnull=False, metric_code=LATENCY.code
    )
    columns = ("operation", "workload__case_key", "environment__device", "ranked_count")
    for slug, case_key, device, ranked in led.values_list(*columns).iterator():
        tally = tallies[slug][selection_term(case_key, device)]
        tally.runs += ranked
        tally.groups += 1


def term_changes(texts: Collection[str]) -> Iterator[Change]:
    sums = {"total_runs": Sum("runs"), "total_groups": Sum("groups"), "total_implementations": Sum("implementations")}
    totals = OperationTerm.objects.filter(term__in=texts).values("term")
    expected = {
        total["term"]: {
            "kind": total["term"].partition(":")[0],
            "operations": total["count"],
            "runs": total["total_runs"],
            "groups": total["total_groups"],
            "implementations": total["total_implementations"],
            "last_observed_at": total["latest"],
        }
        for total in totals.annotate(count=Count("operation"), latest=Max("last_observed_at"), **sums)
    }
    yield from compare_by_key(Term, expected)
    yield from (Change("delete", row) for row in Term.objects.filter(text__in=set(texts) - expected.keys()))


def all_terms() -> set[str]:
    return {
        *Term.objects.values_list("text", flat=True),
        *OperationTerm.objects.values_list("term", flat=True).distinct(),
    }
