"""Which of the groups that were found are shown. Cases are in order of fit, and their groups of speed."""

import math
from collections import Counter, defaultdict

from runs.manifests.metrics import metric_from_code
from runs.search.filters import Query
from runs.search.finding.contenders import contenders_in, name_asked_for, picks_runs
from runs.search.finding.hits import GROUPS_SHOWN, Hit
from runs.search.finding.nearness import mismatches
from runs.search.index.retrieval import GroupSummary

_MOST_PICKED_FROM = 200


def best_first(hits: list[Hit], query: Query) -> list[Hit]:
    """Brings each case's groups together, at the place of the one that fits best."""
    if picks_runs(query):
        hits = _with_answering_runs(hits, query)
    contests = defaultdict(list)
    for hit in hits:
        contests[hit.contest].append(hit)

    def order(hit: Hit) -> tuple[float, int]:
        group = hit.summary
        if hit.answering and query.asks_for_memory:
            measure = hit.answering[0].peak_memory_bytes or math.inf
        elif hit.answering:
            measure = hit.answering[0].time
        elif group.leading_figure:
            measure = metric_from_code(group.metric_code).time_of(group.leading_figure)
        else:
            measure = math.inf
        # Of equal figures, the better checked: a group has a term for each evidence level that it reaches.
        return measure, -group.own_terms.count("trust:")

    return [hit for rivals in contests.values() for hit in sorted(rivals, key=order)]


def _with_answering_runs(hits: list[Hit], query: Query) -> list[Hit]:
    """A group can have a run by vLLM and a run in Triton, and none that is both. It is then left out."""
    by_key = {hit.summary.key: hit for hit in hits[:_MOST_PICKED_FROM]}
    for each in contenders_in(by_key, query):
        if name_asked_for(each.terms, query) is not None:
            by_key[each.group].answering.append(each)
    fitting, unfit = [], []
    for hit in by_key.values():
        if query.of_kind("by") and not hit.answering and not hit.mismatches:
            unfit.append(Hit(hit.summary, mismatches(query.of_kind("by")[-1:], set(), "")))
        else:
            fitting.append(hit)
    return fitting or unfit


def a_few_of_each(hits: list[Hit]) -> list[Hit]:
    """Of each operation, but as many of the first case as there is room for."""
    per_operation = max(2, GROUPS_SHOWN // max(1, len({hit.summary.operation for hit in hits})))
    taken: Counter[str] = Counter()
    chosen = []
    for hit in hits:
        taken[hit.summary.operation] += 1
        if taken[hit.summary.operation] <= per_operation or hit.contest == hits[0].contest:
            chosen.append(hit)
    return chosen[:GROUPS_SHOWN]


def nearest_and_further(hits: list[Hit]) -> tuple[list[Hit], list[GroupSummary]]:
    """The groups that compete with the first, and one group of each other case."""
    nearest = [hit for hit in hits if hit.contest == hits[0].contest][:GROUPS_SHOWN]
    shown = {hit.summary.fastest_known_id for hit in nearest}
    further: dict[int | None, GroupSummary] = {}
    for hit in hits:
        if hit.summary.fastest_known_id not in shown:
            further.setdefault(hit.summary.fastest_known_id, hit.summary)
    return nearest, list(further.values())[:GROUPS_SHOWN]
