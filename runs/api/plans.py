"""A model's plan, for programs."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from kernelindex.lib.web.paging import BadParameter
from runs.api.base import CatalogView, validated
from runs.api.description import route
from runs.api.parsers import StrictJsonParser
from runs.api.plan_json import ModelPlan, plan_json
from runs.queries.plan_requests import PlanParameters, measured_devices, setting_of, target_named
from runs.queries.plans import plan_for
from runs.vocabulary.models import Model, find_models
from runs.vocabulary.models.config import read_config
from runs.vocabulary.models.config_fields import BadConfig, parse_config
from runs.vocabulary.models.sizes import Sizes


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


class PlanModel(CatalogView):
    parser_classes = [PlanParser]

    @route("A model's steps, each with its fastest known kernel", body=PlanRequest, name="models_plan")
    def post(self, request: Request) -> ModelPlan:
        asked = validated(PlanRequest, request.data)
        model = None if asked.get("model") is None else _model_named(asked["model"])
        sizes = model.sizes if model else _sizes_of(asked["config"])
        target = target_named(asked.get("gpu"), measured_devices())
        # Unlike the page, this chooses no split: a program would not notice that another batch had changed every axis.
        asked["tp"] = asked.get("tp") or asked.get("ep") or 1
        return plan_json(plan_for(sizes, setting_of(asked, sizes, target, model), target), model)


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
