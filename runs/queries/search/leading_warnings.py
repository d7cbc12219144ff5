"""How many of each maker's leading runs have each warning."""

from collections import Counter, defaultdict

from kernelindex.lib.db.prepared import fetch
from runs.catalog_facts import until_next_write
from runs.display import warnings
from runs.search.finding.counting import count_of_whole
from runs.search.finding.leads import Leader
from runs.search.index.case_retrieval import IndexedSelection
from runs.search.index.sql import among, as_uuid

WarningsByMaker = dict[str, Counter[warnings.RunWarning]]
_STATE = ", ".join(["o.history_json", *(f'r."{column}"' for column in warnings.COLUMNS)])


def warnings_by_maker(leaders: list[Leader]) -> WarningsByMaker:
    maker_of = {lead.run_id: leader.maker for leader in leaders for lead in leader.leads}
    if not maker_of:
        return {}
    is_leading, parameters = among("r.id", maker_of)
    sql = f"SELECT r.id, {_STATE} FROM runs_run r JOIN runs_operation o ON o.slug = r.operation_id WHERE {is_leading}"
    # Most runs are alike in all that a warning rests on, so each such state is worded once.
    states = Counter((maker_of[as_uuid(row[0])], row[1:]) for row in fetch(sql, parameters))
    found: WarningsByMaker = defaultdict(Counter)
    for (maker, state), count in states.items():
        found[maker].update(dict.fromkeys(warnings.warnings_of(warnings.stand_in(*state)), count))
    return dict(found)


@until_next_write
def warnings_in_selection(selection: IndexedSelection) -> WarningsByMaker:
    """Of very many shapes, only the warnings that tallies hold are counted exactly, and the rest over a sample."""
    leaders = count_of_whole(selection).leaders
    found = warnings_by_maker(leaders)
    for leader in leaders:
        exact = leader.tallied_warnings
        own = {each: count for each, count in found.get(leader.maker, {}).items() if each.code not in exact}
        tallied = {warnings.RunWarning.of_code(code): exact[code] for code in exact}
        found[leader.maker] = Counter(tallied | own)
    return found
