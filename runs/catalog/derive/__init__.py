"""Everything that is derived from stored facts and kept for reading.

Each step yields the `Change`s that would bring the stored values in line. Writers apply them, and
`verify_catalog` lists them.
"""
