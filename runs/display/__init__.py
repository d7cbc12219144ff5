"""The catalog's facts in words: figures, citations and install commands."""
