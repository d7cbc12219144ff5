"""Boards and their entries in the API."""

from collections.abc import Sequence

from django.conf import settings
from typing_extensions import TypedDict

from kernelindex.lib.web.links import url_to
from runs.api.json_types import Named
from sources.leaderboards.boards import Entry
from sources.leaderboards.measures import Problem, Result
from sources.leaderboards.shown import ShownBoard, evidence_of, warnings_of


class BoardConditions(TypedDict):
    """Each text is for people, and is null where it does not apply."""

    slug: str
    precision: str | None
    baseline: str | None
    revision: str | None
    machine: str | None


class BoardSource(Named):
    url: str | None
    license: str | None
    attribution: str | None


class BoardHeading(TypedDict):
    """`rankedBy` is `fast_1`, `geometric_mean` or `correctness`. Show `notes` and `sources` with the figures."""

    title: str
    suite: Named
    gpu: Named
    conditions: BoardConditions
    rankedBy: str
    rule: str
    problemCount: int
    problemsWithBaseline: int
    isPartial: bool
    excludesWeak: bool
    entryCount: int
    notes: list[str]
    sources: list[BoardSource]
    url: str
    apiUrl: str


class FastShare(TypedDict):
    p: float
    share: float


class SpeedUpInterval(TypedDict):
    low: float
    high: float


class EntryNotice(TypedDict):
    """A warning, with the number of the entry's runs that have it."""

    code: str
    label: str
    message: str
    runs: int


class BoardEntry(TypedDict):
    """Shares run from 0 to 1, and are of all the board's problems. `evidence` counts its correct runs by level."""

    key: str
    name: str
    submitter: str | None
    rank: int
    correctness: float
    coverage: float
    fast: list[FastShare]
    geometricMean: float | None
    interval: SpeedUpInterval | None
    geometricMeanOfCorrect: float | None
    weakProblemsSolved: int
    pickedFrom: int | None
    evidence: dict[str, int]
    notices: list[EntryNotice]
    evaluation: str | None
    url: str
    apiUrl: str


class ProblemWeakness(TypedDict):
    code: str
    label: str
    reason: str


class BoardProblem(TypedDict):
    """Its `cases` share its weight, and `baselines` of them have a baseline."""

    key: str
    title: str | None
    operation: str | None
    cases: int
    baselines: int
    weaknesses: list[ProblemWeakness]


class CountedRun(TypedDict):
    runId: str
    status: str
    isCorrect: bool
    speedUp: float | None
    baselineRunId: str | None
    evidence: str
    noticeCodes: list[str]


class TriedProblem(BoardProblem):
    """`runs` is empty where the entry did not try it."""

    runs: list[CountedRun]


def heading(shown: ShownBoard) -> BoardHeading:
    board, conditions = shown.board, shown.board.conditions
    return {
        "title": shown.title,
        "suite": {"name": board.suite.title, "slug": board.suite.slug},
        "gpu": {"name": board.device.name, "slug": board.device.slug},
        "conditions": {
            "slug": conditions.slug,
            "precision": conditions.precision or None,
            "baseline": conditions.baseline or None,
            "revision": conditions.revision or None,
            "machine": conditions.machine or None,
        },
        "rankedBy": board.rule.code,
        "rule": shown.rule_in_words,
        "problemCount": len(board.problems),
        "problemsWithBaseline": board.problems_with_baseline,
        "isPartial": board.is_partial,
        "excludesWeak": shown.excludes_weak,
        "entryCount": len(board.entrants),
        "notes": list(board.notes),
        "sources": [
            {
                "name": source.name,
                "slug": source.slug,
                "url": source.url or None,
                "license": source.licence or None,
                "attribution": source.credit or None,
            }
            for source in board.sources
        ],
        "url": settings.SITE_URL + shown.address,
        "apiUrl": url_to("api_leaderboard", *shown.slugs) + shown.query,
    }


def entry(shown: ShownBoard, entry: Entry) -> BoardEntry:
    entrant, measures = entry.entrant, entry.measures
    thresholds = shown.board.rule.thresholds if shown.board.problems_with_baseline else ()
    return {
        "key": entrant.key,
        "name": entrant.name,
        "submitter": shown.submitter_of(entry) or None,
        "rank": entry.rank,
        "correctness": measures.correctness,
        "coverage": measures.coverage,
        "fast": [{"p": p, "share": measures.fast(p)} for p in thresholds],
        "geometricMean": measures.geometric_mean,
        "interval": {"low": measures.interval[0], "high": measures.interval[1]} if measures.interval else None,
        "geometricMeanOfCorrect": measures.geometric_mean_of_correct,
        "weakProblemsSolved": entry.weak_problems_solved,
        "pickedFrom": entrant.tries or None,
        "evidence": evidence_of(entry),
        "notices": [
            {"code": each.code, "label": each.label, "message": each.meaning, "runs": each.runs}
            for each in warnings_of(entry)
        ],
        "evaluation": entrant.evaluation or None,
        "url": settings.SITE_URL + shown.address_of(entry),
        "apiUrl": url_to("api_leaderboard_entry", *shown.slugs, entrant.key) + shown.query,
    }


def problem(problem: Problem) -> BoardProblem:
    return {
        "key": problem.key,
        "title": problem.title or None,
        "operation": problem.operation or None,
        "cases": problem.cases,
        "baselines": problem.baselines,
        "weaknesses": [{"code": each.code, "label": each.label, "reason": each.reason} for each in problem.weaknesses],
    }


def tried_problem(tried: Problem, results: Sequence[Result]) -> TriedProblem:
    runs = [
        CountedRun(
            runId=str(result.run_id),
            status=result.status,
            isCorrect=result.is_correct,
            speedUp=result.speed_up,
            baselineRunId=str(result.baseline.run_id) if result.baseline else None,
            evidence=result.evidence,
            noticeCodes=list(result.warnings),
        )
        for result in results
    ]
    return {**problem(tried), "runs": runs}
