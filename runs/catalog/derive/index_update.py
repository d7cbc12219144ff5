"""Keeps the index in step with one write. Of a large operation it reads only the groups that the write ranks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from kernelindex.lib.batches import batched
from kernelindex.lib.db.changes import Change, Columns, apply, compare
from kernelindex.lib.db.keyed import rows_by_key
from runs.catalog.derive import index
from runs.catalog.derive.summaries import (
    IN_ITS_TABLE,
    Counts,
    Summary,
    last_observed_by_term,
    model_terms_of,
    summary_of_groups,
)
from runs.models import ComparisonGroup, Implementation, Operation, OperationTerm, OperationWords, Run
from runs.models.index import EVERYTHING
from runs.models.manifests import FROM_ITS_DESCRIBER
from runs.search.index.facets import as_text

# An operation is read whole, which is then quicker, unless it has this many groups and this many for each one ranked.
_MANY_GROUPS = 1000
_GROUPS_FOR_EACH_RANKED = 10
_SUMS = ("runs", "groups", "implementations", "mentions")


class IndexUpdate:
    def __init__(self) -> None:
        # Set it if more has changed than ranking shows: words, projects, or whether a run has vanished.
        self.reads_everything = False
        self._ranked: Counter[str] = Counter()
        self._to_read_whole: set[str] = set()

    @contextmanager
    def following(self, groups: Iterable[ComparisonGroup]) -> Iterator[None]:
        """Store the ranks of these groups inside. What they gave the index is subtracted, and what they give added."""
        keys = defaultdict(list)
        for group in groups:
            keys[group.operation_id].append(group.key)
            self._ranked[group.operation_id] += 1
        large = self._large_among(keys.keys() - self._to_read_whole)
        self._to_read_whole |= keys.keys() - {operation.slug for operation in large}
        shares = [_Share.of(operation, keys[operation.slug]) for operation in large]
        yield
        for before in shares:
            changes = _Difference(before, _Share.of(before.operation, before.keys)).changes()
            if changes is None:
                self._to_read_whole.add(before.operation.slug)
            else:
                index.update_totals(index.terms_changed_by(apply(changes)))

    def finish(self) -> None:
        index.update_index(self._ranked if self.reads_everything else self._to_read_whole)

    def _large_among(self, slugs: Collection[str]) -> list[Operation]:
        return [
            operation
            for slug, operation in rows_by_key(Operation, () if self.reads_everything else slugs).items()
            if operation.group_count >= max(_MANY_GROUPS, _GROUPS_FOR_EACH_RANKED * self._ranked[slug])
        ]


@dataclass(frozen=True)
class _Share:
    """What some of an operation's groups give the index."""

    operation: Operation
    keys: list[str]
    summary: Summary
    workloads: set[str]

    @classmethod
    def of(cls, operation: Operation, keys: list[str]) -> "_Share":
        workloads = ComparisonGroup.objects.filter(key__in=keys, listed_count__gt=0).values_list("workload", flat=True)
        return cls(operation, keys, summary_of_groups(operation, keys), set(workloads))


class _Difference:
    def __init__(self, before: _Share, after: _Share) -> None:
        self._operation, self._keys = before.operation, before.keys
        self._gone, self._come = before.summary, after.summary
        self._workloads_gone, self._workloads_come = before.workloads, after.workloads

    def changes(self) -> list[Change] | None:
        """None if the operation is left without a listed run, or if its stored index cannot have been right."""
        operation, gone, come = self._operation, self._gone, self._come
        model_terms = model_terms_of([operation.slug])[operation.slug]
        terms = {EVERYTHING, *gone.counts, *gone.facets, *come.counts, *come.facets, *model_terms}
        rows = OperationTerm.objects.filter(operation=operation)
        stored = {row.term: row for batch in batched(terms) for row in rows.filter(term__in=batch)}
        expected = self._expected({term: stored.get(term) or OperationTerm() for term in terms})
        total, workloads = expected[EVERYTHING], operation.workload_count + self._workloads_gained()
        words = OperationWords.objects.filter(operation=operation).first()
        is_sound = all(columns[name] >= 0 for columns in expected.values() for name in _SUMS)
        if not (is_sound and words and total["runs"] and workloads > 0):
            return None
        sizes = {"run_count": total["runs"], "group_count": total["groups"], "workload_count": workloads}
        changes = [*compare(operation, sizes), *compare(words, {"shown": as_text({*words.shown.split(), *come.shown})})]
        lasting, distances = index.distances(operation, model_terms), index.distances(operation, terms)
        for term, columns in expected.items():
            if term not in lasting and not any(columns[name] for name in _SUMS):
                changes += [Change("delete", stored[term])] if term in stored else []
            elif term in stored:
                changes += compare(stored[term], columns)
            else:
                row = OperationTerm(operation=operation, term=term, distance=distances[term], **columns)
                changes.append(Change("insert", row))
        return changes

    def _expected(self, rows: dict[str, OperationTerm]) -> dict[str, Columns]:
        expected, may_be_earlier = {}, []
        implementations = self._implementations_gained()
        for term, row in rows.items():
            gone, come = (summary.counts.get(term) or Counts() for summary in (self._gone, self._come))
            runs = row.runs - gone.runs + come.runs
            latest = max(filter(None, [row.last_observed_at, come.last_observed_at]), default=None) if runs else None
            if latest and gone.last_observed_at == latest != come.last_observed_at:
                may_be_earlier.append(term)
            expected[term] = {
                "runs": runs,
                "groups": row.groups - gone.groups + come.groups,
                "implementations": row.implementations + implementations[term],
                "mentions": row.mentions - self._gone.facets[term] + self._come.facets[term],
                "last_observed_at": latest,
            }
        # A maximum cannot be subtracted, so the loss of the newest run costs one pass over the operation's runs.
        if may_be_earlier and not self._has_runs_as_late():
            observed = last_observed_by_term(self._operation)
            for term in may_be_earlier:
                expected[term]["last_observed_at"] = observed.get(term)
        return expected

    def _has_runs_as_late(self) -> bool:
        """Of each kind that the groups had. A sweep gives all its runs one date, so the first that is read will do."""
        return all(
            Run.objects.filter(IN_ITS_TABLE, observed_at__gte=latest, **kind._asdict()).exists()
            for kind, latest in self._gone.latest.items()
            if self._come.latest.get(kind) != latest
        )

    def _implementations_gained(self) -> Counter[str]:
        """By a project's term."""
        runs = Run.objects.filter(IN_ITS_TABLE, FROM_ITS_DESCRIBER, operation=self._operation)
        is_elsewhere = Exists(runs.filter(implementation=OuterRef("pk")).exclude(group__in=self._keys))
        gained: Counter[str] = Counter()
        for term in {*self._gone.implementations, *self._come.implementations}:
            gone, come = self._gone.implementations[term], self._come.implementations[term]
            for keys in batched(gone ^ come):
                only_here = Implementation.objects.filter(~is_elsewhere, key__in=keys).values_list("key", flat=True)
                gained[term] += sum(1 if key in come else -1 for key in only_here)
        return gained

    def _workloads_gained(self) -> int:
        gone, come = self._workloads_gone, self._workloads_come
        groups = ComparisonGroup.objects.filter(operation=self._operation, workload__in=gone ^ come, listed_count__gt=0)
        elsewhere = set(groups.exclude(key__in=self._keys).values_list("workload", flat=True))
        return len(come - elsewhere) - len(gone - elsewhere)
