"""A site of the benchmark's own, in real processes."""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from kernelindex.ops.serving.address import free_address

PROJECT = Path(__file__).resolve().parents[1]


@contextmanager
def scratch_database(server_url: str) -> Iterator[str]:
    """The benchmark's runs never go into the database that the address names."""
    name = f"benchmark_{uuid.uuid4().hex}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float


def run_command(*arguments: object, **environment: str) -> Cost:
    began = time.monotonic()
    command = [sys.executable, "-c", _REPORTING_ITS_PEAK, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=PROJECT, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return Cost(time.monotonic() - began, megabytes_in(done.stdout, "VmHWM"))


# The peak that the kernel reports for a child includes what its parent had when it forked.
_REPORTING_ITS_PEAK = "from kernelindex.cli import main; main(); print(open('/proc/self/status').read())"


def megabytes_in(status: str, field: str) -> float:
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


@dataclass(frozen=True)
class Server:
    port: int
    worker: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.worker}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return megabytes_in(Path(f"/proc/{self.worker}/status").read_text(), "VmHWM")


@contextmanager
def serving() -> Iterator[Server]:
    """The web server that `serve` starts, with one process and no background work."""
    address = free_address("127.0.0.1:0")
    command = [sys.executable, "-m", "kernelindex.ops.serving.web", address.ip, str(address.port), "1"]
    with subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE) as process:
        try:
            while address.health_status() != 200:
                if process.poll() is not None:
                    sys.exit("The web server did not start.")
                time.sleep(0.2)
            worker = subprocess.run(["pgrep", "-n", "-P", str(process.pid)], capture_output=True, check=True).stdout
            yield Server(address.port, int(worker))
        finally:
            process.terminate()
