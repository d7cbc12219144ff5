"""The process in the sandbox. It answers the supervisor's commands until it is killed."""

import errno
import json
import resource
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

from kernelindex_runner.children.startup import die_with_parent, import_torch
from kernelindex_runner.wire import Json

# Threads count too. The supervisor's own limit on processes is far lower; this one applies between its checks.
MAX_TASKS = 4096
EXHAUSTION_MESSAGES = ("can't allocate memory", "out of memory", "bad_alloc", "ALLOC_FAILED", "No space left on device")


def main() -> None:
    channel = socket.socket(fileno=int(sys.argv[1]))
    channel.set_inheritable(False)
    _set_limits()
    import_torch()
    from kernelindex_runner.children.commands import Commands

    commands = Commands()
    for line in channel.makefile("rb"):
        message = json.loads(line)
        try:
            reply = getattr(commands, message["command"])(**message["arguments"])
        except BaseException as error:
            reply = _failure(error)
        channel.sendall(json.dumps({"token": message["token"], **reply}).encode() + b"\n")
        for chunk in commands.bytes_to_send():
            channel.sendall(chunk)


def _set_limits() -> None:
    die_with_parent()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if socket.gethostname() == "sandbox":  # Elsewhere the limit would count all of the user's processes.
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NPROC, (MAX_TASKS, MAX_TASKS))
    # If the machine runs out of memory, the kernel should choose this process and spare the runner.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _failure(error: BaseException) -> Json:
    text = "".join(traceback.format_exception_only(error)).strip()
    frames = traceback.extract_tb(error.__traceback__)
    if own := [frame for frame in frames if Path(frame.filename).parent.name.startswith("source-")]:
        text = f"{Path(own[-1].filename).name}, line {own[-1].lineno}: {text}"
    exhausted = (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        or any(message in text for message in EXHAUSTION_MESSAGES)
    )
    return {
        "error": text if len(text) < 20_000 else f"{text[:10_000]} … {text[-10_000:]}",
        "exhausted": exhausted,
    }


if __name__ == "__main__":
    main()
