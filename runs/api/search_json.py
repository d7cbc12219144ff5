"""The answer to a search as the API gives it: one group's ranking, or the leaders of the nearest groups."""

from collections.abc import Hashable, Set
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

from django.conf import settings
from django.db.models import Q
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.api.search_answer_json import Claim, claim_of, mismatches_of
from runs.catalog_facts import reading_facts
from runs.display.install_commands import install_command
from runs.models import Run
from runs.queries.run_loading import load_results
from runs.queries.search.replies import Reply
from runs.search.answer import Answer
from runs.search.answers import search, with_runs
from runs.search.finding.hits import Hit, load_runs
from runs.search.index.retrieval import GroupSummary
from runs.search.references import operation_named, run_named

_MOST_SHOWN = 50
_MOST_READ = 500
_MOST_NAMED = 2000


class Groups(TypedDict):
    exact: list[json_types.Result]
    compatible: list[json_types.Result]
    supportedUnmeasured: list[json_types.Result]
    reported: list[json_types.Result]


class Match(json_types.Named):
    family: str
    aliases: list[str]
    runs: int
    lastObservedAt: str | None
    warnings: list[json_types.WrittenWarning]


class FoundCohort(json_types.CohortOption):
    """`differences` says how its method differs from the first group's, if both measured one case."""

    differences: list[str]


class Neighbour(TypedDict):
    workloadId: str
    label: str
    value: int
    runs: int
    head: json_types.Head | None
    cohortKey: str
    query: str


class Nearest(TypedDict):
    axis: str
    requested: int
    below: Neighbour | None
    above: Neighbour | None


class Understood(TypedDict):
    term: str
    label: str
    operations: int


class Decision(TypedDict):
    """`answer` is what the search claims, and is null for a run's id. `groups.exact` is the ranking of one matching
    group, which has the fastest known run if the answer's kind is `case`, and is else an example. `groups.compatible`
    holds the leaders of near groups, in order of fit. Each leaves out the runs that may not lead."""

    query: str
    answer: Claim | None
    interpretation: str
    filters: list[Understood]
    mode: Literal["exact", "browse", "none"]
    operation: json_types.Named | None
    policyVersion: str
    cohort: json_types.Cohort | None
    cohortOptions: list[FoundCohort]
    bestVerified: json_types.Result | None
    bestDeployable: json_types.Result | None
    groups: Groups
    overflow: dict[str, int]
    matches: list[Match] | None
    nearest: Nearest | None
    sources: list[json_types.Credit]
    generatedAt: str


@dataclass(frozen=True)
class Requirements:
    """What a run must offer to be given as an answer."""

    source: bool = False
    install: bool = False
    licence: str = ""

    def are_met_by(self, run: Run) -> bool:
        if self.source and not run.has_source:
            return False
        if self.install and install_command(run.implementation) is None:
            return False
        return not self.licence or self.licence.lower() in map(str.lower, as_json.licence_names(run.implementation))


@dataclass(frozen=True)
class _Found:
    """One group's ranking, or else the leaders of near groups."""

    # Unlike the results, these need not meet the requirements.
    runs: list[Run]
    exact: list[json_types.Result] = field(default_factory=list)
    # How many more the ranking has.
    left_out: int = 0
    # The fastest of each kind, in the ranked group or among its rivals.
    verified: json_types.Result | None = None
    deployable: json_types.Result | None = None
    compatible: list[json_types.Result] = field(default_factory=list)


