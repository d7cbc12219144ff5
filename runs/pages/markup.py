"""The filters and tags of the catalog's pages, for both template engines."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape
from typing import Any

from django.utils.safestring import SafeString

from runs.display import facts, formatting
from runs.pages.glossary import TERMS, anchor
from runs.pages.standings import standings


def web_address(url: str | None) -> str:
    """The address if a browser may safely follow it. Manifests can hold any text there."""
    return url if url and url.lower().startswith(("https://", "http://")) else ""


@lru_cache(256)
def term(name: str, text: str = "") -> SafeString:
    meaning = escape(TERMS[name])
    return SafeString(
        f'<a class="term" href="/methodology#{anchor(name)}" title="{meaning}">{escape(text or name)}</a>'
    )


def fact_rows(pairs: facts.Facts) -> SafeString:
    return SafeString("\n".join([_fact_row(name, value) for name, value in pairs]))


@lru_cache(2048)
def _fact_row(name: str, value: str) -> str:
    # On a phone, a long camelCase name breaks between its words.
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", "<wbr>", escape(name)) if len(name) > 16 else escape(name)
    return f"<div><dt>{label}</dt> <dd>{escape(value)}</dd></div>"


def digest(value: str, digits: int, name: str) -> SafeString:
    whole, start = escape(value), escape(value[: len("sha256:") + digits])
    button = f'<button class="copy" data-copy="{whole}" aria-label="Copy {escape(name)}" hidden>Copy</button>'
    return SafeString(f'<code title="{whole}">{start}…</code> {button}')


FILTERS: dict[str, Callable[..., Any]] = {
    "latency": lambda nanoseconds: formatting.format_latency(nanoseconds),
    "ratio": formatting.format_ratio,
    "over": lambda dividend, divisor: dividend / divisor,
    "meaning": lambda name: TERMS[name],
    "standings": standings,
    "web_address": web_address,
    "words": lambda code: code.replace("_", " "),
}
TAGS: dict[str, Callable[..., SafeString]] = {"term": term, "fact_rows": fact_rows, "digest": digest}
