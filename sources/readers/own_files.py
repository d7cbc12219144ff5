"""What a site's own `recognition.py` from before the kit imports."""

from sources.kit.folders import files_at as files_in  # noqa: F401
