"""The search index and the counts, an operation at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from django.db.models import Count, Max, Sum

from kernelindex.lib.batches import batched
from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Change, Columns, apply, compare, compare_by_key, deletions
from kernelindex.lib.db.keyed import Among, KeyedQuery, rows_by_key
from runs.catalog.derive.summaries import Counts, Summary, model_terms_of, summaries_of, workload_counts_of
from runs.models import Operation, OperationTerm, OperationWords, Term
from runs.models.index import EVERYTHING
from runs.search.index.facets import as_text
from runs.search.index.titles import title_length, title_terms
from runs.search.words import findable_by

_terms_of = KeyedQuery(lambda: OperationTerm.objects.filter(Among("operation")))
_totals_of = KeyedQuery(
    lambda: (
        OperationTerm.objects.filter(Among("term"))
        .values_list("term")
        .annotate(Count("operation"), Sum("runs"), Sum("groups"), Sum("implementations"), Max("last_observed_at"))
    )
)


def update_index(slugs: Iterable[str]) -> None:
    """Inside a catalog write, after ranking."""
    terms: set[str] = set()
    for batch in batched(slugs, 100):
        terms |= terms_changed_by(apply(operation_changes(batch)))
    update_totals(terms)


def terms_changed_by(changes: Iterable[Change]) -> set[str]:
    """Those whose totals they bear on."""
    return {
        change.row.term
        for change in changes
        if isinstance(change.row, OperationTerm) and change.columns.keys() != {"mentions"}
    }


def update_totals(terms: Iterable[str]) -> None:
    for batch in batched(terms):
        apply(term_changes(batch))


def operation_changes(slugs: Collection[str]) -> Iterator[Change]:
    operations = rows_by_key(Operation, slugs)
    summaries = summaries_of(operations.values())
    model_terms, workload_counts = model_terms_of(slugs), workload_counts_of(slugs)
    stored: dict[str, dict[str, OperationTerm]] = defaultdict(dict)
    for row in _terms_of(slugs):
        stored[row.operation_id][row.term] = row
    for slug, operation in operations.items():
        summary = summaries[slug]
        # An operation without a listed run has no terms.
        terms = [*summary.facets, *summary.counts, *model_terms[slug]]
        for term, distance in distances(operation, terms).items() if summary.counts else ():
            counts = summary.counts.get(term) or Counts()
            columns = {"distance": distance, "mentions": summary.facets[term], **vars(counts)}
            if row := stored[slug].pop(term, None):
                yield from compare(row, columns)
            else:
                yield Change("insert", bulk.new_row(OperationTerm, {"operation_id": slug, "term": term, **columns}))
        yield from (Change("delete", row) for row in stored[slug].values())
        total = summary.counts.get(EVERYTHING) or Counts()
        sizes = {"run_count": total.runs, "group_count": total.groups, "workload_count": workload_counts.get(slug, 0)}
        yield from compare(operation, sizes)
    yield from compare_by_key(OperationWords, {slug: _words(operations[slug], summaries[slug]) for slug in operations})


def distances(operation: Operation, terms: Iterable[str]) -> dict[str, int]:
    """Of these terms, and those of its title."""
    own = title_terms(operation.slug, operation.title, operation.family, operation.reference)
    return dict.fromkeys(terms, title_length(operation.title)) | own


def _words(operation: Operation, summary: Summary) -> Columns:
    """So that a table's filter need not read every run."""
    names = {f"word:{word}" for word in findable_by(operation.title)}
    names |= {f"ref:{name}" for name in (operation.slug, operation.reference) if name}
    return {"names": as_text(names), "shown": as_text({*operation.title.split(), *summary.shown})}


def term_changes(texts: Collection[str]) -> Iterator[Change]:
    expected = {
        text: {
            "kind": text.partition(":")[0],
            "operations": operations,
            "runs": runs,
            "groups": groups,
            "implementations": implementations,
            "last_observed_at": latest,
        }
        for text, operations, runs, groups, implementations, latest in _totals_of(texts)
    }
    yield from compare_by_key(Term, expected)
    yield from deletions(Term, set(texts) - expected.keys())


def all_terms() -> set[str]:
    return {
        *Term.objects.values_list("text", flat=True),
        *OperationTerm.objects.values_list("term", flat=True).distinct(),
    }
