"""`kernelindex-runner measure`."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, default_device, measure
from kernelindex_runner.harness.request import CASTS, COMPILE_MODES, DEVICES
from kernelindex_runner.source_files import read_source
from kernelindex_runner.summary import summarize
from kernelindex_runner.wire import CANDIDATE_NAMES, PROBLEM_NAMES, Json

_UNIT_BYTES = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def add_command(subparsers: Any) -> None:
    parser = subparsers.add_parser("measure", help="check and time one implementation of a problem")
    parser.set_defaults(run=run)
    option = parser.add_argument
    option("problem", type=Path, metavar="PROBLEM.py", help="defines Model, get_inputs and get_init_inputs")
    implementation = parser.add_mutually_exclusive_group().add_argument
    implementation("--candidate", type=Path, metavar="FILE", help="defines ModelNew")
    implementation("--compile", choices=COMPILE_MODES, metavar="MODE", help=f"one of {', '.join(COMPILE_MODES)}")
    option("--out", type=Path, metavar="FILE", help="default: PROBLEM.IMPLEMENTATION.result.json in this folder")
    option("--cast", choices=CASTS, help="cast floating-point inputs and weights")
    option("--partial-reads", action="store_true", help="the problem need not read all its inputs, as in a gather")
    add_measuring_options(parser)


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    """Those that `reproduce` has too. `measuring_options` reads them."""
    option = parser.add_argument
    option("--device", choices=DEVICES, help="default: cuda if PyTorch sees a GPU, else cpu")
    option("--samples", type=int, default=Request.samples, metavar="N", help="default: %(default)s")
    option("--warmups", type=int, default=Request.warmups, metavar="N", help="default: %(default)s")
    option("--time-limit", type=float, default=Request.time_limit_seconds, metavar="S", help="default: %(default)s")
    option("--memory-limit", type=byte_count, metavar="SIZE", help="such as 8G; default: 80%% of what is available")
    option("--allow-unsandboxed", action="store_true", help="measure even if this host cannot provide the sandbox")


def measuring_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """As fields of a Request."""
    return {
        "device": arguments.device or default_device(),
        "warmups": arguments.warmups,
        "samples": arguments.samples,
        "time_limit_seconds": arguments.time_limit,
        "memory_limit_bytes": arguments.memory_limit,
        "time_reference": True,
        "allow_unsandboxed": arguments.allow_unsandboxed,
    }


def byte_count(text: str) -> int:
    match = re.fullmatch(r"(\d{1,18}(?:\.\d+)?) ?([KMGT]?)(?:I?B)?", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 512M or 8G")
    return int(float(match[1]) * _UNIT_BYTES[match[2]])


def run(arguments: argparse.Namespace) -> int:
    problem = read_source(arguments.problem, PROBLEM_NAMES)
    candidate = read_source(arguments.candidate, CANDIDATE_NAMES) if arguments.candidate else None
    out = _result_path(arguments)
    request = Request(
        problem=problem,
        candidate=candidate,
        compile_mode=arguments.compile,
        cast_to=arguments.cast,
        reads_all_inputs=not arguments.partial_reads,
        **measuring_options(arguments),
    )
    progress = ProgressLine()
    try:
        result = measure(request, progress.show)
    finally:
        progress.clear()
    print(summarize(result))
    write_result(out, result)
    print(f"Wrote {out}")
    return 0 if result["status"] == "passed" else 1


class ProgressLine:
    """One line that is rewritten on a terminal. In a log, each stage and then a line every few seconds."""

    def __init__(self) -> None:
        self.stage = ""
        self.shown_at = 0.0

    def show(self, message: str) -> None:
        stage = message.partition(":")[0]
        on_terminal = sys.stderr.isatty()
        if stage == self.stage and time.monotonic() - self.shown_at < (0.1 if on_terminal else 5):
            return
        self.stage, self.shown_at = stage, time.monotonic()
        print(f"\r\x1b[K{message}" if on_terminal else f"{message}\n", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if sys.stderr.isatty():
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _result_path(arguments: argparse.Namespace) -> Path:
    label = f"compile-{arguments.compile}" if arguments.compile else "eager"
    label = arguments.candidate.stem if arguments.candidate else label
    out: Path = arguments.out or Path(f"{arguments.problem.stem[:100]}.{label[:100]}.result.json")
    check_result_path(out, [arguments.problem, arguments.candidate])
    return out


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
