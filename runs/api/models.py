"""The listed models, and the operations that sources have tagged with a model."""

from collections import Counter, defaultdict
from contextlib import suppress

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request

from kernelindex.lib.web.paging import BadParameter
from runs.api import as_json
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.model_json import ModelCoverage, ModelDossier, entries_by_operation, gap, listed_model
from runs.models import Device
from runs.queries import model_tags
from runs.queries.device_names import devices_named
from runs.vocabulary.models import MODELS, find_model


class GpuChoice(serializers.Serializer[None]):
    gpu = serializers.CharField(
        default="", allow_blank=True, max_length=200, help_text="One of gpus. For any other, that with the most runs"
    )


class ModelList(CatalogView):
    @route("The listed models, and the model tags on operations", name="models_list")
    def get(self, request: Request) -> ModelCoverage:
        return {
            "listed": [listed_model(model) for model in MODELS.values()],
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
        device = _named_or_first(asked["gpu"], devices)
        runs = model_tags.runs_of_largest_groups(operations, device) if device else []
        entries = entries_by_operation(runs)
        families = defaultdict(list)
        for operation in operations:
            if operation.slug in entries:
                families[operation.family].append(entries[operation.slug])
        return {
            "illustrative": False,
            "model": {"slug": slug, "relatedTags": related},
            "listed": listed_model(model) if model else None,
            "resolved": bool(operations),
            "stats": {
                "operations": len(operations),
                "families": len({operation.family for operation in operations}),
                "runs": totals.total(),
            },
            "gpus": [{"model": each.name, "runs": totals[each]} for each in devices],
            "selectedGpu": device.name if device else None,
            "groups": [{"family": family, "entries": found} for family, found in families.items()],
            "gaps": [gap(each, runs_on[each.slug]) for each in operations if each.slug not in entries],
            "serving": None,
            "sources": as_json.credits_for(runs),
        }


def _extends(one: str, other: str) -> bool:
    """As qwen3-next-80b-a3b does qwen3-next, either way round."""
    return one.startswith(f"{other}-") or other.startswith(f"{one}-")


def _named_or_first(text: str, devices: list[Device]) -> Device | None:
    named = []
    with suppress(BadParameter):
        named = devices_named(text, devices)
    return next(iter(named + devices), None)
