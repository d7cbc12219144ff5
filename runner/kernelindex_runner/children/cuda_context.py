"""Two things that the CUDA driver can do to a whole process, and PyTorch cannot.

Neither matters to an honest kernel, so a driver or a GPU that refuses one is no reason to stop.
"""

import ctypes
from typing import Any


class Context:
    """The calling thread's, so PyTorch must have used the GPU already."""

    def __init__(self) -> None:
        self.driver = ctypes.CDLL("libcuda.so.1")
        self.handle = ctypes.c_void_p()
        self.driver.cuCtxGetCurrent(ctypes.byref(self.handle))
        # From driver 555 on.
        self.wait_event = getattr(self.driver, "cuCtxWaitEvent", None)

    def hold_all_streams_until(self, event: Any) -> None:
        """On the GPU; the host does not wait."""
        if self.wait_event:
            self.wait_event(self.handle, ctypes.c_void_p(event.cuda_event))

    def unpin_cache(self) -> None:
        """Lines that were marked as persisting would outlast the overwriting of L2."""
        self.driver.cuCtxResetPersistingL2Cache()
