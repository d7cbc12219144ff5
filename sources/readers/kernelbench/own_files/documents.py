"""What the two formats have in common."""

from pathlib import Path
from typing import Any

from runs.manifests.intake import MAX_DEPTH
from sources.kit.privacy import scrub
from sources.readers.base import ReadError
from sources.readers.files import read_json
from sources.readers.kernelbench.upstream import Unusable

# How many problems each level has. They are numbered from 1.
LEVEL_SIZES = {1: 100, 2: 100, 3: 50, 4: 20}
_LONGEST_NAME = 100


def read_document(path: Path) -> Any:
    """A NaN, or a NUL in a compiler's message, costs at most the entry that it is in."""
    document = read_json(path, check_values=False)
    layer = [document]
    for _ in range(MAX_DEPTH + 1):
        contents = (value.values() if isinstance(value, dict) else value for value in layer if _has_parts(value))
        layer = [part for parts in contents for part in parts if _has_parts(part)]
    if layer:
        raise ReadError(f"{path}: nested more than {MAX_DEPTH} levels deep")
    return document


def gpu_named(value: Any) -> str:
    """Empty where the entry names none."""
    name = " ".join(value.split()) if isinstance(value, str) else "" if value is None else None
    if name is None or len(name) > _LONGEST_NAME or not name.isprintable():
        raise Unusable("its hardware is not the name of a GPU")
    return _public(name)


def shown(key: str) -> str:
    """A key of the file, fit for a terminal, a database and other people's eyes."""
    return _public("".join(char if char.isprintable() else ascii(char)[1:-1] for char in key[:200]))


def _public(text: str) -> str:
    # Scrubbing is slow, and names of GPUs and problems have none of these marks.
    return scrub(text) if any(mark in text.removesuffix(".py") for mark in "/\\@:=.") else text


def _has_parts(value: Any) -> bool:
    return isinstance(value, dict | list)
