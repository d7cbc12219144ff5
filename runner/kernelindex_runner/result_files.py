"""Writing a result where the user asked for it."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.wire import Json


def check_result_path(out: Path, measured: Sequence[Path | None]) -> None:
    """Refuses a path that cannot work now, not after minutes of measuring."""
    if not os.access(out.parent, os.W_OK) or not out.parent.is_dir():
        raise RunnerError(f"{out}: its folder does not exist or cannot be written to.")
    if out.exists() and not out.is_file():
        raise RunnerError(f"{out}: is not a regular file. Give --out the name of one.")
    if out.exists() and any(path and out.samefile(path) for path in measured):
        raise RunnerError(f"{out}: is one of the files being measured. Give --out another name.")


def write_result(path: Path, result: Json) -> None:
    partial = path.with_name(f".result-{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8") as file:
            file.write(json.dumps(result, indent=1, allow_nan=False) + "\n")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise RunnerError(f"{path}: cannot be written: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)
