"""Splits a file into its JSON records, so that one bad line does not cost the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from runs.manifests.intake import IntakeError, decode_text, parse_json
from runs.manifests.parse import describe_errors
from sources.readers.flashinfer.layout import DataFile, Unusable

M = TypeVar("M", bound=BaseModel)

_LINE_END = re.compile(r"\r\n?|\n")
_LFS_POINTER = "version https://git-lfs"


@dataclass(frozen=True)
class Record:
    # The file and, where it holds several records, the line or item.
    place: str
    value: Any = None
    fault: str = ""

    def read_as(self, shape: type[M]) -> M:
        if self.fault:
            raise Unusable(self.fault)
        if not isinstance(self.value, dict):
            raise Unusable("it is no JSON object")
        try:
            return shape.model_validate(self.value)
        except ValidationError as error:
            raise Unusable(describe_errors(error)) from None


def records_in(file: DataFile) -> Iterable[Record]:
    """A file is one JSON object, a list of them, or one on each line, whatever its name ends in."""
    try:
        text = decode_text(file.read())
    except (Unusable, IntakeError) as error:
        return [Record(file.name, fault=str(error))]
    if text.startswith(_LFS_POINTER):
        return [Record(file.name, fault="it is a Git LFS pointer; fetch the file with git lfs pull")]
    lines = _LINE_END.split(text)
    whole = _parse(file.name, "\n".join(lines))
    if isinstance(whole.value, list):
        return (Record(f"{file.name}, item {number}", item) for number, item in enumerate(whole.value, 1))
    is_empty_jsonl = file.name.lower().endswith(".jsonl") and not text.strip()
    if is_empty_jsonl or any(map(_looks_like_a_record, lines)):
        return _line_records(file.name, lines)
    return [whole]


def _looks_like_a_record(line: str) -> bool:
    # In an indented document, no line both starts at the margin and closes its own brace.
    return line.startswith("{") and line.rstrip().endswith("}")


def _line_records(name: str, lines: list[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end keep a byte order mark at each joint.
        if text := line.lstrip("\ufeff").rstrip():
            yield _parse(f"{name}, line {number}", text, number)


def _parse(place: str, text: str, first_line: int = 1) -> Record:
    try:
        # Error bounds may be NaN and logs may hold any character, so values are checked field by field.
        return Record(place, parse_json(text, first_line=first_line, check_values=False))
    except IntakeError as error:
        return Record(place, fault=f"it is no valid JSON: {error}")
