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

from benchmarks.resident import peak_size, sizes_under
from kernelindex.ops.serving.address import Address, free_address

PROJECT = Path(__file__).resolve().parents[1]
_SECONDS_BETWEEN_SAMPLES = 0.1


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
    """Its memory is sampled, so that the processes which it starts count too."""
    began, peak = time.monotonic(), 0.0
    command = [sys.executable, "manage.py", *map(str, arguments)]
    with subprocess.Popen(command, cwd=PROJECT, env=os.environ | environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, sum(sizes_under(process.pid)))
            time.sleep(_SECONDS_BETWEEN_SAMPLES)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.monotonic() - began, peak)


@dataclass(frozen=True)
class Server:
    port: int
    worker: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.worker}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        return peak_size(self.worker)


def wait_until_serving(process: subprocess.Popen[bytes], address: Address) -> None:
    while address.health_status() != 200:
        if process.poll() is not None:
            sys.exit("The web server did not start.")
        time.sleep(0.2)


@contextmanager
def serving() -> Iterator[Server]:
    """The web server that `serve` starts, with one process and no background work."""
    address = free_address("127.0.0.1:0")
    command = [sys.executable, "-m", "kernelindex.ops.serving.web", address.ip, str(address.port), "1"]
    with subprocess.Popen(command, cwd=PROJECT, stdin=subprocess.PIPE) as process:
        try:
            wait_until_serving(process, address)
            worker = subprocess.run(["pgrep", "-n", "-P", str(process.pid)], capture_output=True, check=True).stdout
            yield Server(address.port, int(worker))
        finally:
            process.terminate()
