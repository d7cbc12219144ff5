"""The real settings, and one more route: the floor."""

from kernelindex.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.urls"
# The floor does nothing at all, not even ask whether it is cached.
UNCACHED_PATHS += ("/floor",)  # noqa: F405
COSTLY_SECONDS_PER_MINUTE = 0
