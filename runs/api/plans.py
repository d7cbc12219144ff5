"""A model's plan, for programs."""

from typing import Any, Literal

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from kernelindex.lib.web.paging import BadParameter
from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.parsers import StrictJsonParser
from runs.models import FastestKnown, Run
from runs.queries.credits import credited_sources
from runs.queries.plan_requests import PlanParameters, measured_devices, setting_of, target_named
from runs.queries.plans import Plan, PlannedStep, plan_for
from runs.vocabulary.models import Model, find_models
from runs.vocabulary.models.config import read_config
from runs.vocabulary.models.config_fields import BadConfig, parse_config
from runs.vocabulary.models.sizes import Sizes

_NOTE = "This is no serving benchmark: each kernel was timed alone, by its own source."


class PlanParser(StrictJsonParser):
    def check(self, document: Any) -> None:
        """Real configs have values such as Infinity, and their reader checks each field that it takes."""
        super().check(document | {"config": None} if isinstance(document, dict) else document)


class ConfigField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> Any:
        # DRF's own check refuses Infinity too.
        return data


class PlanRequest(PlanParameters):
    model = serializers.CharField(
        required=False, allow_null=True, max_length=200, help_text="A listed model's slug, name or Hugging Face id"
    )
    config = ConfigField(
        required=False, allow_null=True, help_text="In place of model: a config.json, as an object or as text"
    )

    def validate(self, asked: dict[str, Any]) -> dict[str, Any]:
        # A misspelt name would give a plan for something else.
        if unknown := sorted(self.initial_data.keys() - self.fields.keys()):
            raise serializers.ValidationError({unknown[0]: f"Is not one of {', '.join(self.fields)}."})
        if (asked.get("model") is None) == (asked.get("config") is None):
            raise serializers.ValidationError("Give either model or config.")
        return asked


class StepKernel(TypedDict):
    runId: str
    implementation: json_types.Named
    maker: str
    latencyNs: int
    notices: list[json_types.Notice]


class MeasuredCase(TypedDict):
    """The step's own case if the match is exact, and else the nearest. `fraction` is its floor over its latency."""

    axes: dict[str, int]
    dtype: str
    variant: str
    fastest: StepKernel
    runnerUp: StepKernel | None
    lead: float | None
    fraction: float | None
    fitsCache: bool


# `floorNs` is an estimate for the step's own case, run once.
PlanStep = TypedDict(
    "PlanStep",
    {
        "name": str,
        "primitive": str,
        "axes": dict[str, int],
        "dtype": str,
        "pass": str,
        "variant": str,
        "count": int,
        "match": Literal["exact", "nearest", "none"],
        "best": str | None,
        "differences": list[str],
        "measured": MeasuredCase | None,
        "floorNs": float | None,
    },
)


class PlanTotal(TypedDict):
    """`measuredNs` sums only the exact steps. `coverage` is their share of `floorNs`, the floor of all steps."""

    exactSteps: int
    measuredNs: int | None
    floorNs: float | None
    coverage: float | None


class PlanMemory(TypedDict):
    """Estimates, for one GPU. `fits` is null where the GPU's memory is unknown."""

    weightsBytes: int
    cacheBytes: int
    fits: bool | None


class Unplanned(TypedDict):
    name: str
    layers: int | None


class ModelPlan(TypedDict):
    """`unplanned` lists the model's layers that no primitive describes. No figure counts them."""

    model: json_types.Named | None
    architecture: str
    gpu: json_types.Named
    phase: str
    batch: int
    length: int
    tp: int
    ep: int
    steps: list[PlanStep]
    total: PlanTotal
    memory: PlanMemory
    unplanned: list[Unplanned]
    leftOut: list[str]
    notes: list[str]
    attributions: list[str]
    generatedAt: str


class PlanModel(CatalogView):
    parser_classes = [PlanParser]

    @route("A model's steps, each with its fastest known kernel", body=PlanRequest, name="models_plan")
    def post(self, request: Request) -> ModelPlan:
        asked = validated(PlanRequest, request.data)
        model = None if asked.get("model") is None else _model_named(asked["model"])
        sizes = model.sizes if model else _sizes_of(asked["config"])
        target = target_named(asked.get("gpu", ""), measured_devices())
        plan = plan_for(sizes, setting_of(asked, sizes, target, model.usual_tp if model else ()), target)
        return _as_json(plan, model)


def _model_named(name: str) -> Model:
    found = find_models(name)
    if len(found) > 1:
        raise BadParameter("model", f"“{name}” could be {', '.join(model.slug for model in found)}.")
    if not found:
        raise BadParameter("model", f"This site lists no model called “{name}”. Send its config.json as config.")
    return found[0]


def _sizes_of(config: Any) -> Sizes:
    try:
        return read_config(parse_config(config) if isinstance(config, str) else config)
    except BadConfig as error:
        raise BadParameter("config", str(error).removeprefix("config.json: ")) from None


def _as_json(plan: Plan, model: Model | None) -> ModelPlan:
    sizes, setting, footprint = plan.sizes, plan.setting, plan.footprint
    notes = [_NOTE]
    if sizes.quantization == "unknown" and not setting.weights:
        notes.append(f"This site does not know the model's quantization. The plan is for {sizes.dtype}.")
    return {
        "model": {"name": model.title, "slug": model.slug} if model else None,
        "architecture": sizes.architecture,
        "gpu": {"name": plan.target.name, "slug": plan.target.slug},
        "phase": setting.phase,
        "batch": setting.batch,
        "length": setting.length,
        "tp": setting.tp,
        "ep": setting.ep,
        "steps": [_step(each) for each in plan.steps],
        "total": {
            "exactSteps": len(plan.exact),
            "measuredNs": plan.measured_ns,
            "floorNs": plan.floor_ns,
            "coverage": plan.share_of_floor(plan.exact),
        },
        "memory": {"weightsBytes": footprint.weights_bytes, "cacheBytes": footprint.cache_bytes, "fits": plan.fits},
        "unplanned": [{"name": part.name, "layers": part.layers} for part in plan.unplanned],
        "leftOut": plan.left_out,
        "notes": notes,
        "attributions": [source.credit for source in credited_sources(plan.runs)],
        "generatedAt": as_json.now(),
    }


def _step(each: PlannedStep) -> PlanStep:
    case = each.step.case
    return {
        "name": each.step.name,
        "primitive": case.primitive,
        "axes": dict(case.axes),
        "dtype": case.dtype,
        "pass": case.pass_name,
        "variant": case.variant,
        "count": each.step.count,
        "match": each.match.kind,
        "best": str(each.found.best_id) if each.found else None,
        "differences": each.match.differences,
        "measured": _measured(each.found) if each.found else None,
        "floorNs": each.floor_ns,
    }


def _measured(found: FastestKnown) -> MeasuredCase:
    rival = found.runner_up
    return {
        "axes": dict(found.case.axes),
        "dtype": found.dtype,
        "variant": found.variant,
        "fastest": _kernel(found.best, found.maker, found.latency_ns),
        "runnerUp": _kernel(rival, found.runner_up_maker, found.runner_up_ns) if rival and found.runner_up_ns else None,
        "lead": found.lead,
        "fraction": found.floor_share,
        "fitsCache": found.fits_cache,
    }


def _kernel(run: Run, maker: str, latency_ns: int) -> StepKernel:
    return {
        "runId": str(run.id),
        "implementation": as_json.named(run.implementation),
        "maker": maker,
        "latencyNs": latency_ns,
        "notices": as_json.notices(run),
    }
