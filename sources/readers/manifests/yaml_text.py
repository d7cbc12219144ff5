"""YAML as another spelling of JSON: PyYAML's composer within our limits, so that no tag constructs anything."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import yaml
from yaml.composer import Composer

from runs.manifests.intake import MAX_DEPTH, parse_number
from sources.kit.files import MAX_VALUES, SizeBudget
from sources.kit.reader import ReadError

# What all the aliases of one file may stand for. Each value counts as its text and one more.
MAX_ALIASED_CHARACTERS = 1_000_000
# YAML is read ten times as slowly as JSON.
MAX_UPLOADED_VALUES = 500_000
# One of these stands before each value.
_VALUE_MARKS = (*",[{", *(mark + space for mark in ":-?" for space in " \t\n\x85\u2028\u2029"))
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str", "tag:yaml.org,2002:timestamp")
_TAGS = (None, *_TEXT_TAGS, *(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "bool", "null", "map", "seq")))
# As in YAML 1.2: dates, `no` and `12:30` are text. So is 010, which versions of YAML read differently.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_NOT_FINITE = {".inf": math.inf, "+.inf": math.inf, "-.inf": -math.inf, ".nan": math.nan}
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, **_NOT_FINITE}


def count_values(text: str) -> int:
    """Without parsing, so marks inside text count too."""
    return sum(map(text.count, _VALUE_MARKS))


def yaml_documents(path: Path) -> Iterator[tuple[str, Any]]:
    # Files that were joined end to end keep a byte order mark at each joint.
    text = SizeBudget().read(path).replace("\n\ufeff", "\n")
    if count_values(text) > MAX_VALUES:
        raise ReadError(f"{path}: the file has more than {MAX_VALUES:,} values, which is the limit")
    documents: Iterator[Any] = yaml.compose_all(text, _JsonComposer)
    try:
        for line, value in documents:
            if value is not None:
                yield f"{path}, line {line}", value
    except ReadError as error:
        raise ReadError(f"{path}, {error}") from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise ReadError(f"{place}: this is not JSON, and no valid YAML either: {cause}") from None


class _JsonComposer(Composer, yaml.CBaseLoader):
    """Gives each document's line and plain value. PyYAML's nodes would take eight times the memory."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)
        self._characters = self._aliased = 0
        # For each open list or mapping, the keys so far.
        self._open: list[set[str]] = []
        # Each with its size. PyYAML's own anchors allow a cycle, and refuse a name that is used again.
        self._anchored: dict[str, tuple[Any, int]] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        value = self._alias() if isinstance(event, yaml.AliasEvent) else self._value(event, is_key)
        if is_key:
            if not isinstance(value, str):
                _refuse(event, "a key should be text")
            if value in self._open[-1]:
                _refuse(event, f"the key {value[:200]!r} appears twice in one object")
            self._open[-1].add(value)
            return value
        if parent is None:
            self._anchored.clear()
            return event.start_mark.line + 1, value
        return value

    def _value(self, event: Any, is_key: bool) -> Any:
        if len(self._open) > MAX_DEPTH:
            _refuse(event, f"nested more than {MAX_DEPTH} levels deep")
        if event.tag not in _TAGS:
            _refuse(event, f"the tag {event.tag[:60]!r} is not allowed; a manifest holds only what JSON can")
        before = self._characters
        self._characters += 1
        self.anchors.clear()
        self._open.append(set())
        value = super().compose_node(None, 0).value
        self._open.pop()
        if isinstance(event, yaml.MappingStartEvent):
            value = _with_merges(dict(value), event)
        elif isinstance(event, yaml.ScalarEvent):
            self._characters += len(value)
            if not (is_key or event.tag in _TEXT_TAGS or (event.style and not event.tag)):
                value = parse_number(value) if _NUMBER.fullmatch(value) else _WORDS.get(value.lower(), value)
        if event.anchor:
            self._anchored[event.anchor] = value, self._characters - before
        return value

    def _alias(self) -> Any:
        event: Any = self.get_event()
        if event.anchor not in self._anchored:
            _refuse(event, f"the alias *{event.anchor[:60]} names nothing that is complete before it in this document")
        value, size = self._anchored[event.anchor]
        self._characters += size
        self._aliased += size
        if self._aliased > MAX_ALIASED_CHARACTERS:
            _refuse(event, f"aliases stand for more than {MAX_ALIASED_CHARACTERS:,} characters, which is the limit")
        return value


def _with_merges(mapping: dict[str, Any], event: Any) -> dict[str, Any]:
    merged = mapping.pop("<<", [])
    for defaults in merged if isinstance(merged, list) else [merged]:
        if not isinstance(defaults, dict):
            _refuse(event, "<< should name a mapping, or a list of them")
        mapping |= {name: value for name, value in defaults.items() if name not in mapping}
    return mapping


def _refuse(event: Any, cause: str) -> NoReturn:
    raise ReadError(f"line {event.start_mark.line + 1}: {cause}")
