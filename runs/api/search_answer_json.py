"""What a search's answer claims, for programs that show it. The released fields only give one group's ranking."""

from django.conf import settings
from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.queries.plans import PlannedStep
from runs.queries.search.replies import Reply
from runs.search.answer import Answer, Kind
from runs.search.finding.hits import Hit
from runs.search.finding.leads import Leader


class FoundRun(TypedDict):
    """`floorFraction` is the estimated floor over the latency."""

    runId: str
    url: str
    implementation: json_types.Named
    maker: str
    operation: json_types.Named
    workloadSummary: str
    gpu: str
    comparisonKey: str
    primary: json_types.Primary | None
    floorFraction: float | None
    peakMemoryBytes: int | None
    evidence: json_types.Level
    mismatches: list[json_types.Mismatch]
    notices: list[json_types.Notice]


class CountedNotice(TypedDict):
    code: str
    label: str
    runs: int


class LeadingMaker(TypedDict):
    """`lead` is the geometric mean over the contested shapes. The fraction and the memory are medians.

    Of more than 600 shapes, some or all of these come from a sample, and the answer's `notes` say which.
    """

    maker: str
    shapes: int
    contested: int
    lead: float | None
    floorFraction: float | None
    peakMemoryBytes: int | None
    notices: list[CountedNotice]


class FoundStep(TypedDict):
    name: str
    primitive: str
    axes: dict[str, int]
    count: int
    match: str
    differences: list[str]
    best: json_types.Head | None
    floorFraction: float | None


class FoundModel(json_types.Named):
    """`steps` is empty unless the answer's kind is `plan`."""

    url: str
    gpu: str
    phase: str
    batch: int
    length: int
    tp: int
    otherModels: list[json_types.Named]
    steps: list[FoundStep]


class FoundPrimitive(json_types.Named):
    url: str


class Alternative(TypedDict):
    query: str
    subject: str
    summary: str
    lacks: list[str]
    best: FoundRun | None


class Claim(TypedDict):
    """Only the kind `case` has a `best`. `leaders` is about several shapes, `plan` about a model, and `operations`
    lists what the query could mean. Unless `isExact`, `lacks` says what is missing, and the rest is the nearest."""

    kind: Kind
    isExact: bool
    lacks: list[str]
    subject: str
    summary: str
    notes: list[str]
    best: FoundRun | None
    nearestContested: list[FoundRun]
    leaders: list[LeadingMaker]
    primitive: FoundPrimitive | None
    model: FoundModel | None
    operations: list[json_types.Named]
    alternatives: list[Alternative]


def claim_of(reply: Reply) -> Claim:
    answer, primitive = reply.answer, reply.answer.primitive
    return {
        "kind": answer.kind,
        "isExact": answer.is_exact,
        "lacks": reply.lacks,
        "subject": reply.subject,
        "summary": reply.summary,
        "notes": reply.notes,
        "best": _best(answer),
        "nearestContested": [_found_run(hit) for hit in answer.contested if hit.best.may_lead],
        "leaders": [_leading_maker(leader, reply) for leader in answer.leaders if answer.kind == "leaders"],
        "primitive": (
            {"name": primitive.title, "slug": primitive.slug, "url": settings.SITE_URL + answer.primitive_url}
            if primitive
            else None
        ),
        "model": _found_model(reply),
        "operations": [{"name": each.title, "slug": each.slug} for each in answer.operations],
        "alternatives": [_alternative(each) for each in reply.alternatives],
    }


def mismatches_of(hit: Hit) -> list[json_types.Mismatch]:
    return [
        {"field": each.field, "requested": each.requested, "observed": each.observed, "text": str(each)}
        for each in hit.mismatches
    ]


def _best(answer: Answer) -> FoundRun | None:
    return _found_run(answer.hits[0]) if answer.kind == "case" and answer.best.may_lead else None


def _alternative(reply: Reply) -> Alternative:
    return {
        "query": reply.text,
        "subject": reply.subject,
        "summary": reply.summary,
        "lacks": reply.lacks,
        "best": _best(reply.answer),
    }


def _found_run(hit: Hit) -> FoundRun:
    run = hit.best
    return {
        "runId": str(run.id),
        "url": settings.SITE_URL + run.get_absolute_url(),
        "implementation": as_json.named(run.implementation),
        "maker": run.implementation.maker,
        "operation": as_json.named(run.operation),
        "workloadSummary": run.group.workload.label,
        "gpu": hit.summary.gpu,
        "comparisonKey": run.group_id,
        "primary": as_json.primary(run),
        "floorFraction": run.floor_share,
        "peakMemoryBytes": run.peak_memory_bytes,
        "evidence": as_json.level(run),
        "mismatches": mismatches_of(hit),
        "notices": as_json.notices(run),
    }


def _leading_maker(leader: Leader, reply: Reply) -> LeadingMaker:
    counted = reply.warnings_about(leader).items()
    return {
        "maker": leader.maker,
        "shapes": leader.shapes,
        "contested": leader.contested,
        "lead": leader.margin,
        "floorFraction": leader.floor_share,
        "peakMemoryBytes": leader.peak_memory_bytes,
        "notices": [{"code": warning.code, "label": warning.label, "runs": count} for warning, count in counted],
    }


def _found_model(reply: Reply) -> FoundModel | None:
    if (asked := reply.answer.plan) is None:
        return None
    return {
        "name": asked.model.title,
        "slug": asked.model.slug,
        "url": settings.SITE_URL + asked.get_absolute_url(),
        "gpu": asked.gpu.hardware.name,
        "phase": asked.setting.phase,
        "batch": asked.setting.batch,
        "length": asked.setting.length,
        "tp": asked.setting.tp,
        "otherModels": [{"name": model.title, "slug": model.slug} for model in asked.other_models],
        "steps": [_found_step(each) for each in reply.plan.steps] if reply.plan else [],
    }


def _found_step(planned: PlannedStep) -> FoundStep:
    step, found = planned.step, planned.found
    return {
        "name": step.name,
        "primitive": step.case.primitive,
        "axes": dict(step.case.axes),
        "count": step.count,
        "match": planned.match.kind,
        "differences": planned.match.differences,
        "best": as_json.leader(found.best) if found else None,
        "floorFraction": found.floor_share if found else None,
    }
