"""Limits on connections that granian has no setting for."""

import resource
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from kernelindex.ops.serving.transfers import SILENT_SECONDS

_MOST_CONNECTIONS = 8000
# For the database, the files of an upload, and the like.
_OTHER_FILES = 2000
# The kernel would keep megabytes for each slow reader.
_UNSENT_BYTES = 131_072


def allow_many_connections() -> int:
    """How many a process can hold, each with a file for its body. The usual limit is 1,024 open files."""
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 2 * _MOST_CONNECTIONS + _OTHER_FILES
    raised = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
    if raised > allowed:
        # macOS has a lower ceiling than it reports.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, ceiling))
            allowed = raised
    return min(_MOST_CONNECTIONS, allowed * _MOST_CONNECTIONS // wanted)


@cache
def drop_clients_that_stop_reading(port: int) -> None:
    """granian would keep them for ever. It opens its socket out of sight, and connections inherit its options."""
    if sys.platform != "linux":
        return
    for entry in Path("/proc/self/fd").iterdir():
        # Most are no sockets.
        with suppress(OSError):
            found = socket.socket(fileno=int(entry.name))
            try:
                if found.family != socket.AF_UNIX and found.getsockname()[1] == port:
                    found.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, 1000 * SILENT_SECONDS)
                    found.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _UNSENT_BYTES)
            finally:
                found.detach()
