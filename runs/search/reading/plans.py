"""What a query about a language model asks for: which model, run how, and which of its steps."""

from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import urlencode

from kernelindex.lib.web.links import path_to
from runs.search.filters import GPU_KINDS, Filter, Query
from runs.search.index.facets import hardware_terms
from runs.search.reading.phrases import axis_meant
from runs.search.reading.primitive_names import Naming
from runs.search.words import words_of
from runs.vocabulary.gpus import GPUS, Gpu
from runs.vocabulary.models import Model
from runs.vocabulary.models.footprint import fitting_split
from runs.vocabulary.models.setting import (
    DEFAULT_BATCHES,
    DEFAULT_LENGTH,
    LARGEST_BATCH,
    LARGEST_LENGTH,
    WEIGHTS,
    Phase,
    Setting,
)
from runs.vocabulary.models.splitting import possible_splits
from runs.vocabulary.models.steps import Step, steps_of
from runs.vocabulary.primitives import PASSES

# Where a query allows several.
_USUAL_GPUS = ("NVIDIA H100 80GB HBM3", "NVIDIA B200", "NVIDIA A100 SXM4 80GB", "NVIDIA L40S", "AMD Instinct MI300X")
_GPUS = [
    (gpu, hardware_terms(gpu.hardware))
    for gpu in sorted(GPUS, key=lambda gpu: (*_USUAL_GPUS, gpu.hardware.name).index(gpu.hardware.name))
]
_PHASE_WORDS: dict[str, Phase] = {
    **dict.fromkeys(["decode", "generation", "generate"], "decode"),
    **dict.fromkeys(["prefill", "prompt"], "prefill"),
    **dict.fromkeys(["training", "train", "finetune", "finetuning", "tuning", "fine"], "training"),
}
_OF_ANY_PLAN = frozenset({"model", "plan", "inference", "serving", "serve", "llm", "layer", "step", "steps", "dense"})
PLAN_WORDS = frozenset({*_PHASE_WORDS, *_OF_ANY_PLAN, "gate", "up", "down", "output", "router", "shared"})
_PHASE_OF_PRIMITIVES: dict[str, Phase] = {
    **dict.fromkeys(["attention-prefill", "mla-prefill"], "prefill"),
    **dict.fromkeys(["cross-entropy", "fused-linear-cross-entropy"], "training"),
}
# Words for steps that their names lack.
_STEP_WORDS = {"mlp": {"gate", "down", "activation", "experts"}, "norm": {"norm", "norms"}, "lm": {"head"}}


@dataclass(frozen=True)
class AskedPlan:
    model: Model
    # The others that its name could mean.
    other_models: list[Model]
    gpu: Gpu
    setting: Setting
    # What the query says of them. The rest of the setting is the usual one.
    honoured: list[Filter]
    # The steps that the query singles out, or none.
    steps: list[Step]

    @cached_property
    def all_steps(self) -> list[Step]:
        return steps_of(self.model.sizes, self.setting)

    def get_absolute_url(self) -> str:
        setting = self.setting
        choices = {"gpu": self.gpu.hardware.name, "phase": setting.phase, "batch": setting.batch}
        choices |= {"length": setting.length, "tp": setting.tp}
        unusual = {"ep": setting.ep > 1 and setting.ep, "weights": setting.weights, "cache": setting.kv_cache}
        choices |= {name: value for name, value in unusual.items() if value}
        return f"{path_to('model', self.model.slug)}?{urlencode(choices)}"


def passes_implied(query: Query) -> list[Filter]:
    """Whoever trains needs the backward pass too."""
    is_for_training = any(_PHASE_WORDS.get(word) == "training" for word in query.values_of("word"))
    return [Filter.of("pass", "full", PASSES["full"])] if is_for_training and not query.of_kind("pass") else []


def plan_asked(query: Query, models: list[Model], naming: Naming | None) -> AskedPlan:
    """For the first of these models that has the step that the query names, if any has."""
    plans = (_plan(query, model, [other for other in models if other is not model], naming) for model in models)
    first = next(plans)
    return first if first.steps or naming is None else next((plan for plan in plans if plan.steps), first)


def _plan(query: Query, model: Model, other_models: list[Model], naming: Naming | None) -> AskedPlan:
    on_gpu = query.of_kind(*GPU_KINDS)
    gpu = next((gpu for gpu, terms in _GPUS if all(each.term in terms for each in on_gpu)), None)
    words = [each for each in query.of_kind("word") if each.value in _PHASE_WORDS or each.value in _OF_ANY_PLAN]
    setting, of_setting = _setting(query, model, naming, gpu or _GPUS[0][0])
    plan = AskedPlan(model, other_models, gpu or _GPUS[0][0], setting, [], [])
    steps, of_steps = _steps_named(plan.all_steps, query, naming)
    honoured = [*query.of_kind("model"), *(on_gpu if gpu else []), *words, *of_setting, *of_steps]
    return replace(plan, honoured=honoured, steps=steps)


