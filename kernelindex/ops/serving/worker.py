"""Background work without Redis: python -m kernelindex.ops.serving.worker.

It ends when the work is done, which alone gives back all the memory of an import or an export.
"""

from kernelindex.ops.serving.children import stop_with_serve
from kernelindex.ops.worker_setup import set_up_worker

if __name__ == "__main__":
    stop_with_serve()
    set_up_worker()

    from background.embedded import work_until_idle

    work_until_idle()
