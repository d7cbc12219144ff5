"""The files that KernelBench's scripts write on a user's own machine: evaluations and baseline timings."""
