"""The four kinds of upstream document, as far as we read them. Fields that we do not know are ignored."""

import re
import unicodedata
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    model_validator,
)

from runs.manifests.fields import Count, Flag, Number, Text100
from sources.kit.dates import parse_iso

_DATE_AND_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
# Frozen: it chooses a protocol.
_TIMER_KEY = re.compile(
    r"(?:bench[_ -]?)?tim(?:er|ing)(?:[_ -]?(?:method(?:ology)?|backend|mode|type|name|source))?", re.I
)


def _check_name(text: str) -> str:
    name = " ".join(unicodedata.normalize("NFKC", text).split())
    if not name or not name.isprintable():
        raise ValueError("should be a name in plain text")
    return name


def _read_moment(value: object) -> datetime:
    with suppress(ValueError, OverflowError):
        if isinstance(value, str) and _DATE_AND_TIME.match(value.strip()):
            return parse_iso(value.strip())
    raise ValueError(f"{str(value)[:40]!r} is no ISO date and time, such as 2026-03-12T16:36:30")


def _read_figure(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _texts_or_nothing(value: object) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _text_or_nothing(value: object) -> str:
    """For a field that only reruns need, and that is no reason to skip a trace."""
    return value if isinstance(value, str) else ""


def _identifier_or_nothing(value: object) -> str:
    text = _text_or_nothing(value)
    return text if text.isidentifier() and len(text) <= 200 else ""


Name = Annotated[str, Field(max_length=200), AfterValidator(_check_name)]
# Upstream writes "NaN" and "Infinity" as text.
Figure = Annotated[float, BeforeValidator(_read_figure)]
Prose = Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]


class DefinedAxis(BaseModel):
    type: Literal["const", "var", "expr"]
    value: Count | None = None
    expression: Name | None = None

    @model_validator(mode="after")
    def _constant_has_value(self) -> Self:
        if self.type == "const" and self.value is None:
            raise ValueError("a const axis needs a value")
        if self.type == "expr" and self.expression is None:
            raise ValueError("an expr axis needs an expression")
        return self


class DefinedArgument(BaseModel):
    # None or empty for a scalar.
    shape: list[Name | Count] | None
    dtype: Name
    optional: Flag = False
    description: Annotated[str, BeforeValidator(_text_or_nothing)] = ""


class Definition(BaseModel):
    name: Name
    op_type: Name | None = None
    description: Prose = ""
    axes: dict[Name, DefinedAxis]
    inputs: dict[Name, DefinedArgument]
    outputs: dict[Name, DefinedArgument]
    reference: Prose = ""
    custom_inputs_entrypoint: Annotated[str, BeforeValidator(_identifier_or_nothing)] = ""
    tags: Annotated[list[str], BeforeValidator(_texts_or_nothing)] = []


class Input(BaseModel):
    type: Literal["random", "scalar", "safetensors", "custom"]
    value: Flag | Number | None = None
    path: Annotated[str, AfterValidator(lambda path: path.removeprefix("./"))] | None = None
    tensor_key: str | None = None

    @model_validator(mode="after")
    def _scalar_has_value(self) -> Self:
        if self.type == "scalar" and self.value is None:
            raise ValueError("a scalar needs a value")
        return self


class Workload(BaseModel):
    # The traces of August 2025 have none.
    uuid: Name | None = None
    axes: dict[Name, Count]
    inputs: dict[Name, Input]


class WorkloadLine(BaseModel):
    definition: Name
    workload: Workload


class SolutionSpec(BaseModel):
    # SOL-ExecBench lists several.
    language: Name = Field(validation_alias=AliasChoices("language", AliasPath("languages", 0)))
    entry_point: Name


class SolutionFile(BaseModel):
    path: Name
    content: Prose = ""


class Solution(BaseModel):
    name: Name
    definition: Name
    author: Name | None = None
    description: Prose = ""
    spec: SolutionSpec
    sources: list[SolutionFile] = []


class Environment(BaseModel):
    hardware: Name = Field(validation_alias=AliasChoices("hardware", "device"))
    libs: dict[Name, Text100 | None] = {}

    @property
    def versions(self) -> dict[str, str]:
        return {name: version for name, version in sorted(self.libs.items()) if version}

    @property
    def timer(self) -> str:
        """As a port of the harness names it. Empty where the trace does not."""
        named = (" ".join(text.split()) for name, text in self.versions.items() if _TIMER_KEY.fullmatch(name))
        return ", ".join(dict.fromkeys(filter(None, named)))[:100]


class Errors(BaseModel):
    max_absolute_error: Figure | None = None
    max_relative_error: Figure | None = None
    extra: dict[str, Any] | None = None


class Performance(BaseModel):
    latency_ms: Figure
    reference_latency_ms: Figure | None = None
    speedup_factor: Figure | None = None


class Setting(BaseModel):
    environment: Environment

    @model_validator(mode="wrap")
    @classmethod
    def _timer_among_libraries(cls, written: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Wherever a trace names its timer, it tells measurements apart as a library's version does."""
        setting = validate(written)
        parts = [written, written["environment"], written.get("performance")] if isinstance(written, dict) else []
        for part in (part for part in parts if isinstance(part, dict)):
            for key, value in part.items():
                text = value.get("method", value.get("name")) if isinstance(value, dict) else value
                if _TIMER_KEY.fullmatch(key) and isinstance(text, str):
                    setting.environment.libs.setdefault(key, _check_name(text[:100]) if text.strip() else None)
        return setting


class Evaluation(Setting):
    status: Name
    timestamp: Annotated[datetime, BeforeValidator(_read_moment)]
    # Not checked as text, because a compiler's output may hold anything.
    log: Any = None
    correctness: Errors | None = None
    performance: Performance | None = None


class TraceSubject(WorkloadLine):
    """What a trace is about. This much can often be read where its result cannot."""

    solution: Name
    evaluation: Setting


class Trace(TraceSubject):
    evaluation: Evaluation
