"""Which reader an upload is for. Before the kit, a site taught this file its formats, and may still have its own."""

from pathlib import Path

from sources.kit.recognition import recognise_among


def recognise(path: Path) -> str:
    # Imported late, so that a reader, which the registry imports, can import this module.
    from sources.registry import READERS

    return recognise_among(READERS, path)
