"""What the CUDA driver can do to all of a process's streams at once. PyTorch offers none of it."""

import ctypes
from typing import Any

SUCCESS = 0


class Context:
    """The calling thread's, so PyTorch must have used the GPU already."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.handle = ctypes.c_void_p()
        self._call("cuCtxGetCurrent", ctypes.byref(self.handle))
        # From driver 555 on.
        self.can_order_streams = hasattr(self.driver, "cuCtxWaitEvent")

    def hold_all_streams_until(self, event: Any) -> None:
        self._call("cuCtxWaitEvent", self.handle, ctypes.c_void_p(event.cuda_event))

    def record_after_all_streams(self, event: Any) -> None:
        self._call("cuCtxRecordEvent", self.handle, ctypes.c_void_p(event.cuda_event))

    def unpin_cache(self) -> None:
        """Lines that were marked as persisting would outlast the overwriting of L2."""
        # This fails only on GPUs that cannot pin lines.
        self.driver.cuCtxResetPersistingL2Cache()

    def _call(self, name: str, *arguments: object) -> None:
        if (code := getattr(self.driver, name)(*arguments)) != SUCCESS:
            raise RuntimeError(f"{name} failed with CUDA error {code}")
