import django

from kernelindex.lib.garbage import collect_rarely, loading_for_good


def set_up_worker() -> None:
    """Loads Django for a process that does background work, with or without Celery."""
    with loading_for_good():
        django.setup()
    collect_rarely()
