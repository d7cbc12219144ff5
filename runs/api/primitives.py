"""Primitives, for programs: the same choices as on their pages."""

from typing import Any

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from kernelindex.lib.web.links import url_to
from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.filtered_list import FilteredPaging
from runs.models import FastestKnown, Run
from runs.queries.credits import credited_sources
from runs.queries.fastest_known import Selection
from runs.queries.primitives.answer import Answer
from runs.queries.primitives.coverage import Coverage, coverage_of_primitives
from runs.queries.primitives.leaders import examples_of
from runs.queries.primitives.question import ALL_AXES
from runs.queries.primitives.shapes import SORTS, page_of_shapes
from runs.search.finding.tallied_leaders import TalliedLeader, leaders_of_tallies
from runs.vocabulary.primitives import PASSES, Primitive

_MOST_LEADERS = 50


class ShapeQuery(FilteredPaging):
    """It only describes the choices and the axes, which `Question` reads."""

    gpu = serializers.CharField(required=False, allow_blank=True, help_text="A GPU's slug, or a name such as h100")
    dtype = serializers.CharField(required=False, allow_blank=True, help_text="Such as bf16 or fp8")
    variant = serializers.CharField(required=False, allow_blank=True, help_text="Codes joined by +; empty for none")
    leader = serializers.CharField(default="", allow_blank=True, help_text="Only the shapes that this maker leads")
    sort = serializers.ChoiceField([sign + name for name in SORTS for sign in ("", "-")], default="shape")

    def get_fields(self) -> dict[str, Any]:
        def optional(meaning: str) -> serializers.CharField:
            return serializers.CharField(required=False, allow_blank=True, help_text=meaning)

        axes = {name: optional("Only shapes of this size, for a primitive with this axis") for name in ALL_AXES}
        return {**super().get_fields(), "pass": optional(", ".join(PASSES)), **axes}


class PrimitiveHeading(TypedDict):
    slug: str
    title: str
    summary: str
    axes: list[str]
    url: str


class MakerWins(TypedDict):
    """It is the fastest known in `cases`, and has a rival in `contested` of those. `lead` is their geometric mean.

    `warnings` counts its leading runs that are `disputed`, from `one_sample`, or from a submitter's `own_machine`.
    """

    maker: str
    cases: int
    contested: int
    lead: float | None
    warnings: dict[str, int]


class PrimitiveRow(PrimitiveHeading):
    """A case counts once on each GPU."""

    shapes: int
    cases: int
    contested: int
    gpus: list[json_types.Named]
    sources: list[json_types.Named]
    leaders: list[MakerWins]


class PrimitiveList(TypedDict):
    primitives: list[PrimitiveRow]
    generatedAt: str


# `dtype` is null where the source does not say.
PrimitiveSelection = TypedDict(
    "PrimitiveSelection",
    {
        "gpu": json_types.Named,
        "dtype": str | None,
        "pass": str,
        "variant": str | None,
        "shapes": int,
        "contested": int,
    },
)


class ShapeLeader(MakerWins):
    """`implementation` is the one of its own that leads the most shapes."""

    implementation: json_types.Named


class ShapeRun(TypedDict):
    runId: str
    comparisonKey: str
    maker: str
    implementation: json_types.Named
    source: str
    latencyNs: int | None
    peakMemoryBytes: int | None
    evidence: json_types.Level
    notices: list[json_types.Notice]


class Shape(TypedDict):
    """`fastest` is the lowest figure of all `groups`, whose methods can differ. `roofline` is its own."""

    axes: dict[str, int]
    fastest: ShapeRun
    runnerUp: ShapeRun | None
    lead: float | None
    groups: int
    roofline: json_types.Roofline | None
    url: str


class PrimitiveAnswer(json_types.Listing):
    """`selection` is null if nothing was measured with these choices and axes. `selections` has all that were."""

    primitive: PrimitiveHeading
    selection: PrimitiveSelection | None
    selections: list[PrimitiveSelection]
    leaders: list[ShapeLeader]
    shapes: list[Shape]
    attributions: list[str]


