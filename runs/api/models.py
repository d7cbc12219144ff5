"""The listed models, and the operations that sources have tagged with a model."""

from collections import Counter, defaultdict
from contextlib import suppress

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from kernelindex.lib.web.paging import BadParameter
from runs.api import as_json, json_types
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.models import Device, Operation, Run
from runs.queries import model_tags
from runs.queries.device_names import devices_named
from runs.vocabulary.models import MODELS, Model, find_model
from runs.vocabulary.models.footprint import parameter_count
from runs.vocabulary.models.sizes import Kind


class ListedModel(json_types.Named):
    huggingFaceId: str
    kind: Kind
    architecture: str
    parameterCount: int


class TaggedModel(TypedDict):
    model: str
    operations: int


class ServedModel(json_types.Named):
    parameterCount: int | None
    runs: int


class ModelCoverage(TypedDict):
    """`listed` are the models that can be planned by name, and `kernel` the tags on operations. `serving` is empty,
    since this site has no serving benchmarks."""

    listed: list[ListedModel]
    kernel: list[TaggedModel]
    serving: list[ServedModel]
    generatedAt: str


class ModelName(TypedDict):
    slug: str
    relatedTags: list[str]


class ModelStats(TypedDict):
    operations: int
    families: int
    runs: int


class ModelGpu(TypedDict):
    model: str
    runs: int


class ModelEntry(TypedDict):
    """Of the operation's group with the most ranked runs on that GPU."""

    operation: json_types.Named
    family: str
    fastest: json_types.Result
    deployable: json_types.Result | None
    cohort: json_types.Cohort
    workloadId: str
    alternatives: int


class ModelFamily(TypedDict):
    family: str
    entries: list[ModelEntry]


class ModelGap(TypedDict):
    operation: json_types.Named
    family: str
    measuredOn: list[str]


class ModelDossier(TypedDict):
    """`resolved` is false if no operation has the model's tag."""

    illustrative: bool
    model: ModelName
    listed: ListedModel | None
    resolved: bool
    stats: ModelStats
    gpus: list[ModelGpu]
    selectedGpu: str | None
    groups: list[ModelFamily]
    gaps: list[ModelGap]
    serving: ServedModel | None
    sources: list[json_types.Credit]


class GpuChoice(serializers.Serializer[None]):
    gpu = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="One of gpus. For any other, that with the most runs"
    )


class ModelList(CatalogView):
    @route("The listed models, and the model tags on operations", name="models_list")
    def get(self, request: Request) -> ModelCoverage:
        return {
            "listed": [_listed(model) for model in MODELS.values()],
            "kernel": [{"model": name, "operations": count} for name, count in model_tags.operation_counts().items()],
            "serving": [],
            "generatedAt": as_json.now(),
        }


class ModelDetail(CatalogView):
    @route("The operations tagged with a model, on one GPU", query=GpuChoice, slug="A tag, or a listed model's slug")
    def get(self, request: Request, slug: str) -> ModelDossier:
        asked = validated(GpuChoice, request.query_params)
        model, tags = find_model(slug[:200]), model_tags.operation_counts()
        synonyms = model_tags.tags_meaning(model, tags) if model else []
        related = [tag for tag in tags if tag != slug and (tag in synonyms or _extends(tag, slug))]
        if not (model or related or slug in tags):
            raise Http404("This site lists no such model, and no operation has such a tag.")
        operations = model_tags.operations_tagged([slug] if slug in tags else synonyms)
        runs_on = model_tags.runs_by_device(operations)
        totals = sum(runs_on.values(), Counter[Device]())
        devices = sorted(totals, key=lambda device: (-totals[device], device.slug))
        device = _chosen(asked["gpu"], devices)
        runs = model_tags.runs_of_largest_groups(operations, device) if device else []
        entries = _entries(runs)
        families = defaultdict(list)
        for operation in operations:
            if operation.slug in entries:
                families[operation.family].append(entries[operation.slug])
        return {
            "illustrative": False,
            "model": {"slug": slug, "relatedTags": related},
            "listed": _listed(model) if model else None,
            "resolved": bool(operations),
            "stats": {
                "operations": len(operations),
                "families": len({operation.family for operation in operations}),
                "runs": totals.total(),
            },
            "gpus": [{"model": each.name, "runs": totals[each]} for each in devices],
            "selectedGpu": device.name if device else None,
            "groups": [{"family": family, "entries": found} for family, found in families.items()],
            "gaps": [_gap(each, runs_on[each.slug]) for each in operations if each.slug not in entries],
            "serving": None,
            "sources": as_json.credits_for(runs),
        }


def _listed(model: Model) -> ListedModel:
    return {
        "slug": model.slug,
        "name": model.title,
        "huggingFaceId": model.hugging_face_id,
        "kind": model.kind,
        "architecture": model.sizes.architecture,
        "parameterCount": parameter_count(model.sizes),
    }


def _extends(one: str, other: str) -> bool:
    """As qwen3-next-80b-a3b does qwen3-next, either way round."""
    return one.startswith(f"{other}-") or other.startswith(f"{one}-")


def _chosen(text: str, devices: list[Device]) -> Device | None:
    named = []
    with suppress(BadParameter):
        named = devices_named(text, devices)
    return next(iter(named + devices), None)


def _entries(runs: list[Run]) -> dict[str, ModelEntry]:
    """By operation. The runs are in the order of their ranks."""
    entries: dict[str, ModelEntry] = {}
    for run, result in zip(runs, as_json.results(runs), strict=True):
        if run.operation_id not in entries:
            entries[run.operation_id] = {
                "operation": result["operation"],
                "family": run.operation.family,
                "fastest": result,
                "deployable": None,
                "cohort": as_json.group_of(run),
                "workloadId": run.group.workload_id,
                "alternatives": run.group.ranked_count - 1,
            }
        entry = entries[run.operation_id]
        if entry["deployable"] is None and (result["installable"] or result["sourceAvailable"]):
            entry["deployable"] = result
    return entries


def _gap(operation: Operation, runs_on: Counter[Device]) -> ModelGap:
    measured_on = sorted(device.name for device in runs_on)
    return {"operation": as_json.named(operation), "family": operation.family, "measuredOn": measured_on}
