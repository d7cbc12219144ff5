"""A result is kept whole as an artifact, so what is private has to go before it is read."""

from typing import Any

from runs.manifests.parse import ManifestError
from sources.kit.privacy import names_a_home, scrub, without_homes

_MESSAGES = {"cause": 2000, "detail": 500}


def cleaned(value: Any, key: str = "", *, is_upload: bool) -> Any:
    if isinstance(value, dict):
        return {name: cleaned(item, name, is_upload=is_upload) for name, item in value.items()}
    if isinstance(value, list):
        return [cleaned(item, key, is_upload=is_upload) for item in value]
    if not isinstance(value, str):
        return value
    if key == "text":
        # Source text is known by its digest, so it cannot be changed.
        if is_upload and names_a_home(value):
            raise ManifestError("its source code names a home directory, which is never published; take that out")
        return value
    return scrub(value)[: _MESSAGES[key]] if key in _MESSAGES else without_homes(value)
