"""What the index holds of each operation, gathered in one pass over its runs and one over its groups."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import BooleanField, Count, ExpressionWrapper, Max, Q

from kernelindex.lib.batches import batched
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.manifests.metrics import LATENCY
from runs.models import ComparisonGroup, Implementation, Operation, OperationRevision, Run
from runs.models.index import EVERYTHING
from runs.models.manifests import FROM_ITS_DESCRIBER, SITE
from runs.models.run_queries import LISTED
from runs.search.index.facets import selection_term
from runs.vocabulary.models.tags import TAG_PREFIX, tagged_models

# An operation can have 100,000s of runs, so the database adds up those that are alike before anything is joined.
_alike_runs_of = KeyedQuery(
    lambda: (
        Run.objects.filter(Among("operation"))
        .values_list("operation", "implementation", "device", "source", "owner", "machine", "is_vanished")
        .annotate(
            runs=Count("id", filter=LISTED),
            # A group is counted where its first row is.
            groups=Count("id", filter=LISTED & Q(position=1)),
            latest=Max("observed_at", filter=LISTED),
        )
    )
)
# A project's groups are those that it leads, alone or level with another.
_led_groups_of = KeyedQuery(
    lambda: (
        Run.objects.listed()
        .filter(Among("operation"), FROM_ITS_DESCRIBER, rank=1, group__leader_id__isnull=False)
        .filter(implementation__project__isnull=False)
        .values_list("operation", "implementation__project__slug")
        .annotate(Count("group", distinct=True))
    )
)
_IS_SELECTED = Q(fastest_known_id__isnull=False, leader_id__isnull=False, metric_code=LATENCY.code)
_groups_of = KeyedQuery(
    lambda: ComparisonGroup.objects.filter(Among("operation")).values_list(
        *("operation", "listed_count", "ranked_count", ExpressionWrapper(_IS_SELECTED, BooleanField()), "terms"),
        *("workload__case_key", "workload__terms", "workload__label"),
        *("environment__device", "environment__gpu", "environment__terms"),
    )
)
_workload_counts_of = KeyedQuery(
    lambda: (
        ComparisonGroup.objects.filter(Among("operation"), listed_count__gt=0)
        .values_list("operation")
        .annotate(Count("workload", distinct=True))
    )
)
# Only the site's own sources put an operation on a model's page.
_sites_metadata_of = KeyedQuery(
    lambda: OperationRevision.objects.filter(Among("operation"), owner=SITE).values_list("operation", "metadata")
)
_implementations = KeyedQuery(
    lambda: Implementation.objects.filter(Among("key")).values_list("key", "title", "version", "owner", "project__slug")
)


@dataclass
class Counts:
    runs: int = 0
    groups: int = 0
    last_observed_at: datetime | None = None
    implementations: int = 0

    def add(self, runs: int, groups: int, observed_at: datetime) -> None:
        self.runs += runs
        self.groups += groups
        self.last_observed_at = max(observed_at, self.last_observed_at or observed_at)


@dataclass
class Summary:
    # These three are of its listed runs. The terms with a count, and those without.
    counts: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    facets: set[str] = field(default_factory=set)
    workload_count: int = 0
    # The words that its rows show. From all runs, since the history of records shows some that are no longer listed.
    shown: set[str] = field(default_factory=set)


def summaries_of(operations: Collection[Operation]) -> dict[str, Summary]:
    """By slug."""
    summaries = {operation.slug: Summary() for operation in operations}
    _add_runs(summaries, {operation.slug: operation.family for operation in operations})
    _add_groups(summaries)
    for slug, count in _workload_counts_of(summaries):
        summaries[slug].workload_count = count
    for slug, metadata in _sites_metadata_of(summaries):
        summaries[slug].facets.update(TAG_PREFIX + name for name in tagged_models(json.loads(metadata).get("labels")))
    return summaries


def _add_runs(summaries: dict[str, Summary], families: dict[str, str]) -> None:
    alike = _alike_runs_of(summaries)
    keys = {implementation for _, implementation, *_ in alike}
    implementations = {key: columns for batch in batched(keys) for key, *columns in _implementations(batch)}
    of_projects = defaultdict(set)
    for slug, implementation, device, source, owner, machine, is_vanished, runs, groups, latest in alike:
        title, version, describer, project = implementations[implementation]
        summaries[slug].shown.update(title.split(), version.split(), f"at {machine}".split() if machine else [])
        if not runs:
            continue
        terms = [EVERYTHING, f"device:{device}", f"source:{source}"]
        terms += [f"source-device:{source}/{device}", f"device-family:{device}/{families[slug]}"]
        terms += [f"vanished:{source}"] if is_vanished else []
        # As FROM_ITS_DESCRIBER.
        if project and owner in (SITE, describer):
            terms += [f"project:{project}", f"project-device:{project}/{device}", f"project-source:{project}/{source}"]
            of_projects[slug, project].add(implementation)
        for term in terms:
            summaries[slug].counts[term].add(runs, groups, latest)
    led = {(slug, project): count for slug, project, count in _led_groups_of({slug for slug, _ in of_projects})}
    for (slug, project), own in of_projects.items():
        counts = summaries[slug].counts[f"project:{project}"]
        counts.implementations, counts.groups = len(own), led.get((slug, project), 0)


def _add_groups(summaries: dict[str, Summary]) -> None:
    # Many groups agree in all of this, which is then taken apart only once.
    kinds: set[tuple[str, str, str, str]] = set()
    for slug, listed, ranked, is_selected, terms, case_key, *others in _groups_of.stream(summaries):
        summary, (workload_terms, label, device, gpu, environment_terms) = summaries[slug], others
        summary.shown.update(f"{label} {gpu}".split())
        if listed:
            summary.facets.update(workload_terms.split())
            kinds.add((slug, case_key.partition("/")[0], terms, environment_terms))
        # So that a search can pick a primitive's GPU, dtype and pass without reading its cases.
        if is_selected:
            counts = summary.counts[selection_term(case_key, device)]
            counts.runs += ranked
            counts.groups += 1
    for slug, primitive, terms, environment_terms in kinds:
        summaries[slug].facets.update(terms.split(), environment_terms.split(), _primitive_terms(primitive, terms))


def _primitive_terms(primitive: str, group_terms: str) -> list[str]:
    if not primitive:
        return []
    sources = [term.removeprefix("source:") for term in group_terms.split() if term.startswith("source:")]
    return [f"primitive:{primitive}", *(f"primitive-source:{primitive}/{source}" for source in sources)]
