"""What the two formats have in common."""

from pathlib import Path
from typing import Any

from kernelindex.lib.text import printable
from runs.manifests.intake import MAX_DEPTH
from sources.kit.files import read_json
from sources.kit.privacy import scrub
from sources.kit.reader import BadResult, ReadError

# How many problems each level has. They are numbered from 1.
LEVEL_SIZES = {1: 100, 2: 100, 3: 50, 4: 20}
_LONGEST_NAME = 100


def read_document(path: Path) -> Any:
    """A NaN, or a NUL in a compiler's message, costs at most the entry that it is in."""
    document = read_json(path, check_values=False)
    if _is_deeper_than(MAX_DEPTH + 1, document):
        raise ReadError(f"{path}: nested more than {MAX_DEPTH} levels deep")
    return document


def _is_deeper_than(levels: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper_than(levels - 1, part) for part in parts)


def gpu_named(value: Any) -> str:
    """Empty where the entry names none."""
    name = " ".join(value.split()) if isinstance(value, str) else ""
    if not isinstance(value, str | None) or len(name) > _LONGEST_NAME or not name.isprintable():
        raise BadResult("its hardware is not the name of a GPU")
    return _public(name)


def shown(key: str) -> str:
    """A key of the file, fit for a terminal, a database and other people's eyes."""
    return _public(printable(key[:200]))


def _public(text: str) -> str:
    # Scrubbing is slow, and names of GPUs and problems have none of these marks.
    return scrub(text) if any(mark in text.removesuffix(".py") for mark in "/\\@:=.") else text
