"""Source text as HTML. It is tokenised and escaped, never run."""

import time
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import pygments
from django.core.cache.backends.locmem import LocMemCache
from markupsafe import Markup
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.c_like import CudaLexer
from pygments.lexers.python import PythonLexer
from pygments.token import Token

from kernelindex.lib.web.links import path_to
from runs.models import Artifact

# Keeps a run page small. The whole file is a link away.
MAX_CHARACTERS = 24_000
# A lexer can take quadratic time on hostile text. A file with a longer line has no colour, nor has what is left of
# any file after this much time.
_LONGEST_LINE = 1000
_CPU_SECONDS = 0.3
# Tags around every other character would make a listing, and so the cache, fifteen times as large.
_LARGEST_HTML = 5 * MAX_CHARACTERS
_COLOURED = (Token.Comment, Token.Keyword, Token.String, Token.Number, Token.Name.Function, Token.Name.Class)
# With the state to start in. C's own first state looks for function definitions, which can take cubic time.
_PYTHON, _CUDA = (PythonLexer(), "root"), (CudaLexer(), "function")  # type: ignore[no-untyped-call]
_LEXERS = {"python": _PYTHON, "triton": _PYTHON, "cuda": _CUDA, "cuda_cpp": _CUDA, "cpp": _CUDA}
_FORMATTER = HtmlFormatter(nowrap=True)
_CACHE = LocMemCache("listings", {"TIMEOUT": None, "OPTIONS": {"MAX_ENTRIES": 256}})


class Listing(NamedTuple):
    html: Markup
    is_cut: bool
    # Of the whole file.
    address: str


def listing_of(file: Artifact | None, language: str) -> Listing | None:
    # Before the cache is asked, since a file may have been withheld after it was shown.
    if file is None or not file.is_available:
        return None
    return _CACHE.get_or_set(f"{file.digest}/{language}", lambda: _highlight(file, language))


def _highlight(file: Artifact, language: str) -> Listing:
    text = file.text
    is_cut = len(text) > MAX_CHARACTERS
    shown = text[:MAX_CHARACTERS].rsplit("\n", 1)[0] if is_cut else text
    has_colour = language in _LEXERS and max(map(len, shown.split("\n"))) <= _LONGEST_LINE
    tokens = _tokens(shown, language) if has_colour else [(Token.Text, shown)]
    html = pygments.format(tokens, _FORMATTER)
    if len(html) > _LARGEST_HTML:
        html = pygments.format([(Token.Text, shown)], _FORMATTER)
    return Listing(Markup(html), is_cut, path_to("artifact", file.digest))


def _tokens(text: str, language: str) -> Iterator[tuple[Any, str]]:
    """Of the few kinds that have a colour: a tag around every name and comma would triple a listing's weight."""
    lexer, state = _LEXERS[language]
    deadline = time.thread_time() + _CPU_SECONDS
    for number, (start, kind, value) in enumerate(lexer.get_tokens_unprocessed(text, stack=(state,))):
        # Reading the clock costs as much as a token does.
        if number % 16 == 0 and time.thread_time() > deadline:
            yield Token.Text, text[start:]
            return
        yield _coloured_as(kind), value


@cache
def _coloured_as(kind: Any) -> Any:
    return next((coloured for coloured in _COLOURED if kind in coloured), Token.Text)
