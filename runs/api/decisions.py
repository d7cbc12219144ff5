"""The answer to a search as the API gives it: one group's ranking, or the nearest cases."""

from typing import Any, Literal

from typing_extensions import TypedDict

from runs.api import as_json as parts
from runs.api import json_types as shapes
from runs.models import Operation, Run
from runs.search.answers import Answer, Hit, search, with_runs
from runs.search.references import run_named

_ROWS = 50
_READ = 500


class Groups(TypedDict):
    exact: list[shapes.Result]
    compatible: list[shapes.Result]
    supportedUnmeasured: list[shapes.Result]
    reported: list[shapes.Result]


class Match(TypedDict):
    name: str
    slug: str
    family: str
    aliases: list[str]
    runs: int
    lastObservedAt: str | None


class Neighbour(TypedDict):
    workloadId: str
    label: str
    value: int
    runs: int
    head: shapes.Head | None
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
    """`groups.exact` is one group's ranking. `groups.compatible` holds the leaders of near cases, in order of fit."""

    query: str
    interpretation: str
    filters: list[Understood]
    mode: Literal["exact", "browse", "none"]
    operation: shapes.Named | None
    policyVersion: str
    cohort: shapes.Cohort | None
    cohortOptions: list[shapes.CohortOption]
    bestVerified: shapes.Result | None
    bestDeployable: shapes.Result | None
    groups: Groups
    overflow: dict[str, int]
    matches: list[Match] | None
    nearest: Nearest | None
    sources: list[shapes.Credit]
    generatedAt: str


def _is_allowed(run: Run, policy: dict[str, Any]) -> bool:
    licence = policy.get("license", "").lower()
    return (
        (run.source_held or not policy.get("sourceRequired"))
        and (not policy.get("installableRequired") or parts.install(run.implementation) is not None)
        and (
            not licence or licence in [str(name).lower() for name in parts.licence(run.implementation).values() if name]
        )
    )


def _first_allowed(answer: Answer, levels: list[str], policy: dict[str, Any]) -> str | None:
    """The key of the best fitting group that has a run which the policy allows."""
    places = {hit.case.key: place for place, hit in enumerate(answer.considered[:_READ])}
    ranked = Run.objects.filter(group__in=places, rank__isnull=False, evidence__in=levels)
    runs = sorted(ranked.for_results().order_by("position")[: 4 * _READ], key=lambda run: places[run.group_id])
    return next((run.group_id for run in runs if _is_allowed(run, policy)), None)


def decide(text: str, cohort: str, policy: dict[str, Any]) -> Decision:
    named = run_named(text)
    is_slug = "-" in text and Operation.objects.filter(slug=text.strip()).exists()
    sought = "" if named else f"operation:{text.strip()}" if is_slug else text
    answer = search(sought, runs_shown=1, preferred=cohort)
    levels = answer.query.trusted_levels
    is_choosy = any(value for name, value in policy.items() if name != "minimumTrust")
    better = _first_allowed(answer, levels, policy) if is_choosy and answer.is_exact else None
    if better and better != answer.hits[0].case.key:
        answer = search(sought, runs_shown=1, preferred=better)
    key = named.group_id if named else answer.hits[0].case.key if answer.is_exact else None
    if key:
        chosen = Run.objects.filter(group=key, rank__isnull=False, evidence__in=levels).in_table_order()
        runs = list(chosen.for_results()[:_READ])
    else:
        leaders = Run.objects.for_results().in_bulk([hit.runs[0].id for hit in answer.hits])
        runs = list(map(leaders.__getitem__, (hit.runs[0].id for hit in answer.hits)))
    results = parts.results(runs)
    for result, hit in zip(results, () if key else answer.hits, strict=False):
        result["match"] = "compatible"
        result["mismatches"] = [
            {"field": m.field, "requested": m.requested, "observed": m.observed} for m in hit.mismatches
        ]
    allowed = [result for run, result in zip(runs, results, strict=True) if _is_allowed(run, policy)]
    exact, first = allowed if key else [], runs[0] if runs else answer.hits[0].runs[0] if answer.hits else None
    filters = answer.query.filters
    return {
        "query": text,
        "interpretation": f"run {named.id}" if named else ", ".join(f"{f.kind} {f.label}" for f in filters),
        "filters": [{"term": f.term, "label": f.label, "operations": answer.counts[f.term]} for f in filters],
        "mode": "exact" if first else "none" if text else "browse",
        "operation": parts.named(first.operation) if first else None,
        "policyVersion": shapes.POLICY_VERSION,
        "cohort": parts.cohort(first) if first and key else None,
        "cohortOptions": [parts.cohort_option(hit.runs[0]) for hit in answer.hits],
        "bestVerified": next((row for row in exact if row["evidence"] in ("verified", "replicated")), None),
        "bestDeployable": next((row for row in exact if row["installable"] or row["sourceAvailable"]), None),
        "groups": {
            "exact": exact[:_ROWS],
            "compatible": [] if key else allowed,
            "supportedUnmeasured": [],
            "reported": [],
        },
        "overflow": {
            "exact": max(0, len(exact) - _ROWS) + (runs[0].group.ranked_count - _READ if len(runs) == _READ else 0),
            "compatible": 0,
            "supportedUnmeasured": 0,
            "reported": 0,
        },
        "matches": list({hit.case.operation: _match(hit) for hit in answer.hits}.values()) or None,
        "nearest": _nearest(answer),
        "sources": parts.credits_for(runs),
        "generatedAt": parts.now(),
    }


def _match(hit: Hit) -> Match:
    case = hit.case
    return {
        "name": case.title,
        "slug": case.operation,
        "family": case.family,
        "aliases": [case.reference] if case.reference else [],
        "runs": case.operation_runs,
        "lastObservedAt": parts.instant(hit.runs[0].observed_at),
    }


def _nearest(answer: Answer) -> Nearest | None:
    """The measured sizes on each side, where one axis is all that differs."""
    off = [hit for hit in answer.considered if [mismatch.field for mismatch in hit.mismatches] == ["axis"]]
    if not off:
        return None
    wanted = next(each for each in answer.query.of_kind("axis") if f" {each.term} " not in off[0].case.terms)
    (prefix, _, size), axis = wanted.term.partition("="), wanted.text.partition("=")[0]
    measured = {
        int(term.partition("=")[2]): hit
        for hit in reversed(off)
        for term in hit.case.terms.split()
        if term.startswith(f"{prefix}=") and hit.case.operation == off[0].case.operation
    }

    below = max((value for value in measured if value < int(size)), default=None)
    above = min((value for value in measured if value > int(size)), default=None)
    with_runs([measured[value] for value in (below, above) if value is not None], answer.query, 1)

    def neighbour(value: int | None) -> Neighbour | None:
        if value is None or not (hit := measured[value]).runs:
            return None
        return {
            "workloadId": hit.group.workload_id,
            "label": hit.group.workload.label,
            "value": value,
            "runs": hit.group.listed_count,
            "head": parts.head(hit.runs[0]),
            "cohortKey": hit.case.key,
            "query": f"{answer.query.text_without(wanted)} {axis}={value}",
        }

    return {"axis": axis, "requested": int(size), "below": neighbour(below), "above": neighbour(above)}
