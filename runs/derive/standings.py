"""Released names, kept where they were. They live in runs.catalog.derive.standings."""

from runs.catalog.derive.standings import rank_groups

__all__ = ["rank_groups"]
