"""Sorting and filtering a primitive's shapes, the same on its page, in its files and in the API."""

from collections.abc import Iterable
from dataclasses import replace

from django.db.models import Prefetch, Q, QuerySet

from kernelindex.lib.db.prepared import PreparedLookup, PreparedQuery
from kernelindex.lib.web.paging import Page, page_of, with_unknown_last
from kernelindex.lib.web.word_filter import WordFilter, text, whole_number
from runs.models import FastestKnown, Run
from runs.models.fastest_known import LEAD, SIZE_WIDTH, FastestKnownQuerySet, fastest_known_id, padded_size
from runs.queries.figure_words import latency
from runs.vocabulary.primitives import PrimitiveCase

SHAPES_PER_PAGE = 16
SORTS = {"shape": "sort_key", "latency_ns": "latency_ns", "lead": "lead_ratio", "floor_share": "floor_share"}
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


def with_listed_runs(rows: FastestKnownQuerySet) -> FastestKnownQuerySet:
    """For files and the API. With joins, the database would read the runs of every shape in order to sort them."""
    runs = Run.objects.for_lists()
    return rows.prefetch_related(Prefetch("best", runs), Prefetch("runner_up", runs))


def page_of_shapes(
    rows: FastestKnownQuerySet, leader: str, words: str, sort: str, cursor: str | None, size: int
) -> Page[FastestKnown]:
    """`sort` is a key of SORTS, with a - before it to reverse it."""
    sign, field = "-" if sort.startswith("-") else "", SORTS[sort.removeprefix("-")]
    kept = sortable(with_listed_runs(rows), leader).filter(WORDS.condition(words))
    if field == "sort_key":
        return page_of(kept, [sign + field], cursor, size)
    return with_unknown_last(page_of, kept, [sign + field, f"{sign}sort_key"], cursor, size)


def on_gpus(case: PrimitiveCase, device_ids: Iterable[str]) -> list[FastestKnown]:
    """The case on each of these GPUs that has it, the fastest first."""
    rows = _ON_GPUS(fastest_known_id(case.key, device_id) for device_id in device_ids)
    return sorted(rows, key=lambda row: (row.latency_ns, row.id))


def with_peak_memory(row: FastestKnown) -> FastestKnown | None:
    """The same shape in the forward and backward pass, which is often the only one with a peak memory."""
    whole_step = fastest_known_id(replace(row.case, pass_name="full").key, row.device_id)
    return next(iter(_WITH_PEAK_MEMORY(whole_step)), None)
