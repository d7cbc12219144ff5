"""Carrying out one job, while its lease is renewed."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kernelindex_runner.agent.client import Client, Refused, SiteDown
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness.result import publishable


def file_name_for(job: dict[str, Any]) -> str:
    return re.sub(r"[^0-9a-f-]", "_", job["id"])[:64] + ".json"


def give_back(client: Client, job: dict[str, Any], cause: RunnerError) -> None:
    """The run's page may show the cause. If the site does not hear this, the lease lapses."""
    with suppress(SiteDown, Refused):
        client.post(f"jobs/{job['id']}/release", {"nonce": job["nonce"], "cause": publishable(str(cause), 400)})


@contextmanager
def lease_renewed(client: Client, job: dict[str, Any]) -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether the site has withdrawn the job."""
    finished, withdrawn = threading.Event(), threading.Event()

    def renew() -> None:
        while not finished.wait(job["leaseSeconds"] / 4):
            try:
                client.post(f"jobs/{job['id']}/lease", {"nonce": job["nonce"]})
            except SiteDown:
                continue
            except Refused as refusal:
                # After a lapsed lease the job may come back, and the measurement is then still good.
                if refusal.code != "lease_expired":
                    withdrawn.set()
                return

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield withdrawn.is_set
    finally:
        finished.set()