@reading_facts()
def decide(text: str, preferred: str, requirements: Requirements) -> Decision:
    """`preferred` is the key of a group to rank, if it fits the text."""
    if named := run_named(text):
        answer, key = search(""), named.group_id
    else:
        answer = _search(f"operation:{text.strip()}" if operation_named(text) else text, preferred, requirements)
        key = answer.hits[0].summary.key if answer.is_exact and answer.hits else ""
    found = _ranking(key, preferred, answer, requirements) if key else _near_leaders(answer, requirements)
    first = next(iter(found.runs + [hit.runs[0] for hit in answer.hits]), None)
    if answer.hits and any(each.field in ("name", "model") for each in answer.hits[0].mismatches):
        first = None
    unanswered: Literal["none", "browse"] = "browse" if not text or answer.is_exact else "none"
    filters, reply = answer.asked.filters, Reply(text, answer)
    return {
        "query": text,
        "answer": None if named else claim_of(reply),
        "interpretation": f"run {named.id}" if named else _interpretation(reply),
        "filters": [{"term": f.term, "label": f.label, "operations": answer.counts.get(f.term, 0)} for f in filters],
        "mode": "exact" if first else unanswered,
        "operation": as_json.named(first.operation) if first else None,
        "policyVersion": json_types.POLICY_VERSION,
        "cohort": as_json.group_of(first) if first and key else None,
        "cohortOptions": [
            {**as_json.group_option(hit.runs[0]), "differences": answer.differences(hit)} for hit in answer.hits
        ],
        "bestVerified": found.verified,
        "bestDeployable": found.deployable,
        "groups": {"exact": found.exact, "compatible": found.compatible, "supportedUnmeasured": [], "reported": []},
        "overflow": {"exact": found.left_out, "compatible": 0, "supportedUnmeasured": 0, "reported": 0},
        "matches": list({hit.summary.operation: _match(hit) for hit in answer.hits}.values()) or None,
        "nearest": _nearest(answer),
        "sources": _credits(found.runs, reply),
        "generatedAt": as_json.now(),
    }


def _ranking(key: str, preferred: str, answer: Answer, requirements: Requirements) -> _Found:
    # The fastest verified run can be in another group than the fastest run, unless one group was asked for.
    rivals = [hit.summary.key for hit in answer.rivals[:_MOST_READ]] if answer.hits and key != preferred else []
    read = _may_lead([key, *rivals], answer, _MOST_READ)
    contenders = sorted(filter(requirements.are_met_by, read), key=_fastest_first)
    exact = [run for run in contenders if run.group_id == key]
    verified = next((run for run in contenders if run.evidence in ("verified", "replicated")), None)
    deployable = next((run for run in contenders if run.has_source or install_command(run.implementation)), None)
    results = _results_of({*exact[:_MOST_SHOWN], verified, deployable}, read)
    runs = [run for run in read if run.group_id == key]
    unread = runs[0].group.ranked_count - _MOST_READ if len(runs) == _MOST_READ else 0
    return _Found(
        runs,
        exact=[results[run] for run in exact[:_MOST_SHOWN]],
        left_out=len(exact[_MOST_SHOWN:]) + unread,
        verified=results[verified] if verified else None,
        deployable=results[deployable] if deployable else None,
    )


def _near_leaders(answer: Answer, requirements: Requirements) -> _Found:
    hits = [hit for hit in answer.hits if hit.best.may_lead]
    runs = load_results([hit.best.id for hit in hits])
    compatible: list[json_types.Result] = [
        {**result, "match": "compatible", "mismatches": mismatches_of(hit)}
        for hit, run, result in zip(hits, runs, as_json.results(runs), strict=True)
        if requirements.are_met_by(run)
    ]
    return _Found(runs, compatible=compatible)


def _results_of(shown: Set[Run | None], ranking: list[Run]) -> dict[Run, json_types.Result]:
    """A result says whether it is tied with the run before it, so those are put into words too."""
    before = {earlier for earlier, run in pairwise(ranking) if run in shown}
    runs = [run for run in ranking if run in shown or run in before]
    return dict(zip(runs, as_json.results(runs), strict=True))


def _credits(ranked: list[Run], reply: Reply) -> list[json_types.Credit]:
    """Also of the other runs that the answer names: other groups' leaders, the other side of a "vs", a plan's steps."""
    cases = [each.answer for each in (reply, *reply.alternatives) if each.answer.kind == "case"]
    hits = [hit for answer in cases for hit in answer.hits + answer.contested]
    others = [hit.runs[0] for hit in hits] + (reply.plan.runs if reply.plan else [])
    credited = {run.source_id for run in ranked}
    return as_json.credits_for(ranked + [run for run in others if run.source_id not in credited])


