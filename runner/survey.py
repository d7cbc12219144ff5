"""Measures KernelBench's problems on the CPU, cheapest first, until a budget of time is spent.

    python runner/survey.py KERNELBENCH_CHECKOUT [--budget S] [--compile MODE] [--repeat N] [--only NAME ...]

Costs are estimated by running each problem on PyTorch's meta device, which happens in this process, outside the
sandbox. Give it only a checkout that you trust.
"""

import argparse
import runpy
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from kernelindex_runner.harness import Request, measure
from kernelindex_runner.source_files import read_source
from kernelindex_runner.wire import PROBLEM_NAMES

# Rough speeds of one core. They only put the problems in order.
FLOPS, WRITTEN_BYTES_PER_SECOND, DRAWN_BYTES_PER_SECOND = 60e9, 2e9, 0.5e9
MAX_OPERATIONS = 3000


class WrittenBytes(TorchDispatchMode):  # type: ignore[misc,no-untyped-call,unused-ignore]
    total = operations = 0

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise OverflowError("too many operations to estimate")
        result = function(*args, **(kwargs or {}))
        self.total += 0 if function.is_view else tensor_bytes(result)
        return result


def tensor_bytes(value: object) -> int:
    return sum(leaf.nbytes for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor))


def seconds_per_call(path: Path) -> float:
    with torch.device("meta"), torch.no_grad():
        problem = runpy.run_path(str(path))
        model, inputs = problem["Model"](*problem["get_init_inputs"]()), problem["get_inputs"]()
        with FlopCounterMode(display=False) as flops, WrittenBytes() as written:  # type: ignore[no-untyped-call,unused-ignore]
            model(*inputs)
    drawn = tensor_bytes(inputs) + tensor_bytes(list(model.parameters())) / 3
    computing = flops.get_total_flops() / FLOPS + written.total / WRITTEN_BYTES_PER_SECOND
    return float(computing + drawn / DRAWN_BYTES_PER_SECOND)


def run(path: Path, options: argparse.Namespace) -> str:
    request = Request(
        read_source(path, PROBLEM_NAMES),
        compile_mode=options.compile,
        warmups=options.warmups,
        samples=options.samples,
        time_limit_seconds=options.time_limit,
        memory_limit_bytes=options.memory_gib << 30,
    )
    results = [measure(request) for _ in range(options.repeat)]
    medians = [statistics.median(result["samplesNs"]) / 1e6 for result in results if result["samplesNs"]]
    calibrations = [result["calibration"] for result in results if result["calibration"]]
    drifts = " ".join(f"{each['afterNs'] / each['beforeNs'] - 1:+.0%}" for each in calibrations)
    worst = max(results, key=lambda result: result["status"] != "passed")
    line = f"{worst['status']}\t{path.parent.name}/{path.stem}\t{' '.join(f'{each:.4g}' for each in medians)} ms"
    if len(medians) > 1:
        line += f"\trange {(max(medians) - min(medians)) / statistics.median(medians):.1%}"
    print(f"{line}\tdrift {drifts}\t{worst['cause'][:200]}", flush=True)
    return str(worst["status"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--only", nargs="+", metavar="NAME", help="such as level1/12")
    parser.add_argument("--compile", metavar="MODE")
    defaults = {"budget": 600, "repeat": 1, "warmups": 1, "samples": 2, "time-limit": 60, "memory-gib": 8}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    paths = sorted(options.checkout.glob("KernelBench/level[123]/*.py"))
    paths = [
        path for path in paths if not options.only or f"{path.parent.name}/{path.stem.split('_')[0]}" in options.only
    ]
    if not paths:
        parser.error(f"no such problems under {options.checkout}/KernelBench")
    counts: Counter[str] = Counter()
    costs = dict.fromkeys(paths, 0.0)
    for path in [] if options.only else paths:
        try:
            costs[path] = seconds_per_call(path)
        except Exception as error:
            del costs[path]
            counts["not estimated"] += 1
            print(f"not estimated\t{path.parent.name}/{path.stem}\t{str(error)[:100]!r}", flush=True)
    end = time.monotonic() + options.budget
    for path in sorted(costs, key=costs.__getitem__):
        counts[run(path, options) if time.monotonic() < end else "beyond the budget"] += 1
    print(", ".join(f"{count} {status}" for status, count in counts.most_common()))


if __name__ == "__main__":
    main()
