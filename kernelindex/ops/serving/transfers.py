"""Bodies on their way in or out. They wait on disk, within limits of time and space, and hold no thread."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from io import BytesIO
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self, TypeVar

from django.conf import settings

T = TypeVar("T")

SILENT_SECONDS = 20
SLOWEST_BYTES_PER_SECOND = 5_000
DISK_BYTES = 500_000_000
_MEMORY_BYTES = 16_384


class Abandoned(Exception):
    """The client is too slow, or its transfer had to make room."""


class Transfer:
    # Of this process, oldest first.
    _open: dict["Transfer", None] = {}
    _total_size = 0

    def __init__(self, client: str) -> None:
        self.file: IO[bytes] = SpooledTemporaryFile(_MEMORY_BYTES, dir=str(settings.DATA_DIR))  # noqa: SIM115
        self._client, self._size = client, 0
        self._due = time.monotonic() + SILENT_SECONDS
        self._wait: asyncio.Timeout | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._give_room_back()
        self._close_file()

    def keep(self, content: bytes) -> None:
        """In memory if the disk is full, since pages must still be served then."""
        try:
            self.file.write(content)
            self.file.flush()
        except OSError:
            self._close_file()
            self.file = BytesIO()
            self.file.write(content)

    async def wait_for_client(self, step: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        try:
            async with asyncio.timeout(self._due - time.monotonic()) as self._wait:
                return await step(*arguments)
        except TimeoutError:
            raise Abandoned from None
        finally:
            self._wait = None

    def count_progress(self, size: int) -> None:
        """Bytes earn time, but none can be saved up for a longer silence."""
        self._due = min(self._due + size / SLOWEST_BYTES_PER_SECOND, time.monotonic() + SILENT_SECONDS)

    def restart_clock(self) -> None:
        self._due = time.monotonic() + SILENT_SECONDS

    def take_room(self) -> None:
        """For the file, up to its position. Whoever holds the most gives way, with their oldest transfer."""
        Transfer._total_size += self.file.tell() - self._size
        self._size = self.file.tell()
        self._open[self] = None
        while Transfer._total_size > DISK_BYTES:
            held: Counter[str] = Counter()
            for transfer in self._open:
                held[transfer._client] += transfer._size
            under_way = (transfer for transfer in self._open if transfer._wait or transfer is self)
            max(under_way, key=lambda transfer: held[transfer._client])._abandon()

    def _close_file(self) -> None:
        # Closing tries again to write what a full disk has refused.
        with suppress(OSError):
            self.file.close()

    def _give_room_back(self) -> None:
        self._open.pop(self, None)
        Transfer._total_size -= self._size
        self._size = 0

    def _abandon(self) -> None:
        self._give_room_back()
        self._due = 0
        if self._wait is None:
            raise Abandoned
        if not self._wait.expired():
            self._wait.reschedule(0)
