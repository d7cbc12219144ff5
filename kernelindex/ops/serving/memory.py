"""Gives back what a heavy request has used. Cycles and each thread's own heap would keep it, and the next add more."""

import ctypes
import gc
import mmap
from pathlib import Path

_GROWTH_BYTES = 10_000_000
_SIZES = Path("/proc/self/statm")
# Only glibc has it.
_trim_heaps = getattr(ctypes.CDLL(None), "malloc_trim", None)
_settled_bytes = 0


def give_memory_back() -> None:
    global _settled_bytes
    if not _trim_heaps:
        return
    resident = _resident_bytes()
    if resident > _settled_bytes + _GROWTH_BYTES:
        gc.collect()
        _trim_heaps(0)
        _settled_bytes = _resident_bytes()
    else:
        _settled_bytes = min(_settled_bytes, resident)


def _resident_bytes() -> int:
    return int(_SIZES.read_text().split()[1]) * mmap.PAGESIZE
