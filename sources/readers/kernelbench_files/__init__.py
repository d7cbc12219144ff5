"""The files that KernelBench's scripts write on a user's own machine: evaluations and baseline timings."""

from sources.readers.kernelbench.own_files.eval_reader import READER as EVAL_READER
from sources.readers.kernelbench.own_files.timing_reader import READER as TIMING_READER
from sources.readers.kernelbench.own_files.timing_reader import is_own_timing_file

__all__ = ["EVAL_READER", "TIMING_READER", "is_own_timing_file"]