class Primitives(CatalogView):
    @route("Every primitive, with what has been measured of it and who leads", name="primitives_list")
    def get(self, request: Request) -> PrimitiveList:
        return {"primitives": list(map(_row, coverage_of_primitives())), "generatedAt": as_json.now()}


class PrimitiveDetail(CatalogView):
    @route(
        "Who leads a primitive on one GPU, and each shape's fastest known run", query=ShapeQuery, slug="Such as gemm"
    )
    def get(self, request: Request, slug: str) -> PrimitiveAnswer:
        answer = Answer.to(slug, request.query_params.dict())
        asked, rows = validated(ShapeQuery, request.query_params), answer.exact_rows()
        page = page_of_shapes(
            rows, asked["leader"], asked["filter"], asked["sort"], asked.get("cursor"), asked["limit"]
        )
        exact = answer.exact
        leads = examples_of(leaders_of_tallies(exact.tallies())[:_MOST_LEADERS], exact.selection) if exact else []
        runs = [run for row in page.rows for run in (row.best, row.runner_up) if run]
        return {
            "primitive": _heading(answer.question.primitive),
            "selection": _selection(exact.counted) if exact else None,
            "selections": list(map(_selection, answer.selections)),
            "leaders": [_leader(leader, example) for leader, example in leads],
            "shapes": list(map(_shape, page.rows)),
            "attributions": [source.credit for source in credited_sources(runs)],
            **as_json.listing(page),
        }


def _heading(primitive: Primitive) -> PrimitiveHeading:
    return {
        "slug": primitive.slug,
        "title": primitive.title,
        "summary": primitive.summary,
        "axes": list(primitive.axes),
        "url": url_to("primitive", primitive.slug),
    }


def _row(coverage: Coverage) -> PrimitiveRow:
    return {
        **_heading(coverage.primitive),
        "shapes": coverage.shapes,
        "cases": coverage.cases,
        "contested": coverage.contested,
        "gpus": [{"name": name, "slug": slug} for slug, name in coverage.gpus.items()],
        "sources": [{"name": source.name, "slug": source.slug} for source in coverage.sources],
        "leaders": list(map(_wins, coverage.leaders[:_MOST_LEADERS])),
    }


def _wins(leader: TalliedLeader) -> MakerWins:
    return {
        "maker": leader.maker,
        "cases": leader.shapes,
        "contested": leader.contested,
        "lead": leader.lead,
        "warnings": leader.warnings,
    }


def _leader(leader: TalliedLeader, example: FastestKnown) -> ShapeLeader:
    return {**_wins(leader), "implementation": as_json.named(example.best.implementation)}


def _selection(selection: Selection) -> PrimitiveSelection:
    return {
        "gpu": {"name": selection.device_name, "slug": selection.device_id},
        "dtype": selection.dtype or None,
        "pass": selection.pass_name,
        "variant": selection.variant or None,
        "shapes": selection.shapes,
        "contested": selection.contested,
    }


def _shape(row: FastestKnown) -> Shape:
    return {
        "axes": dict(row.case.axes),
        "fastest": _run(row.best, row.maker),
        "runnerUp": _run(row.runner_up, row.runner_up_maker) if row.runner_up else None,
        "lead": row.lead,
        "groups": row.group_count,
        "roofline": as_json.roofline(row.best.roofline),
        "url": settings.SITE_URL + row.get_absolute_url(),
    }


def _run(run: Run, maker: str) -> ShapeRun:
    return {
        "runId": str(run.id),
        "comparisonKey": run.group_id,
        "maker": maker,
        "implementation": as_json.named(run.implementation),
        "source": run.source_id,
        "latencyNs": run.latency_ns,
        "peakMemoryBytes": run.peak_memory_bytes,
        "evidence": as_json.level(run),
        "notices": as_json.notices(run),
    }
