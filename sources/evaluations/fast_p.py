"""fast_p: the share of problems whose kernel is correct, and more than p times as fast as the baseline.

It is *partial* where the baseline lacks problems. A leaderboard then still divides by all problems, so that its figure
can only be too low. A scoring divides by those with a baseline, and gives the whole level's figure as a range.
"""

# The values of p that KernelBench reports.
THRESHOLDS = (0, 0.5, 0.8, 1, 1.5, 2)


def fast_name(p: float) -> str:
    """Such as "fast_1" or "fast_0.5". It is also a column's name in files and cited tables."""
    return f"fast_{p:g}"


def partial_mark(is_partial: bool) -> str:
    """To follow the name of a figure that rests on the baseline."""
    return ", partial" if is_partial else ""
