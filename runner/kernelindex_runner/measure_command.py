"""`kernelindex-runner measure`."""

import argparse
from pathlib import Path
from typing import Any

from kernelindex_runner.harness import Request, measure
from kernelindex_runner.harness.request import CASTS, COMPILE_MODES
from kernelindex_runner.measuring_options import add_measuring_options, measuring_options
from kernelindex_runner.result_files import check_result_path, write_result
from kernelindex_runner.source_files import read_source
from kernelindex_runner.summary import summarize
from kernelindex_runner.terminal import progress_line
from kernelindex_runner.wire import CANDIDATE_NAMES, PROBLEM_NAMES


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
    with progress_line() as progress:
        result = measure(request, progress)
    print(summarize(result))
    write_result(out, result)
    print(f"Wrote {out}")
    return 0 if result["status"] == "passed" else 1


def _result_path(arguments: argparse.Namespace) -> Path:
    label = f"compile-{arguments.compile}" if arguments.compile else "eager"
    label = arguments.candidate.stem if arguments.candidate else label
    out: Path = arguments.out or Path(f"{arguments.problem.stem[:100]}.{label[:100]}.result.json")
    check_result_path(out, [arguments.problem, arguments.candidate])
    return out
