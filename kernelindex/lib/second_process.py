"""Makes a long series of items on another core, while this process uses them.

The other process starts afresh, because a fork is unsafe beside threads. It is no `multiprocessing` child, which
a Celery worker may not have.
"""

import fcntl
import os
import pickle
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable, Collection, Generator, Iterable
from contextlib import suppress
from itertools import islice
from typing import IO, Any, TypeVar

from kernelindex.lib.garbage import collect_rarely

T = TypeVar("T")
_BATCH_SIZE = 250
# Room for a batch or two, and the most that Linux gives by default.
_PIPE_BYTES = 2**20
_NICENESS = 5


def has_second_core() -> bool:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (cores or 1) > 1


def in_second_process(make: Callable[[], Iterable[T]], descriptors: Collection[int] = ()) -> Generator[T, None, None]:
    """`make` and its items are pickled, and it may use the open files with these descriptors.

    The process keeps only a little ahead, and ends when this generator is closed. Raises ChildProcessError if it fails.
    """
    with subprocess.Popen(
        # -P keeps the working directory off the path, so that it imports only what this process would.
        [sys.executable, "-P", "-m", __name__],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=descriptors,
        # Ctrl-C then reaches only this process, which reports it once.
        process_group=0,
    ) as process:
        assert process.stdin and process.stdout
        try:
            _widen(process.stdout)
            # If it has died already, its missing reply says so.
            with suppress(BrokenPipeError), process.stdin as request:
                pickle.dump(make, request)
            while batch := _receive(process.stdout):
                yield from batch
        finally:
            process.kill()


def _widen(pipe: IO[bytes]) -> None:
    """Where the system allows it. Through a narrow pipe, the two processes hand a batch over in many turns."""
    if hasattr(fcntl, "F_SETPIPE_SZ"):
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)


def _receive(replies: IO[bytes]) -> list[Any]:
    """An empty batch marks the end, so that a process which dies cannot pass for one that has given everything."""
    try:
        reply: list[Any] | tuple[str, str] = pickle.load(replies)
    except (EOFError, pickle.UnpicklingError):
        raise ChildProcessError("the second process died, perhaps for lack of memory") from None
    if isinstance(reply, list):
        return reply
    cause, place = reply
    error = ChildProcessError(f"the second process failed with {cause}")
    error.add_note(place)
    raise error


def _reply(request: IO[bytes], replies: IO[bytes]) -> None:
    try:
        items = iter(pickle.load(request)())
        while batch := list(islice(items, _BATCH_SIZE)):
            _send(batch, replies)
    except Exception as error:
        _send((f"{type(error).__name__}: {error}", traceback.format_exc()), replies)
    else:
        _send([], replies)


def _send(reply: object, replies: IO[bytes]) -> None:
    # Pickled whole first, since a full pipe would hold up the pickling, and then the reader with it.
    replies.write(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
    replies.flush()


if __name__ == "__main__":
    # If the first process is killed, the next write ends this one without a word.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    collect_rarely()
    # It is ahead, so on two cores it should give way to the first process and the database.
    os.nice(_NICENESS)
    # Whatever is printed must not get among the replies.
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    _reply(sys.stdin.buffer, replies)
