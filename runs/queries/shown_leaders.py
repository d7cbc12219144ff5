"""Which leaders visitors are shown. A new page that shows leaders adds a line to PLACES."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from django.db.models import Case, Q, When

from runs.models import FastestKnown, Operation
from runs.models.fastest_known import fastest_known_id
from runs.models.run_queries import RunQuerySet
from runs.queries.fastest_known import Selection, selections
from runs.queries.gpu_overview import gpus_by_coverage, lines_on
from runs.queries.newest_records import RECORDS_ON_HOME_PAGE, newest_records
from runs.queries.primitives.question import Question
from runs.queries.primitives.shapes import SHAPES_PER_PAGE
from runs.search.examples import EXAMPLES
from runs.search.reading.query import parse
from runs.vocabulary.gpus import DEFAULT_GPU, find_gpu
from runs.vocabulary.models.needs import needed_cases
from runs.vocabulary.primitives import PRIMITIVES


class Place(NamedTuple):
    # Said of a run.
    reason: str
    # A filter on runs, which need not leave out those that do not lead. It is given all that was measured.
    runs: Callable[[Sequence[Selection]], Q]


def _named_by_suggested_searches(_: Sequence[Selection]) -> Q:
    """Such as level1/71. The other searches are about primitives and models, which have places of their own."""
    names = [name for text in EXAMPLES for name in parse(text).values_of("ref")]
    return Q(operation__in=Operation.objects.filter(Q(reference__in=names) | Q(slug__in=names)))


def _on_the_home_page(measured: Sequence[Selection]) -> Q:
    """The runs whose figures it prints before a GPU is chosen."""
    lines = lines_on(next(iter(gpus_by_coverage(measured)), ""))
    records = newest_records(RECORDS_ON_HOME_PAGE)
    return Q(id__in=[*(line.best.best_id for line in lines if line.best), *(record.run.id for record in records)])


def _on_model_pages(_: Sequence[Selection]) -> Q:
    """Their exact matches, as the pages first show them."""
    gpu = find_gpu(DEFAULT_GPU)
    needs = needed_cases(gpu.memory_bytes if gpu else None)
    rows = FastestKnown.objects.filter(id__in=[fastest_known_id(need.case.key, DEFAULT_GPU) for need in needs])
    return Q(id__in=rows.values("best"))


def _first_on_primitive_pages(measured: Sequence[Selection]) -> Q:
    """The first rows of each primitive's table, before anything is chosen."""
    first_rows = Q(pk__in=[])
    for slug, primitive in PRIMITIVES.items():
        if opening := Question(primitive).closest(each for each in measured if each.primitive == slug):
            first_rows |= Q(id__in=opening.rows().order_by("sort_key").values("best")[:SHAPES_PER_PAGE])
    return first_rows


# The most seen first. All but the last show few runs.
PLACES = [
    Place("leads the answer to a suggested search", _named_by_suggested_searches),
    Place("is on the home page", _on_the_home_page),
    Place("is the fastest known for a step of a listed model", _on_model_pages),
    Place("is among the first fastest known on a primitive's page", _first_on_primitive_pages),
    Place("ranks first among several", lambda _: Q(group__ranked_count__gt=1)),
]


def place_shown(leaders: RunQuerySet) -> Case:
    """For an annotation on these leaders: the index of the first of PLACES that shows each, or null."""
    measured = selections()
    *showing_few, last = (place.runs(measured) for place in PLACES)
    # A query repeats an annotation wherever it is used, and ids are far shorter than the conditions that find them.
    ids = [Q(id__in=list(leaders.filter(shown).values_list("id", flat=True))) for shown in showing_few]
    return Case(*(When(shown, then=index) for index, shown in enumerate([*ids, last])))
