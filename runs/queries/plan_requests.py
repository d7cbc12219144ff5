"""From what a page or the API is asked to a GPU and a setting, with the defaults filled in."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Exists, OuterRef
from rest_framework import serializers

from kernelindex.lib.web.paging import BadParameter
from runs.catalog_facts import until_next_write
from runs.manifests.identity import make_name
from runs.models import Device, Tally
from runs.queries.device_names import devices_named, gpus_named
from runs.queries.totals import with_totals
from runs.vocabulary.gpus import DEFAULT_GPU, Gpu
from runs.vocabulary.models import Model
from runs.vocabulary.models import setting as limits
from runs.vocabulary.models.footprint import fitting_split
from runs.vocabulary.models.setting import DEFAULT_BATCHES, PHASES, WEIGHTS, BadSetting, Phase, Setting
from runs.vocabulary.models.sizes import Sizes
from runs.vocabulary.models.splitting import check_split


def _count(most: int, meaning: str) -> serializers.IntegerField:
    return serializers.IntegerField(required=False, allow_null=True, min_value=1, max_value=most, help_text=meaning)


def _choice(choices: list[str], meaning: str) -> serializers.ChoiceField:
    return serializers.ChoiceField(choices, required=False, allow_null=True, allow_blank=True, help_text=meaning)


class PlanParameters(serializers.Serializer[None]):
    gpu = serializers.CharField(
        required=False,
        allow_null=True,
        allow_blank=True,
        max_length=200,
        help_text="A slug, or a name such as b200. By default h100",
    )
    phase = _choice(list(PHASES), "By default, decode")
    batch = _count(limits.LARGEST_BATCH, "Sequences. By default 64 for decode, and else 1")
    length = _count(limits.LARGEST_LENGTH, "The tokens of each prompt or cache. By default 4,096")
    tp = _count(limits.MOST_GPUS, "The GPUs that share each layer. By default 1, or ep if that is given")
    ep = _count(limits.MOST_GPUS, "Into how many sets of whole experts those GPUs are divided. By default 1")
    weights = _choice(list(WEIGHTS), "Of every linear layer but the router and the head. By default, as released")
    cache = _choice(["16-bit", "fp8"], "The KV cache's precision. By default, as released")


@dataclass(frozen=True)
class Target:
    """The GPU that a plan is for. The catalog need not have runs of it."""

    slug: str
    name: str
    gpu: Gpu | None

    @property
    def memory_bytes(self) -> int | None:
        return self.gpu.memory_bytes if self.gpu else None


@until_next_write
def measured_devices() -> list[Any]:
    """Each with `has_primitives`. Those that have come first, and then those with the most runs."""
    has_primitives = Exists(Tally.objects.filter(device=OuterRef("slug")))
    devices = with_totals(Device.objects.all(), "device").annotate(has_primitives=has_primitives)
    return list(devices.order_by("-has_primitives", "-runs", "slug"))


def target_named(text: str | None, devices: list[Any]) -> Target:
    """Where the words fit several cards, the best measured one. Without words, an H100 if that has been measured."""
    if not text:
        measured = [device.slug for device in devices if device.has_primitives]
        text = measured[0] if measured and DEFAULT_GPU not in measured else DEFAULT_GPU
    if found := devices_named(text, devices):
        return Target(found[0].slug, found[0].name, found[0].gpu)
    known = {make_name(gpu.hardware.name): gpu for gpu in gpus_named(text)}
    slug = next((slug for slug in (text, DEFAULT_GPU) if slug in known), next(iter(known)))
    return Target(slug, known[slug].hardware.name, known[slug])


def setting_of(asked: dict[str, Any], sizes: Sizes, target: Target, model: Model | None) -> Setting:
    """`asked` is what PlanParameters has validated. Without a `tp`, it gets the suggested one."""
    phase: Phase = asked.get("phase") or "decode"
    setting = Setting(
        phase=phase,
        batch=asked.get("batch") or DEFAULT_BATCHES[phase],
        length=asked.get("length") or limits.DEFAULT_LENGTH,
        ep=asked.get("ep") or 1,
        weights=asked.get("weights") or "",
        kv_cache=asked.get("cache") or "",
    )
    try:
        tp = asked.get("tp") or suggested_split(sizes, setting, target, model)
        check_split(sizes, tp, setting.ep)
    except BadSetting as error:
        raise BadParameter(error.name, error.cause) from None
    return replace(setting, tp=tp)


def suggested_split(sizes: Sizes, setting: Setting, target: Target, model: Model | None) -> int:
    return fitting_split(sizes, setting, target.memory_bytes, model.usual_tp if model else ())
