"""One untrusted process, watched while the supervisor waits for it."""

import json
import os
import secrets
import selectors
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kernelindex_runner.errors import Stopped
from kernelindex_runner.harness.build_logs import machines_fault, without_build_commands
from kernelindex_runner.harness.limits import Budget, enforce_limits, process_tree
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.harness.sandbox import PYTHON, child_environment
from kernelindex_runner.wire import Json

START_SECONDS = 300
WATCH_SECONDS = 0.05
SEND_SECONDS = 0.001
MAX_REPLY_BYTES = 1 << 20
LOG_BYTES = 1 << 16


def forged(what: str) -> JobEnded:
    return JobEnded("suspected_reward_hack", f"It sent the supervisor {what}.", "harness_intact")


class Child:
    def __init__(self, sandbox: list[str], scratch: Path, budget: Budget) -> None:
        self.budget, self.sandboxed = budget, bool(sandbox)
        self.started = False
        # The status that an error or a crash earns. It depends on whose code has been loaded.
        self.blame = "runner_fault"
        self.received, self.log = bytearray(), b""
        self.asked_at = self.watched_at = time.monotonic()
        self.channel, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [*sandbox, PYTHON, "-m", "kernelindex_runner.children.subject", str(theirs.fileno())],
                env=child_environment(None if sandbox else scratch),
                cwd=scratch,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.channel.setblocking(False)
        self.selector = selectors.DefaultSelector()
        self.selector.register(self.channel, selectors.EVENT_READ)
        assert self.process.stdout
        self.selector.register(self.process.stdout, selectors.EVENT_READ)

    def close(self) -> None:
        # In a sandbox the death of its first process takes the rest along. Without one, each must be found.
        if self.process.returncode is None:
            for pid in process_tree(self.process.pid):
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.selector.close()
        self.channel.close()
        with self.process:
            self.process.wait()

    def ask(self, command: str, **arguments: object) -> tuple[Json, int]:
        """The reply, and how many nanoseconds it took by this process's clock."""
        token = secrets.token_hex(8)
        unsent = memoryview(json.dumps({"token": token, "command": command, "arguments": arguments}).encode() + b"\n")
        self.asked_at, self.log = time.monotonic(), b""
        self._enforce_limits()
        began = time.perf_counter_ns()
        while (end := self.received.find(b"\n")) < 0:
            if len(self.received) > MAX_REPLY_BYTES:
                raise forged("an oversized reply")
            if unsent:
                with suppress(BlockingIOError, ConnectionError):
                    unsent = unsent[self.channel.send(unsent) :]
            # Recorded tensors make a message of many megabytes, which goes out a socket's buffer at a time.
            self._receive(SEND_SECONDS if unsent else WATCH_SECONDS)
        elapsed = time.perf_counter_ns() - began
        line, self.received = self.received[:end], self.received[end + 1 :]
        if self.started:
            self.budget.seconds_used += elapsed / 1e9
        self.started = True
        return self._parse(line, token), elapsed

    def read(self, count: int) -> Iterator[bytearray]:
        """The raw bytes that follow a reply."""
        self.asked_at = time.monotonic()
        while count:
            if not self.received:
                self._receive()
            chunk, self.received = self.received[:count], self.received[count:]
            count -= len(chunk)
            yield chunk
        self.budget.seconds_used += time.monotonic() - self.asked_at

    def _parse(self, line: bytearray, token: str) -> Json:
        try:
            reply = json.loads(line)
        except (ValueError, RecursionError):
            reply = None
        if not isinstance(reply, dict) or reply.get("token") != token:
            raise forged("a reply that it had not asked for")
        if "error" in reply:
            raise self._ending_after_error(str(reply["error"]), bool(reply.get("exhausted")))
        return reply

    def _ending_after_error(self, message: str, is_exhausted: bool) -> JobEnded:
        # With verbose=True, PyTorch prints the compiler's messages and leaves them out of its error.
        cause = without_build_commands(f"{message}\n{self.log.decode(errors='replace')}")
        if fault := machines_fault(cause, in_problem=self.blame == "invalid_reference"):
            return JobEnded("runner_fault", f"{fault} {cause}")
        return JobEnded("resource_exceeded" if is_exhausted else self.blame, cause)

    def _receive(self, seconds: float = WATCH_SECONDS) -> None:
        self._enforce_limits()
        for key, _ in self.selector.select(seconds):
            try:
                data = os.read(key.fd, 1 << 20)
            except ConnectionError:
                data = b""
            if key.fileobj is self.channel:
                if not data:
                    raise self._ending_after_exit()
                self.received += data
            elif data:
                self.log = (self.log + data)[-LOG_BYTES:]
            else:
                self.selector.unregister(key.fileobj)

    def _enforce_limits(self) -> None:
        now = time.monotonic()
        if now - self.watched_at < WATCH_SECONDS:
            return
        self.watched_at = now
        if self.budget.should_stop():
            raise Stopped
        enforce_limits(self.process.pid, self.budget.memory_bytes, self.sandboxed)
        waited, limit = now - self.asked_at, self.budget.seconds
        if not self.started:
            if waited > START_SECONDS:
                raise JobEnded("runner_fault", f"PyTorch did not start within {START_SECONDS} s.")
        elif self.budget.seconds_used + waited > limit:
            # Only one long step is the code's fault. Many short ones mean that the job is too large for this runner.
            if waited > limit / 2 and self.blame != "invalid_reference":
                raise JobEnded("timeout", f"One step was still running at the time limit of {limit:g} s.", "limits")
            raise JobEnded("resource_exceeded", f"The job does not fit in the time limit of {limit:g} s.")

    def _ending_after_exit(self) -> JobEnded:
        try:
            code = self.process.wait(5)
        except subprocess.TimeoutExpired:
            return JobEnded(self.blame, "It closed its channel to the supervisor.")
        # Bubblewrap reports a signal as a shell does.
        number = -code if code < 0 else code - 128
        if number == signal.SIGKILL:
            return JobEnded("resource_exceeded", "The system killed the process, most likely for want of memory.")
        how = f"died ({signal.strsignal(number)})" if 0 < number < signal.NSIG else f"exited with status {code}"
        # An extension that checks CUDA's status often prints the error and exits.
        return self._ending_after_error(f"The process {how}.", b"out of memory" in self.log)
