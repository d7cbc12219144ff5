"""The models that a source says an operation comes from. They are labels, so they enter no digest."""

import re
from collections.abc import Iterable, Mapping

# Of a tag in FlashInfer's definitions, and of a term in the index.
TAG_PREFIX = "model:"
MOST_TAGS = 100
_LABEL = re.compile(r"model_[0-9]+")
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")


def model_labels(tags: Iterable[str]) -> dict[str, str]:
    """One label for each, since a label's text is too short for a long list."""
    names = {tag.removeprefix(TAG_PREFIX).strip().lower() for tag in tags if tag.startswith(TAG_PREFIX)}
    plain = sorted(filter(_NAME.fullmatch, names))[:MOST_TAGS]
    return {f"model_{number}": name for number, name in enumerate(plain, 1)}


def tagged_models(labels: Mapping[str, str] | None) -> list[str]:
    return sorted(name for key, name in (labels or {}).items() if _LABEL.fullmatch(key) and _NAME.fullmatch(name))


def with_more_models(labels: Mapping[str, str] | None, names: Iterable[str]) -> dict[str, str]:
    others = {key: text for key, text in (labels or {}).items() if not _LABEL.fullmatch(key)}
    return others | model_labels(TAG_PREFIX + name for name in (*tagged_models(labels), *names))
