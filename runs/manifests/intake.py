"""The one strict JSON parser. What passes it can be stored in either database and given a digest."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from runs.manifests.fields import MAX_SAFE_INTEGER

MAX_DEPTH = 32
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class IntakeError(ValueError):
    """The text is not JSON that we accept. The message gives the place and the cause."""


def detect_encoding(start: bytes) -> str:
    # Zeros in front are not UTF-32 but what a crash left of a first line, and the other lines can still be read.
    return "utf-8" if start.startswith(b"\0\0") else json.detect_encoding(start)


def decode_text(content: bytes) -> str:
    try:
        return content.decode(detect_encoding(content))
    except UnicodeDecodeError as error:
        raise IntakeError(f"byte {error.start} is not UTF-8 or UTF-16 text; save the file as UTF-8") from None


def parse_json(
    text: str,
    *,
    first_line: int = 1,
    check_values: bool = True,
    make_object: Callable[[list[tuple[str, Any]]], dict[str, Any]] | None = None,
) -> Any:
    """Parse JSON, refusing repeated keys, deep nesting, NaN, infinities, NUL and lone surrogates.

    With `check_values=False` the last four pass, for a reader that calls `check_value` on each entry
    so that one bad entry does not cost the others. `make_object` is for a tool that repeats keys.
    """
    make_object = make_object or _without_repeats
    try:
        value = json.loads(text, object_pairs_hook=make_object, parse_int=parse_number, parse_float=parse_number)
    except json.JSONDecodeError as error:
        ends_early = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON ends too early; is the file truncated?" if ends_early else error.msg.lower()
        raise IntakeError(f"line {error.lineno + first_line - 1}, column {error.colno}: {cause}") from None
    except RecursionError:
        raise IntakeError(_TOO_DEEP) from None
    if check_values:
        check_value(value)
    return value


def check_value(value: Any, path: tuple[str, ...] = ()) -> None:
    """`path` is where the value stands in its document."""
    try:
        _check(value, len(path))
    except _Fault as fault:
        keys = [*path, *fault.path]
        place = ".".join(keys[:3] if fault.cause == _TOO_DEEP else keys)
        raise IntakeError(f"{place}: {fault.cause}" if keys else fault.cause) from None


class _Fault(Exception):
    """It gathers its path on the way out, so that sound values cost none."""

    def __init__(self, cause: str) -> None:
        self.cause = cause
        self.path: list[str] = []


def _check(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise _Fault(_TOO_DEEP)
    if isinstance(value, str):
        # Searching a text takes far longer than these two tests.
        if (not value.isascii() or "\0" in value) and (found := _UNSTORABLE.search(value)):
            raise _Fault(f"the character U+{ord(found[0]):04X} is not allowed in text")
    elif isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check(key, depth)
            try:
                _check(item, depth + 1)
            except _Fault as fault:
                fault.path.insert(0, str(key))
                raise
    elif isinstance(value, float) and not math.isfinite(value):
        raise _Fault(f"{value} is not a finite number")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise IntakeError(f"the key {key[:200]!r} appears twice in one object")
        found[key] = value
    return found


def parse_number(digits: str) -> int | float:
    """JSON and RFC 8785 have one kind of number, a double: 100.0 is the integer 100."""
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) <= MAX_SAFE_INTEGER else number
