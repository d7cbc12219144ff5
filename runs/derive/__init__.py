"""Released names, kept where they were. They live in runs.catalog.derive."""
