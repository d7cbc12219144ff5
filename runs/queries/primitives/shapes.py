"""Sorting and filtering a primitive's shapes, the same on its page, in its files and in the API."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from django.db.models import Q, QuerySet

from kernelindex.lib.db.keyed import Among, KeyedQuery
from kernelindex.lib.db.prepared import PreparedLookup, PreparedQuery
from kernelindex.lib.web.paging import Page, page_among, page_of, with_unknown_last
from kernelindex.lib.web.word_filter import WordFilter, text, whole_number
from runs.models import FastestKnown, Run
from runs.models.fastest_known import LEAD, SIZE_WIDTH, FastestKnownQuerySet, fastest_known_id, padded_size
from runs.queries.fastest_known import Selection
from runs.queries.figure_words import latency
from runs.queries.primitives.groups import in_brief
from runs.vocabulary.primitives import PrimitiveCase

SHAPES_PER_PAGE = 16
SORTS = {"shape": "sort_key", "latency_ns": "latency_ns", "lead": "lead_ratio", "floor_share": "floor_share"}
_RUNS = KeyedQuery(lambda: in_brief(Run.objects.filter(Among("id")), "source", "evidence", "implementation__slug"))
_SMALLEST = PreparedQuery(
    lambda selection: FastestKnown.objects.filter(selection=selection).order_by("sort_key")[: SHAPES_PER_PAGE + 1], int
)
_ON_GPUS = PreparedLookup(
    lambda ids: FastestKnown.objects.filter(id__in=ids).with_rooflines().select_related("device"), int
)
_WITH_PEAK_MEMORY = PreparedQuery(
    lambda row_id: FastestKnown.objects.filter(id=row_id, best__peak_memory_bytes__isnull=False).with_runs(), int
)


def _size(word: str) -> Q:
    """Of any axis."""
    size = whole_number(word)
    return Q() if size is None else Q(sort_key__regex=rf"^(.{{{SIZE_WIDTH}}})*{padded_size(size)}")


WORDS = WordFilter([text("maker", "runner_up_maker"), _size, latency("latency_ns")])


def sortable(rows: FastestKnownQuerySet, leader: str) -> QuerySet[FastestKnown]:
    """With a `leader`, only the shapes that it leads."""
    return (rows.filter(maker=leader) if leader else rows).annotate(lead_ratio=LEAD)


def load_runs(rows: Sequence[FastestKnown]) -> None:
    """Gives each row its best run and its runner-up, with what files and the API say of them."""
    runs = _RUNS.by_key([run_id for row in rows for run_id in (row.best_id, row.runner_up_id) if run_id])
    for row in rows:
        row.best, row.runner_up = runs[row.best_id], runs.get(row.runner_up_id)


def page_of_shapes(
    rows: FastestKnownQuerySet, leader: str, words: str, sort: str, cursor: str | None, size: int
) -> Page[FastestKnown]:
    """`sort` is a key of SORTS, with a - before it to reverse it."""
    sign, field = "-" if sort.startswith("-") else "", SORTS[sort.removeprefix("-")]
    kept = sortable(rows, leader).filter(WORDS.condition(words))
    if field == "sort_key":
        page = page_of(kept, [sign + field], cursor, size)
    else:
        page = with_unknown_last(page_of, kept, [sign + field, f"{sign}sort_key"], cursor, size)
    load_runs(page.rows)
    return page


def opening_page(selection: Selection) -> Page[FastestKnown]:
    """What a table of all its shapes shows before it is sorted, filtered or paged."""
    return page_among(_SMALLEST(selection.id), ["sort_key"], SHAPES_PER_PAGE)


def on_gpus(case: PrimitiveCase, device_ids: Iterable[str]) -> list[FastestKnown]:
    """The case on each of these GPUs that has it, the fastest first."""
    rows = _ON_GPUS(fastest_known_id(case.key, device_id) for device_id in device_ids)
    return sorted(rows, key=lambda row: (row.latency_ns, row.id))


def with_peak_memory(row: FastestKnown) -> FastestKnown | None:
    """The same shape in the forward and backward pass, which is often the only one with a peak memory."""
    whole_step = fastest_known_id(replace(row.case, pass_name="full").key, row.device_id)
    return next(iter(_WITH_PEAK_MEMORY(whole_step)), None)