def _setting(query: Query, model: Model, naming: Naming | None, gpu: Gpu) -> tuple[Setting, list[Filter]]:
    phases = [_PHASE_WORDS[word] for word in query.values_of("word") if word in _PHASE_WORDS]
    phases += ["training" for name in query.values_of("pass") if name != "forward"]
    if naming and len(naming.primitives) == 1 and naming.primitives[0] in _PHASE_OF_PRIMITIVES:
        phases.append(_PHASE_OF_PRIMITIVES[naming.primitives[0]])
    phase = phases[0] if phases else "decode"
    setting, honoured = Setting(phase=phase, batch=DEFAULT_BATCHES[phase], length=DEFAULT_LENGTH), query.of_kind("pass")
    splits, tp, given = possible_splits(model.sizes), 0, set()
    is_of_the_cache = not {"kv", "kvcache"}.isdisjoint(query.values_of("word"))
    for each in query.of_kind("axis", "size", "dtype"):
        typed, _, size = each.value.rpartition("=")
        name = "dtype" if each.kind == "dtype" else axis_meant(typed)
        name = "length" if name in ("", "seq", "context", "tokens") else name
        if name in given:
            continue
        if each.term == "dtype:fp8" and is_of_the_cache:
            name, setting = "kv_cache", replace(setting, kv_cache="fp8")
        elif each.kind == "dtype" and (weights := next((key for key in WEIGHTS if key == each.value), None)):
            setting = replace(setting, weights=weights)
        elif each.kind == "dtype":
            continue
        elif name == "batch" and 0 < int(size) <= LARGEST_BATCH:
            setting = replace(setting, batch=int(size))
        elif name == "length" and 0 < int(size) <= LARGEST_LENGTH:
            setting = replace(setting, length=int(size))
        elif name == "tp" and int(size) in splits:
            tp = int(size)
        elif name == "ep" and _can_split_experts(model, int(size), query.axes.get("tp", int(size))):
            setting = replace(setting, ep=int(size))
        else:
            continue
        given.add(name)
        honoured.append(each)
    if not tp and query.gpu_count > 1 and query.gpu_count in splits and query.gpu_count % setting.ep == 0:
        tp = query.gpu_count
    return replace(setting, tp=tp or fitting_split(model.sizes, setting, gpu.memory_bytes, model.usual_tp)), honoured


def _can_split_experts(model: Model, ep: int, tp: int) -> bool:
    is_possible = ep > 0 and tp in possible_splits(model.sizes) and tp % ep == 0
    return is_possible and bool(model.sizes.expert_layers) and model.sizes.experts % ep == 0


def at_a_usual_split(plan: AskedPlan, query: Query) -> AskedPlan:
    """The whole model may fit only on 32 GPUs. For one step, the nearest split that people use and measure is taken."""
    if "tp" in query.axes or query.gpu_count > 1:
        return plan
    usual = [tp for tp in plan.model.usual_tp if tp % plan.setting.ep == 0]
    tp = min(usual, key=lambda tp: abs(tp - plan.setting.tp), default=plan.setting.tp)
    split, names = replace(plan, setting=replace(plan.setting, tp=tp)), [step.name for step in plan.steps]
    return replace(split, steps=[step for step in split.all_steps if step.name in names])


def _steps_named(steps: list[Step], query: Query, naming: Naming | None) -> tuple[list[Step], list[Filter]]:
    """With the words that name them. A model's attention may be latent, and its "down" is a GEMM."""
    said = [each for each in query.of_kind("word") if each.value not in _PHASE_WORDS and each.value not in _OF_ANY_PLAN]
    if not said:
        return [], []
    honoured = []
    if naming:
        meant = {*naming.primitives, *(slug.replace("attention", "mla") for slug in naming.primitives)}
        steps = [step for step in steps if step.case.primitive in meant]
        honoured = [each for each in said if each not in naming.other_words] if steps else []
    for each in said:
        names = _STEP_WORDS.get(each.value, {each.value})
        if named := [step for step in steps if not names.isdisjoint(words_of(step.name))]:
            # Every GEMM is a projection, whatever its name.
            steps = steps if each.value == "projection" else named
            honoured.append(each)
    return (steps if honoured else []), honoured
