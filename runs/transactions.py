"""Released names, kept where they were. They live in runs.catalog.transactions."""

from runs.catalog.transactions import snapshot, writing

__all__ = ["snapshot", "writing"]
