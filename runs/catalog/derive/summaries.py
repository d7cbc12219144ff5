"""What the index holds of each operation, gathered in one pass over its runs and one over its groups."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import BooleanField, Count, ExpressionWrapper, Max, Q

from kernelindex.lib.batches import batched
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.manifests.base import Metadata
from runs.manifests.metrics import LATENCY
from runs.models import ComparisonGroup, Implementation, Operation, OperationRevision, Run
from runs.models.index import EVERYTHING
from runs.models.manifests import FROM_ITS_DESCRIBER, SITE
from runs.search.index.facets import selection_term
from runs.vocabulary.models.tags import TAG_PREFIX, tagged_models

# Listed when its group was last ranked. The index then changes only as groups are ranked, and can follow that.
IN_ITS_TABLE = Q(position__isnull=False)
_IS_SELECTED = Q(fastest_known_id__isnull=False, leader_id__isnull=False, metric_code=LATENCY.code)


class Kind(NamedTuple):
    """Runs that agree in these columns have the same terms."""

    operation: str
    implementation: str
    device: str
    source: str
    owner: str
    machine: str
    is_vanished: bool


class _Queries:
    """For the runs and the groups that have a key in these columns."""

    def __init__(self, of_run: str, of_group: str) -> None:
        # An operation can have 100,000s of runs, so the database adds up those of a kind before anything is joined.
        self.kinds = KeyedQuery(
            lambda: (
                Run.objects.filter(Among(of_run))
                .values_list(*Kind._fields)
                .annotate(
                    runs=Count("id", filter=IN_ITS_TABLE),
                    # A group is counted where its first row is.
                    groups=Count("id", filter=Q(position=1)),
                    latest=Max("observed_at", filter=IN_ITS_TABLE),
                )
            )
        )
        # A project's groups are those that it leads, alone or level with another.
        self.led_groups = KeyedQuery(
            lambda: (
                Run.objects.filter(Among(of_run), FROM_ITS_DESCRIBER, rank=1, group__leader_id__isnull=False)
                .filter(implementation__project__isnull=False)
                .values_list("operation", "implementation__project__slug")
                .annotate(Count("group", distinct=True))
            )
        )
        self.groups = KeyedQuery(
            lambda: ComparisonGroup.objects.filter(Among(of_group)).values_list(
                *("operation", "listed_count", "ranked_count", ExpressionWrapper(_IS_SELECTED, BooleanField())),
                *("terms", "workload__case_key", "workload__terms", "workload__label"),
                *("environment__device", "environment__gpu", "environment__terms"),
            )
        )


_BY_OPERATION, _BY_GROUP = _Queries("operation", "operation"), _Queries("group", "key")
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
    # Of its listed runs: the terms with a count, and how often groups mention those without.
    counts: dict[str, Counts] = field(default_factory=lambda: defaultdict(Counts))
    facets: Counter[str] = field(default_factory=Counter)
    # When each kind of listed run was last observed.
    latest: dict[Kind, datetime] = field(default_factory=dict)
    # By a project's term, the keys of its implementations with a listed run.
    implementations: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # The words that its rows show. From all runs, since the history of records shows some that are no longer listed.
    shown: set[str] = field(default_factory=set)


def summaries_of(operations: Collection[Operation]) -> dict[str, Summary]:
    """By slug."""
    return _summaries(operations, _BY_OPERATION, [operation.slug for operation in operations])


def summary_of_groups(operation: Operation, keys: Collection[str]) -> Summary:
    """As if the operation had no others."""
    return _summaries([operation], _BY_GROUP, keys)[operation.slug]


def last_observed_by_term(operation: Operation) -> dict[str, datetime | None]:
    summary = Summary()
    _add_runs({operation.slug: summary}, [operation], _BY_OPERATION.kinds([operation.slug]))
    return {term: counts.last_observed_at for term, counts in summary.counts.items()}


def workload_counts_of(slugs: Collection[str]) -> dict[str, int]:
    return dict(_workload_counts_of(slugs))


def model_terms_of(slugs: Collection[str]) -> dict[str, set[str]]:
    terms: dict[str, set[str]] = defaultdict(set)
    for slug, metadata in _sites_metadata_of(slugs):
        # A damaged manifest loses its own tags, and must not keep every operation out of the index.
        with suppress(ValueError):
            labels = Metadata.model_validate_json(metadata).labels
            terms[slug].update(TAG_PREFIX + name for name in tagged_models(labels))
    return terms


def _summaries(operations: Collection[Operation], queries: _Queries, keys: Collection[str]) -> dict[str, Summary]:
    summaries: dict[str, Summary] = defaultdict(Summary)
    _add_runs(summaries, operations, queries.kinds(keys))
    if any(summary.implementations for summary in summaries.values()):
        for slug, project, count in queries.led_groups(keys):
            if counts := summaries[slug].counts.get(f"project:{project}"):
                counts.groups = count
    _add_groups(summaries, queries.groups.stream(keys))
    return summaries


def _add_runs(summaries: dict[str, Summary], operations: Collection[Operation], kinds: list[Any]) -> None:
    families = {operation.slug: operation.family for operation in operations}
    keys = {implementation for _, implementation, *_ in kinds}
    implementations = {key: columns for batch in batched(keys) for key, *columns in _implementations(batch)}
    for *columns, runs, groups, latest in kinds:
        slug, implementation, device, source, owner, machine, is_vanished = kind = Kind(*columns)
        summary, (title, version, describer, project) = summaries[slug], implementations[implementation]
        summary.shown.update(title.split(), version.split(), f"at {machine}".split() if machine else [])
        if not runs:
            continue
        summary.latest[kind] = latest
        terms = [EVERYTHING, f"device:{device}", f"source:{source}"]
        terms += [f"source-device:{source}/{device}", f"device-family:{device}/{families.get(slug)}"]
        terms += [f"vanished:{source}"] if is_vanished else []
        # As FROM_ITS_DESCRIBER.
        if project and owner in (SITE, describer):
            terms += [f"project-device:{project}/{device}", f"project-source:{project}/{source}"]
            counts, own = summary.counts[f"project:{project}"], summary.implementations[f"project:{project}"]
            own.add(implementation)
            counts.add(runs, 0, latest)
            counts.implementations = len(own)
        for term in terms:
            summary.counts[term].add(runs, groups, latest)


def _add_groups(summaries: dict[str, Summary], groups: Iterable[Any]) -> None:
    # Many groups agree in all of this, which is then taken apart only once.
    alike: Counter[tuple[str, str, str, str]] = Counter()
    for slug, listed, ranked, is_selected, terms, case_key, *others in groups:
        summary, (workload_terms, label, device, gpu, environment_terms) = summaries[slug], others
        summary.shown.update(f"{label} {gpu}".split())
        if listed:
            summary.facets.update(workload_terms.split())
            alike[slug, case_key.partition("/")[0], terms, environment_terms] += 1
        # So that a search can pick a primitive's GPU, dtype and pass without reading its cases.
        if is_selected:
            counts = summary.counts[selection_term(case_key, device)]
            counts.runs += ranked
            counts.groups += 1
    for (slug, primitive, terms, environment_terms), count in alike.items():
        for term in (*terms.split(), *environment_terms.split(), *_primitive_terms(primitive, terms)):
            summaries[slug].facets[term] += count


def _primitive_terms(primitive: str, group_terms: str) -> list[str]:
    if not primitive:
        return []
    sources = [term.removeprefix("source:") for term in group_terms.split() if term.startswith("source:")]
    return [f"primitive:{primitive}", *(f"primitive-source:{primitive}/{source}" for source in sources)]
