"""Tries the runner on this machine's GPU, and writes a report. Exits 0 only if everything ran and passed."""

import argparse
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from gpu_check import device_tests, machine, problems, timer
from gpu_check.lines import Host, Line
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Stopped, sandbox_problem
from kernelindex_runner.harness.request import DEVICES

MAX_SECONDS = 86_400
PARTS: dict[str, tuple[str, Callable[[Host], Iterator[Line]]]] = {
    "doctor": ("What a job needs", machine.doctor),
    "timer": ("The timer, beside another", timer.honest_kernels),
    "cheats": ("Ways to hide time from a timer", timer.cheats),
    "problems": ("Problems, end to end", problems.measure_all),
    "tests": ("The runner's tests", device_tests.run_all),
}


def main() -> int:
    options = _options()
    began = time.monotonic()
    host = Host(options.device, not sandbox_problem(), options.jobs, began + options.time_limit, options.matching)
    counts: Counter[str] = Counter()
    try:
        description = machine.describe(host)
        report = options.out.open("w", encoding="utf-8")
    except (RunnerError, OSError) as error:
        hint = " To rehearse without a GPU, add --device cpu." if "no CUDA device" in str(error) else ""
        print(f"Error: {error}{hint}", file=sys.stderr)
        return 1

    def say(text: str) -> None:
        for place in (sys.stdout, report):
            print(text, file=place, flush=True)

    with report:
        say(description)
        for name in options.only:
            title, part = PARTS[name]
            say(f"\n{title} (from {time.monotonic() - began:.0f} s)")
            for line in _lines_of(part, host):
                counts[line.outcome] += 1
                say(str(line))
        totals = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
        say(f"\n{totals or 'Nothing ran'}, in {time.monotonic() - began:.0f} s.")
    print(f"Wrote {options.out}")
    return 0 if counts["ok"] and not (counts["FAILED"] or counts["not run"]) else 1


def _lines_of(part: Callable[[Host], Iterator[Line]], host: Host) -> Iterator[Line]:
    """One part that breaks does not cost the others."""
    try:
        if host.is_out_of_time():
            raise Stopped
        yield from part(host)
    except Stopped:
        yield Line("not run", "the rest", "The time limit was reached.")
    except RunnerError as error:
        yield Line("FAILED", "the rest", str(error))


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/gpu-check", description=__doc__)
    option = parser.add_argument
    option("--device", choices=DEVICES, default="cuda", help="cpu rehearses it; default: %(default)s")
    option("--out", type=Path, default=Path("gpu-check-report.txt"), metavar="FILE", help="default: %(default)s")
    option("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help=f"of {', '.join(PARTS)}")
    option("--matching", default="", metavar="TEXT", help="only the tests whose names hold this")
    cores = len(os.sched_getaffinity(0))
    option("--jobs", type=int, default=min(cores, 12), metavar="N", help="tests at a time; default: %(default)s")
    option("--time-limit", type=float, default=450, metavar="S", help="default: %(default)s")
    options = parser.parse_args()
    if not options.time_limit <= MAX_SECONDS:
        parser.error(f"--time-limit must be at most {MAX_SECONDS:,}")
    if options.jobs < 1:
        parser.error("--jobs must be 1 or more")
    return options


if __name__ == "__main__":
    sys.exit(main())
