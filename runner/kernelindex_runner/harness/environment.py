"""The device and the software, as seen from outside the sandbox."""

import hashlib
import os
import platform
import re
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import nvml
from kernelindex_runner.harness.judge import judge
from kernelindex_runner.harness.limits import require_readable_limits
from kernelindex_runner.wire import Json


def default_device() -> str:
    return str(judge.ask("default_device")["kind"])


def describe_device(kind: str) -> Json:
    device: Json = describe_environment(kind)["device"]
    return device


def describe_environment(kind: str, should_stop: Callable[[], bool] = lambda: False) -> Json:
    if sys.platform != "linux":
        raise RunnerError("The runner needs Linux.")
    require_readable_limits()
    seen = judge.ask("describe", should_stop, kind=kind)
    cpu, gpu = _cpu_name(), seen["gpu"]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {
        "protocol": seen["protocol"],
        "device": {
            "kind": kind,
            **(gpu or {"name": cpu, "uuid": _machine_hash(cpu), "memoryBytes": memory}),
            "powerLimitWatts": nvml.power_limit_watts(gpu["uuid"]) if gpu else None,
            "clocksMhz": None,
        },
        "software": {
            **seen["software"],
            "python": platform.python_version(),
            "os": f"{platform.system()} {platform.release()} {platform.machine()}"[:150],
            "cpu": cpu,
            "driver": nvml.driver_version() if gpu else None,
        },
    }


def _cpu_name() -> str:
    text = Path("/proc/cpuinfo").read_text()
    if model := re.search(r"^model name\s*:[ \t]*(\S.*)", text, re.MULTILINE):
        return " ".join(model[1].split())[:150]
    # Arm processors give numbers for their maker and model, and no name.
    numbers = re.findall(r"^CPU (?:implementer|part)\s*:\s*(\S+)", text, re.MULTILINE)[:2]
    return " ".join([platform.machine(), *numbers])


def _machine_hash(cpu: str) -> str:
    machine_id = ""
    with suppress(OSError):
        machine_id = Path("/etc/machine-id").read_text().strip()
    # Machines cloned from one image share an id, so the host name goes in too.
    identity = "\0".join(["kernelindex-runner", machine_id, socket.gethostname(), cpu])
    return f"CPU-{hashlib.sha256(identity.encode()).hexdigest()[:32]}"
