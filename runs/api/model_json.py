"""Listed models and model tags as JSON."""

from collections import Counter

from typing_extensions import TypedDict

from runs.api import as_json, json_types
from runs.models import Device, Operation, Run
from runs.vocabulary.models import Model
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


def listed_model(model: Model) -> ListedModel:
    return {
        "slug": model.slug,
        "name": model.title,
        "huggingFaceId": model.hugging_face_id,
        "kind": model.kind,
        "architecture": model.sizes.architecture,
        "parameterCount": parameter_count(model.sizes),
    }


def entries_by_operation(runs: list[Run]) -> dict[str, ModelEntry]:
    """The runs are in the order of their ranks."""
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


def gap(operation: Operation, runs_on: Counter[Device]) -> ModelGap:
    measured_on = sorted(device.name for device in runs_on)
    return {"operation": as_json.named(operation), "family": operation.family, "measuredOn": measured_on}
