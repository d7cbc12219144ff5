"""Running git so that it never prompts, never hangs, and takes no orders from the repository it reads."""

import io
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sources.kit.reader import ReadError

LOCAL_TIMEOUT_SECONDS = 120
PROTOCOLS = ("file", "git", "http", "https", "ssh")

# Set when we are started from a git hook, and they would redirect every command.
_REPOSITORY_VARIABLES = (
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
)
_CONFIG = ("core.fsmonitor=false", "gc.autoDetach=false", "maintenance.autoDetach=false")


class GitFailed(ReadError):
    """The message is git's own, so it may quote a URL."""


class GitTimedOut(GitFailed):
    pass


def start_git(git_dir: Path | None, *arguments: str, network: bool = False) -> "subprocess.Popen[bytes]":
    environment = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    environment |= {
        "LC_ALL": "C",
        # With no protocol allowed, a partial clone cannot start a download or a helper of its choosing.
        "GIT_ALLOW_PROTOCOL": ":".join(PROTOCOLS) if network else "",
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ASKPASS": "",
        "GCM_INTERACTIVE": "never",
        "SSH_ASKPASS_REQUIRE": "never",
    }
    options = [word for setting in _CONFIG for word in ("-c", setting)]
    if git_dir:
        # Named outright, so git never wanders up into a repository that merely contains the folder.
        options.append(f"--git-dir={git_dir}")
    try:
        # Its own session has no terminal for ssh to ask on, and can be ended as a whole.
        return subprocess.Popen(
            ["git", *options, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise ReadError("git is not installed, and it is needed to read a clone or a URL") from None


def stop_git(process: "subprocess.Popen[bytes]") -> None:
    """End git and the transport helpers that it started."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def run_git(
    git_dir: Path | None,
    *arguments: str,
    stdin: bytes = b"",
    network: bool = False,
    timeout: float = LOCAL_TIMEOUT_SECONDS,
) -> bytes:
    with _supervised(start_git(git_dir, *arguments, network=network), timeout) as process:
        output, errors = process.communicate(stdin)
    if process.returncode:
        raise GitFailed(_cause(errors.decode(errors="replace").splitlines()))
    return output


def download(git_dir: Path, *arguments: str, on_line: Callable[[str], None], timeout: float) -> None:
    """Run a git command that uses the network, passing on each line of its progress as it comes."""
    lines: list[str] = []
    with _supervised(start_git(git_dir, *arguments, network=True), timeout) as process:
        assert process.stderr
        # As text, a line also ends at the carriage return with which git redraws it.
        for line in io.TextIOWrapper(process.stderr, encoding="utf-8", errors="replace"):
            lines.append(line.rstrip("\n"))
            on_line(line)
        process.wait()
    if process.returncode:
        raise GitFailed(_cause(lines))


@contextmanager
def _supervised(process: "subprocess.Popen[bytes]", timeout: float) -> Iterator["subprocess.Popen[bytes]"]:
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        stop_git(process)

    timer = threading.Timer(timeout, expire)
    timer.start()
    with process:
        try:
            yield process
        finally:
            timer.cancel()
            stop_git(process)
    if expired.is_set():
        raise GitTimedOut(f"no answer within {timeout:g} seconds")


def _cause(lines: list[str]) -> str:
    complaints = [line for line in lines if line.startswith(("fatal:", "error:", "ssh:"))]
    last_line = next((line for line in reversed(lines) if line), "git failed and gave no reason")
    cause = complaints[0] if complaints else last_line
    return cause.removeprefix("fatal:").removeprefix("error:").strip()
