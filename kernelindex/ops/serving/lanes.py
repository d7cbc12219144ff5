"""Each kind of work has threads of its own, so that neither writes nor costly requests can keep a page waiting."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

from kernelindex.costs import Work
from kernelindex.lib.db.lock_waits import wait_for_locks
from kernelindex.ops.serving.memory import give_memory_back

T = TypeVar("T")

_SHORTEST_LOCK_SECONDS = 0.25
_LIGHT_SECONDS = 0.02


class Lane:
    def __init__(self, threads: int, lock_seconds: int = 0) -> None:
        # Each thread keeps a database connection.
        self._pool = ThreadPoolExecutor(threads)
        self._threads_per_client = max(1, threads - 1)
        self._lock_seconds = lock_seconds
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def run(self, client: str, work: Callable[[], T]) -> T:
        """A client's further requests queue behind its own, and not before those of others."""
        turn = self._turns.get(client)
        if turn is None:
            turn = self._turns[client] = asyncio.Semaphore(self._threads_per_client)
        asked = time.monotonic()
        async with turn:
            return await asyncio.get_running_loop().run_in_executor(self._pool, self._on_thread, work, asked)

    def _on_thread(self, work: Callable[[], T], asked: float) -> T:
        # The time in the queue counts, so that a whole queue behind one lock is answered soon.
        whole_seconds_queued = int(time.monotonic() - asked)
        wait_for_locks(max(self._lock_seconds - whole_seconds_queued, _SHORTEST_LOCK_SECONDS))
        began = time.monotonic()
        result = work()
        if time.monotonic() - began > _LIGHT_SECONDS:
            give_memory_back()
        return result


LANES = {
    Work.READ: Lane(threads=4),
    Work.WRITE: Lane(threads=4, lock_seconds=20),
    # One at a time, so that their memory never adds up.
    Work.COSTLY: Lane(threads=1, lock_seconds=2),
}
