"""Measures KernelBench's problems until a budget of time is spent, and counts the outcomes.

    python runner/survey.py KERNELBENCH_CHECKOUT [--results FILE] [--budget S] [--compile MODE] [--only NAME ...]

On the CPU the cheapest go first. Their costs are estimated in this process, outside the sandbox, so give it only a
checkout that you trust. On a GPU the order is a fixed shuffle, so that a short survey is a fair sample.
"""

import argparse
import json
import multiprocessing
import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from kernelindex_runner.errors import RunnerError, Stopped
from kernelindex_runner.harness import Request, measure
from kernelindex_runner.harness.request import COMPILE_MODES, DEVICES
from kernelindex_runner.source_files import read_source
from kernelindex_runner.summary import drift_of
from kernelindex_runner.wire import PROBLEM_NAMES, Json

NUMBERS = {"budget": 600, "jobs": 1, "repeat": 1, "warmups": 1, "samples": 2, "time-limit": 60, "memory-gib": 8}


def full_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def short_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem.split('_')[0]}"


def survey_one(path: Path, options: argparse.Namespace, end: float) -> Json | None:
    """None if the budget ran out first."""
    if (began := time.monotonic()) >= end:
        return None
    request = Request(
        read_source(path, PROBLEM_NAMES),
        device=options.device,
        compile_mode=options.compile,
        warmups=options.warmups,
        samples=options.samples,
        time_limit_seconds=options.time_limit,
        memory_limit_bytes=options.memory_gib << 30,
        allow_unsandboxed=options.allow_unsandboxed,
        calibrate=options.jobs == 1,
    )
    try:
        results = [measure(request, should_stop=lambda: time.monotonic() >= end) for _ in range(options.repeat)]
    except Stopped:
        return None
    worst = max(results, key=lambda result: result["status"] != "passed")
    calibrations = [result["calibration"] for result in results if result["calibration"]]
    return {
        "problem": full_name(path),
        "device": options.device,
        "compile": options.compile,
        "status": worst["status"],
        "cause": worst["cause"],
        "correctness": worst["correctness"],
        "valuesCheck": next((check["detail"] for check in worst["checks"] if check["name"] == "output_values"), None),
        "mediansMs": [statistics.median(result["samplesNs"]) / 1e6 for result in results if result["samplesNs"]],
        "drifts": [drift_of(each) for each in calibrations],
        "seconds": round(time.monotonic() - began, 1),
    }


def survey(paths: list[Path], options: argparse.Namespace) -> Iterator[Json]:
    if options.only:
        paths.sort(key=lambda path: options.only.index(short_name(path)))
    elif options.device == "cpu":
        from survey_costs import cheapest_first  # Imports PyTorch, which takes seconds.

        paths = cheapest_first(paths)
    else:
        paths.sort(key=lambda path: random.Random(full_name(path)).random())
    end = time.monotonic() + options.budget
    pool = ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"))
    try:
        for future in as_completed([pool.submit(survey_one, path, options, end) for path in paths]):
            if outcome := future.result():
                yield outcome
    finally:
        pool.shutdown(cancel_futures=True)


def earlier_outcomes(options: argparse.Namespace) -> dict[str, Json]:
    """The last one for each problem, on this device and in this mode."""
    outcomes = {}
    options.results.touch()
    for number, line in enumerate(options.results.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            outcome = json.loads(line)
            printed(outcome)
            if (outcome["device"], outcome["compile"]) == (options.device, options.compile):
                outcomes[outcome["problem"]] = outcome
        except (ValueError, KeyError, TypeError, ZeroDivisionError, RecursionError):
            raise RunnerError(f"{options.results}, line {number}: this is no survey's outcome; remove it") from None
    return outcomes


def printed(outcome: Json) -> str:
    medians = outcome["mediansMs"]
    columns = [outcome["status"], outcome["problem"], f"{' '.join(f'{each:.4g}' for each in medians)} ms"]
    if len(medians) > 1:
        columns.append(f"range {(max(medians) - min(medians)) / statistics.median(medians):.1%}")
    columns.append(f"drift {' '.join(f'{each:+.0%}' for each in outcome['drifts'])}")
    return "\t".join([*columns, " ".join(str(outcome["cause"]).split())[:200]])


def run(options: argparse.Namespace) -> None:
    paths = sorted(options.checkout.glob("KernelBench/level[123]/*.py"))
    paths = [path for path in paths if not options.only or short_name(path) in options.only]
    if not paths:
        raise RunnerError(f"no such problems under {options.checkout}/KernelBench")
    outcomes = earlier_outcomes(options) if options.results else {}
    waiting = []
    for path in paths:
        outcome = outcomes.get(full_name(path))
        if not outcome or (options.redo and outcome["status"] != "passed"):
            waiting.append(path)
        elif outcome["status"] != "passed":
            print(printed(outcome))
    for outcome in survey(waiting, options) if options.budget else ():
        outcomes[outcome["problem"]] = outcome
        if options.results:
            with options.results.open("a") as file:
                file.write(f"{json.dumps(outcome)}\n")
        print(printed(outcome), flush=True)
    counts = Counter(outcomes.get(full_name(path), {}).get("status", "beyond the budget") for path in paths)
    print(", ".join(f"{count} {status}" for status, count in counts.most_common()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="such as level1/12; taken in the order given")
    parser.add_argument("--compile", metavar="MODE", choices=COMPILE_MODES)
    parser.add_argument("--device", choices=DEVICES, default="cpu", help="default: %(default)s")
    parser.add_argument("--results", type=Path, metavar="FILE", help="add a JSON line for each; skip those it holds")
    parser.add_argument("--redo", action="store_true", help="measure again those in the results that did not pass")
    parser.add_argument("--allow-unsandboxed", action="store_true", help="measure even where bubblewrap cannot")
    for name, default in NUMBERS.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    if min(options.jobs, options.repeat) < 1:
        parser.error("--jobs and --repeat must be at least 1")
    try:
        run(options)
    except (RunnerError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
