"""From the wish for a rerun to a runner that works on it."""
