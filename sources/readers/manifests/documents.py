"""Finds the JSON and YAML documents in a file or folder of manifests."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from runs.manifests.intake import IntakeError, parse_json
from sources.kit.files import open_text
from sources.kit.reader import ReadError
from sources.readers.manifests.yaml_text import yaml_documents

# One line of JSON Lines, or a whole file of plain JSON.
MAX_DOCUMENT_CHARACTERS = 64 * 2**20
YAML_SUFFIXES = {".yaml", ".yml"}
_SUFFIXES = {".json", ".jsonl", ".ndjson", *YAML_SUFFIXES}


def manifest_files(path: Path, *, by_suffix: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("[!.]*") if file.is_file())
    if by_suffix:
        found = [file for file in found if _SUFFIXES & set(file.suffixes)]
    if not found:
        raise ReadError(f"{path}: this folder holds no .json, .jsonl or .yaml file")
    return found


def documents_in(path: Path) -> Iterator[tuple[str, Any]]:
    """Each document with its place. A file is JSON Lines, one JSON object or array, or YAML."""
    with open_text(path) as file:
        for place, value in _values(file, path):
            if isinstance(value, list):
                yield from ((f"{place}, item {number}", item) for number, item in enumerate(value, 1))
            elif isinstance(value, dict) and value and "kind" not in value and all(map(_has_kind, value.values())):
                # What a run page shows as its manifest: {"run": …, "protocol": …, "environment": …}.
                yield from ((f"{place}, {key[:60]}", item) for key, item in value.items())
            else:
                yield place, value


def is_yaml(path: Path, start: str) -> bool:
    return bool(YAML_SUFFIXES & set(path.suffixes)) or not start.lstrip().startswith(("{", "["))


def _has_kind(value: Any) -> bool:
    return isinstance(value, dict) and "kind" in value


def _values(file: IO[str], path: Path) -> Iterator[tuple[str, Any]]:
    number, is_first = 0, True
    while line := file.readline(MAX_DOCUMENT_CHARACTERS + 1):
        number += 1
        if not line.strip():
            continue
        if is_first and is_yaml(path, line):
            yield from yaml_documents(path)
            return
        # A first line that leaves a bracket open begins indented JSON.
        if is_first and line.rstrip().endswith(("{", "[", ",")):
            yield from _indented(line + file.read(MAX_DOCUMENT_CHARACTERS), path, number)
        else:
            _check_size(line, path, number)
            yield f"{path}, line {number}", _parse(line.rstrip(), path, number)
        is_first = False
    if is_first:
        raise ReadError(f"{path}: the file is empty")


def _indented(text: str, path: Path, line: int) -> Iterator[tuple[str, Any]]:
    """One indented document, or several in a row as `jq` and `cat` write them."""
    _check_size(text, path, line)
    for document in re.split(r"(?<=\n[]}])[ \t]*(?=\s*[\[{])", text):
        blank_lines = document[: len(document) - len(document.lstrip())].count("\n")
        yield f"{path}, line {line + blank_lines}", _parse(document, path, line)
        line += document.count("\n")


def _check_size(text: str, path: Path, line: int) -> None:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise ReadError(f"{path}, line {line}: one document is larger than 64 MB; put one manifest on each line")


def _parse(text: str, path: Path, line: int) -> Any:
    try:
        return parse_json(text, first_line=line, check_values=False)
    except IntakeError as error:
        place = "" if str(error).startswith("line ") else f"line {line}: "
        raise ReadError(f"{path}, {place}{error}") from None
