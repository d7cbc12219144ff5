"""Released names, kept where they were. They live in kernelindex.lib.db.prepared."""

from kernelindex.lib.db.prepared import PreparedQuery, fetch

__all__ = ["PreparedQuery", "fetch"]
