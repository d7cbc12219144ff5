"""The Python names that the docs mention, and how each can be called."""

import inspect
import pkgutil
from functools import cached_property
from importlib import import_module

from pydantic import BaseModel

# The docs name these modules, or tell a reader to use them: their functions and classes are all public.
MODULES = [
    "accounts.personal_data",
    "runs.hooks",
    "runs.lifecycle",
    "runs.manifests.base",
    "runs.manifests.entry",
    "runs.manifests.environment",
    "runs.manifests.fields",
    "runs.manifests.identity",
    "runs.manifests.implementation",
    "runs.manifests.intake",
    "runs.manifests.operation",
    "runs.manifests.parse",
    "runs.manifests.protocol",
    "runs.manifests.provenance",
    "runs.manifests.run",
    "runs.manifests.workload",
    "runs.page_cache",
    "runs.prepared",
    "runs.publish",
    "runs.sections",
    "sources.readers.base",
    "sources.readers.files",
    "sources.readers.git",
    "sources.readers.recognition",
    "sources.readers.spreadsheet",
]
SINGLE_NAMES = [
    "accounts.personal_data:HOLDINGS",
    "accounts.sign_in:LimitedBackend",
    "kernelindex.cli:main",
    "kernelindex_runner.cli:main",
    "runs.derive.standings:rank_groups",
    "runs.hooks:AFTER_PUBLISHING",
    "runs.hooks:CATALOG_CHECKS",
    "runs.hooks:NOTE_COUNTERS",
    "runs.models:Run.objects.listed",
    "runs.policy.gpus:hardware_named",
    "runs.search.words",
    "runs.sections:SECTIONS",
    "runs.transactions:writing",
    "sources.readers.flashinfer.solutions",
    "sources.readers.kernelbench:READER.read",
    "sources.readers.liger:READER.read",
    "sources.registry:READERS",
]

_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def record():
    names = [*SINGLE_NAMES, *(name for module in MODULES for name in _names_in(module))]
    return {name: parameters_of(pkgutil.resolve_name(name)) for name in sorted(names)}


def _names_in(module_name):
    module = import_module(module_name)
    for name, value in vars(module).items():
        is_own = getattr(value, "__module__", None) == module_name or name in getattr(module, "__all__", ())
        if name.startswith("_") or not is_own or not callable(value):
            continue
        yield f"{module_name}:{name}"
        if inspect.isclass(value):
            yield from (f"{module_name}:{name}.{member}" for member in _members_of(value))


def _members_of(cls):
    kinds = (property, cached_property, classmethod, staticmethod)
    for name, member in vars(cls).items():
        is_field = name in inspect.get_annotations(cls)
        if name.startswith("_") or is_field or hasattr(BaseModel, name):
            continue
        if inspect.isfunction(member) or isinstance(member, kinds):
            yield name


def parameters_of(value):
    """As in a signature, such as "path, limit=, *, strict=". None for what has no signature."""
    if inspect.isclass(value) and issubclass(value, BaseModel):
        fields = [name if field.is_required() else f"{name}=" for name, field in value.model_fields.items()]
        return ", ".join(["*", *fields])
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        return None
    positional, keyword_only = [], []
    for parameter in parameters:
        if parameter.kind not in _VARIADIC:
            text = parameter.name if parameter.default is parameter.empty else f"{parameter.name}="
            (positional if parameter.kind in _POSITIONAL else keyword_only).append(text)
    return ", ".join([*positional, "*", *keyword_only])


def accepts_the_same_calls(released, current):
    """Parameters may be added, if they are optional and move no other."""
    if released is None:
        return True
    if current is None:
        return False
    old, new = released.split(", "), current.split(", ")
    old_names, new_names = ([text.removesuffix("=") for text in texts] for texts in (old, new))
    positional = old_names[: old.index("*")]
    required = {text for text in new if not text.endswith("=")}
    return new_names[: len(positional)] == positional and set(old_names) <= set(new_names) and required <= set(old)
