"""Reads a problem or a candidate, and says what is wrong with it without running it."""

import ast
import symtable
import warnings
from collections.abc import Sequence
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import SourceFile

MAX_BYTES = 1_000_000


def read_source(path: Path, required_names: Sequence[str]) -> SourceFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RunnerError(f"{path}: cannot be read: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise RunnerError(f"{path}: is larger than the {MAX_BYTES:,} bytes that a result can hold.")
    text = _decode(path, content)
    if missing := _missing_names(path, text.removeprefix("\ufeff"), required_names):
        raise RunnerError(f"{path}: does not define {', '.join(missing)}.")
    return SourceFile(path.name.encode(errors="replace").decode()[-200:], text)


def _decode(path: Path, content: bytes) -> str:
    try:
        text = content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise RunnerError(f"{path}, line {line}: is not UTF-8 (byte 0x{content[error.start]:02x}).") from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise RunnerError(f"{path}, line {line}: holds a NUL byte. Save it as UTF-8 text.")
    return text


def _missing_names(path: Path, text: str, names: Sequence[str]) -> list[str]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
            symbols = symtable.symtable(text, path.name, "exec").get_symbols()
    except SyntaxError as error:
        raise RunnerError(f"{path}, line {error.lineno}, column {error.offset}: {error.msg}.") from error
    except (RecursionError, MemoryError) as error:
        raise RunnerError(f"{path}: is nested too deeply for Python to read.") from error
    if any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree)):
        return []  # Only running it can tell what a star import brings.
    defined = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return [name for name in names if name not in defined]
