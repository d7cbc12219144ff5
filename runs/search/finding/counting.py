"""Who leads some shapes of one selection, and which of them to show."""

from dataclasses import dataclass

from runs.catalog_facts import until_next_write_up_to
from runs.models.fastest_known import sizes_in
from runs.search.filters import Query
from runs.search.finding.case_filters import usual_sizes_of
from runs.search.finding.contenders import contenders_of_cases
from runs.search.finding.leads import Lead, Leader, leaders_among, leads_of
from runs.search.finding.tallied_leaders import leaders_of_tallies, tallies_in
from runs.search.index.case_retrieval import IndexedSelection, MeasuredCase, figures_of
from runs.search.index.shape_tree import ShapeTree, Wanted, distance
from runs.vocabulary.primitives import PRIMITIVES

# Of more shapes, only a sample is read.
MOST_COUNTED = 600
_SAMPLE = 300
_EXAMPLES = 3
# Over all selections. Each takes about 400 bytes.
_MOST_LEADS_KEPT = 50_000


@dataclass(frozen=True)
class LeadCount:
    leaders: list[Leader]
    examples: list[MeasuredCase]

    def leads_held(self) -> int:
        return sum(len(leader.leads) for leader in self.leaders)


def cases_to_count(selection: IndexedSelection, shapes: ShapeTree, usual: Wanted) -> list[MeasuredCase]:
    """The contested ones first, and among them the most usual."""
    if len(shapes) <= MOST_COUNTED:
        chosen = dict(iter(shapes))
    else:
        chosen = dict([*shapes.sample(_SAMPLE), *shapes.nearest(usual, _EXAMPLES)])
    cases = selection.cases(chosen.items())
    return sorted(cases, key=lambda each: (not each.mark.is_contested, round(distance(each.sizes, usual), 9), each.id))


def count_of(cases: list[MeasuredCase]) -> LeadCount:
    return _with_examples(leaders_among(_leads_in(cases)), cases)


def _leads_in(cases: list[MeasuredCase]) -> list[Lead]:
    figures = figures_of(cases)
    return [Lead(each.id, *figures[each.id]) for each in cases if each.id in figures]


def count_among_runs(cases: list[MeasuredCase], query: Query, operation: str = "") -> LeadCount:
    """For a query that picks runs, or with the runs of one operation. A maker is held against everyone's."""
    leads = leads_of(contenders_of_cases([each.id for each in cases], query, operation), query)
    return _with_examples(leaders_among(leads), cases)


def _with_examples(leaders: list[Leader], cases: list[MeasuredCase]) -> LeadCount:
    # A program that reads only the first example should find the same leader there.
    won = {lead.shape for leader in leaders[:1] for lead in leader.leads if lead.margin}
    first = [each for each in cases if each.id in won][:1]
    return LeadCount(leaders, [*first, *(each for each in cases[:_EXAMPLES] if each not in first)][:_EXAMPLES])


@until_next_write_up_to(_MOST_LEADS_KEPT, size_of=LeadCount.leads_held)
def count_of_whole(selection: IndexedSelection) -> LeadCount:
    """Wins are those of all its shapes, however many."""
    usual = usual_sizes_of(PRIMITIVES[selection.primitive])
    cases = cases_to_count(selection, selection.shapes, usual)
    if len(cases) == len(selection.shapes):
        return count_of(cases)
    totals = leaders_of_tallies(tallies_in(selection))
    # The sample may have missed all of a maker's shapes.
    for total in totals:
        example = selection.cases(selection.shapes.with_sizes(sizes_in(total.example_sort_key)))
        cases += [each for each in example if each not in cases]
    sampled = {leader.maker: leader.leads for leader in leaders_among(_leads_in(cases))}
    leaders = [
        Leader(each.maker, sampled.get(each.maker, []), each.shapes, each.contested, each.lead, each.warnings)
        for each in totals
    ]
    return _with_examples(leaders, cases)
