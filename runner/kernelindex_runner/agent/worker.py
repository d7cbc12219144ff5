"""The loop of `work`: deliver, ask, measure."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from kernelindex_runner.agent import outbox
from kernelindex_runner.agent.client import Client, Refused, SiteDown
from kernelindex_runner.agent.jobs import give_back, lease_renewed
from kernelindex_runner.agent.state import State
from kernelindex_runner.doctor import require_working_machine
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request, Stopped, measure
from kernelindex_runner.terms import request_from
from kernelindex_runner.wire import KINDS

log = logging.getLogger("kernelindex_runner")
_LONGEST_WAIT_SECONDS = 60


@dataclass
class Worker:
    state: State
    client: Client
    device: dict[str, Any]
    allow_unsandboxed: bool = False
    memory_limit: int | None = None

    def work(self) -> None:
        """Until interrupted, until the site no longer knows this runner, or until this machine cannot measure."""
        wait = 1.0
        while True:
            try:
                time.sleep(self.take_turn())
                wait = 1.0
            except (SiteDown, Refused) as error:
                if isinstance(error, Refused) and error.is_about_this_runner:
                    raise
                log.warning("%s; asking again in %g s", error, wait)
                time.sleep(wait)
                wait = min(2 * wait, _LONGEST_WAIT_SECONDS)

    def take_turn(self) -> float:
        """Returns how many seconds to wait before the next."""
        outbox.deliver(self.state, self.client)
        offer = self.client.post("claim", {"device": self.device, "kinds": KINDS})
        if not offer.get("job"):
            return float(offer.get("pollSeconds", _LONGEST_WAIT_SECONDS))
        self._carry_out(offer["job"], offer["files"])
        return 0

    def _carry_out(self, job: dict[str, Any], texts: dict[str, str]) -> None:
        log.info("Job %s: measuring run %s", job["id"], job["run"])
        try:
            # Recorded tensors can take longer to arrive than a lease lasts.
            with lease_renewed(self.client, job):
                request = request_from(
                    job,
                    texts,
                    self.client.tensor,
                    hidden_paths=(self.state.folder,),
                    allow_unsandboxed=self.allow_unsandboxed,
                    memory_limit_bytes=self.memory_limit,
                )
        except RunnerError as error:
            self._give_back(job, error)
            return
        try:
            result = outbox.earlier_result(self.state, job) or self._measure(job, request)
        except Stopped:
            log.warning("Job %s: the site has withdrawn it", job["id"])
        except RunnerError as error:
            # The sandbox, PyTorch or the device is gone. Carrying on would use up the tries of every waiting job.
            self._give_back(job, error)
            raise
        else:
            outbox.keep(self.state, job, result)
            log.info("Job %s: measured, and signed", job["id"])

    def _give_back(self, job: dict[str, Any], error: RunnerError) -> None:
        log.warning("Job %s: giving it back: %s", job["id"], error)
        give_back(self.client, job, error)

    def _measure(self, job: dict[str, Any], request: Request) -> dict[str, Any]:
        with lease_renewed(self.client, job) as is_withdrawn:
            result = measure(request, progress=log.debug, should_stop=is_withdrawn)
            if result["status"] not in ("passed", "incomplete_evidence"):
                # A device that has stopped working can make a job end in any way, so only a sound machine may report.
                log.info("Job %s: %s; trying the machine", job["id"], result["status"])
                require_working_machine(request.device, self.allow_unsandboxed, self.memory_limit)
            return result
