"""Splits a file into its JSON values, so that one bad line does not cost the others."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from runs.manifests.intake import IntakeError, decode_text, parse_json
from sources.kit.folders import DataFile
from sources.kit.reader import BadResult, M, checked

_LINE_END = re.compile(r"\r\n?|\n")
_LFS_POINTER = "version https://git-lfs"


@dataclass(frozen=True)
class JsonItem:
    # The file and, where it holds several, the line or position.
    place: str
    value: Any = None
    fault: str = ""

    def read_as(self, shape: type[M]) -> M:
        if self.fault:
            raise BadResult(self.fault)
        if not isinstance(self.value, dict):
            raise BadResult("it is no JSON object")
        return checked(shape, self.value)


def items_in(file: DataFile) -> Iterable[JsonItem]:
    """A file is one JSON object, a list of them, or one on each line, whatever its name ends in."""
    try:
        text = decode_text(file.read())
    except (BadResult, IntakeError) as error:
        return [JsonItem(file.name, fault=str(error))]
    if text.startswith(_LFS_POINTER):
        return [JsonItem(file.name, fault="it is a Git LFS pointer; fetch the file with git lfs pull")]
    lines = _LINE_END.split(text)
    whole = _parse(file.name, "\n".join(lines))
    if isinstance(whole.value, list):
        return (JsonItem(f"{file.name}, item {number}", value) for number, value in enumerate(whole.value, 1))
    is_empty_jsonl = file.name.lower().endswith(".jsonl") and not text.strip()
    if is_empty_jsonl or any(map(_is_whole_object, lines)):
        return _line_items(file.name, lines)
    return [whole]


def _is_whole_object(line: str) -> bool:
    # In an indented document, no line both starts at the margin and closes its own brace.
    return line.startswith("{") and line.rstrip().endswith("}")


def _line_items(name: str, lines: list[str]) -> Iterator[JsonItem]:
    for number, line in enumerate(lines, 1):
        # Files that were joined end to end keep a byte order mark at each joint.
        if text := line.lstrip("\ufeff").rstrip():
            yield _parse(f"{name}, line {number}", text, number)


def _parse(place: str, text: str, first_line: int = 1) -> JsonItem:
    try:
        # Error bounds may be NaN and logs may hold any character, so values are checked field by field.
        return JsonItem(place, parse_json(text, first_line=first_line, check_values=False))
    except IntakeError as error:
        return JsonItem(place, fault=f"it is no valid JSON: {error}")
