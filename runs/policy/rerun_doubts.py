"""What a rerun takes on from its runner, its verdict and its original, and what that costs it."""

# With one of these its figure is void, like a retracted run's: it has no rank, and never was a record.
VOIDING = ("runner_revoked", "original_retracted")
# With one of these it is ranked after the other runs of its group, and is neither the fastest known nor a record.
UNSOUND = ("runner_unknown", "inconclusive", "original_held")
# With its original superseded the same holds from then on, and a record that it set before stays in the history.
DEMOTING = (*UNSOUND, "original_superseded")
# Any other, such as a dispute of its original, costs it what it costs the original: a warning.
