"""The options that `measure` and `reproduce` share."""

import argparse
import re
from typing import Any

from kernelindex_runner.harness import Request, default_device
from kernelindex_runner.harness.request import DEVICES

_UNIT_BYTES = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}


def add_measuring_options(parser: argparse.ArgumentParser) -> None:
    """`measuring_options` reads them."""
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