def _interpretation(reply: Reply) -> str:
    """Clients that know nothing of `answer` print this, so it says whatever keeps the ranking from being the answer."""
    answer = reply.answer
    remarks = list(reply.lacks)
    if answer.kind == "plan" and answer.plan:
        remarks.append(
            f"The plan of {answer.plan.model.title} is at {settings.SITE_URL}{answer.plan.get_absolute_url()}"
        )
    elif answer.is_exact and answer.kind in ("leaders", "operations"):
        remarks += [reply.summary, "The ranking is only one example."]
    understood = ", ".join(f"{each.kind} {each.label}" for each in answer.asked.filters)
    return ". ".join(filter(None, [understood, " ".join(remarks)]))


def _search(text: str, preferred: str, requirements: Requirements) -> Answer:
    """Of the best fitting case with a run that meets the requirements, the group with the fastest such comes first."""
    has_requirements = requirements != Requirements()
    answer = search(text, runs_shown=2, preferred=preferred, is_wide=has_requirements)
    if not (has_requirements and answer.is_exact and answer.hits):
        return answer
    places: dict[Hashable, int] = {}
    place_of = {hit.summary.key: places.setdefault(hit.contest, len(places)) for hit in answer.considered[:_MOST_READ]}
    runs = filter(requirements.are_met_by, _may_lead(list(place_of), answer, 4 * _MOST_READ))
    best = min(runs, key=lambda run: (place_of[run.group_id], run.as_contender().time), default=None)
    if best is None or best.group_id == answer.hits[0].summary.key:
        return answer
    return with_runs(answer, runs_shown=2, preferred=best.group_id)


def _may_lead(keys: list[str], answer: Answer, most: int) -> list[Run]:
    """The runs of these groups that have the evidence that was asked for: the first group's, then the others' best."""
    ranked = Run.objects.filter(group__in=keys, rank__isnull=False, evidence__in=answer.query.trusted_levels)
    ordered = ranked.alias(is_rival=~Q(group=keys[0])).order_by("is_rival", "position", "group")
    if answer.query.of_kind("by"):
        ordered = ordered.filter(id__in=[each.id for hit in answer.considered for each in hit.answering][:_MOST_NAMED])
    # With all that a result shows, this query would take longer to build and plan than the whole search.
    return [run for run in load_results(ordered.values_list("id", flat=True)[:most]) if run.may_lead]


def _fastest_first(run: Run) -> float:
    figure = run.figure or 0
    return -figure if run.metric.is_rate else figure


def _match(hit: Hit) -> Match:
    return {
        "name": hit.summary.title,
        "slug": hit.summary.operation,
        "family": hit.summary.family,
        "aliases": [hit.summary.reference] if hit.summary.reference else [],
        "runs": hit.summary.operation_runs,
        "lastObservedAt": as_json.instant(hit.runs[0].observed_at),
        "warnings": as_json.written_warnings(hit.runs[0].operation),
    }


def _is_alike(one: GroupSummary, other: GroupSummary) -> bool:
    if one.case and other.case:
        return one.case.primitive == other.case.primitive
    return one.operation == other.operation


def _nearest(answer: Answer) -> Nearest | None:
    """The measured sizes on each side, where one axis is all that differs."""
    near = [hit for hit in answer.considered if [mismatch.field for mismatch in hit.mismatches] == ["axis"]]
    if not near:
        return None
    best = near[0].summary
    wanted = next(each for each in answer.query.of_kind("axis") if each.term not in best.terms)
    axis_term, _, size = wanted.term.partition("=")
    axis, requested = wanted.text.partition("=")[0], int(size)
    measured: dict[int, Hit] = {}
    for hit in near:
        for term in hit.summary.terms:
            if term.startswith(f"{axis_term}=") and _is_alike(hit.summary, best):
                measured.setdefault(int(term.partition("=")[2]), hit)
    below = max((value for value in measured if value < requested), default=None)
    above = min((value for value in measured if value > requested), default=None)
    load_runs([measured[value] for value in (below, above) if value is not None], answer.query, 1)

    def neighbour(value: int | None) -> Neighbour | None:
        if value is None or not (hit := measured[value]).runs:
            return None
        return {
            "workloadId": hit.group.workload_id,
            "label": hit.group.workload.label,
            "value": value,
            "runs": hit.group.listed_count,
            "head": as_json.leader(hit.runs[0]),
            "cohortKey": hit.summary.key,
            "query": f"{answer.query.text_without(wanted)} {axis}={value}",
        }

    return {"axis": axis, "requested": requested, "below": neighbour(below), "above": neighbour(above)}
