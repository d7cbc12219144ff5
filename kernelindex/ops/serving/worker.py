"""Background work without Redis, as a child of `serve`: python -m kernelindex.serving.worker."""

import django

from kernelindex.ops.serving.children import stop_with_parent

if __name__ == "__main__":
    stop_with_parent()
    django.setup()

    from background.embedded import work_forever

    work_forever()
