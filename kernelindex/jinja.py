"""The engine of the site's own pages. Django's engine renders only the admin, allauth's pages and mail."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from operator import methodcaller
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.template import defaultfilters
from django.templatetags.static import static
from django.urls import reverse
from jinja2 import Environment
from jinja2.compiler import CodeGenerator
from jinja2.ext import Extension
from jinja2.runtime import Context as JinjaContext
from markupsafe import Markup, escape

from kernelindex.lib.web.links import path_to, url_to, web_address
from kernelindex.lib.web.query_strings import querystring
from runs.citing.readers import comparison, fastest_known, ranking
from runs.citing.tables import fingerprint
from runs.display import commits, dates, figures, formatting, licences, roofline, warnings
from runs.pages import glossary
from runs.pages.compare import compare_url
from runs.pages.history.charts import LOOKS
from runs.pages.search import search_url
from runs.pages.standings import standings
from runs.policy.regressions import FEWEST_COMMITS
from runs.queries.case_histories import RECENT_COMMITS
from runs.queries.credits import credited_sources


def _or_dash(format_value: Callable[[Any], str]) -> Callable[[Any], str]:
    return lambda value: "–" if value is None else format_value(value)


FILTERS: dict[str, Callable[..., Any]] = {
    "anchor": glossary.anchor,
    # For a macro that is often called with the same text. `typed` keeps text apart from equal markup.
    "cached": lru_cache(512, typed=True),
    "camel_words": re.compile(r"(?<=[a-z])(?=[A-Z])").split,
    "capfirst": lambda text: text[:1].upper() + text[1:],
    "counted": lambda count, noun: f"{count:,} {noun}{defaultfilters.pluralize(count)}",
    "credited_sources": credited_sources,
    "day": _or_dash(lambda moment: moment.isoformat()[:10]),
    "day_of": dates.day_of,
    "figure": lambda run: figures.figure_of(run) or "–",
    "figure_in": figures.format_figure,
    "figure_in_group": lambda run: figures.format_figure(run.figure, run.metric) if run.figure else "–",
    "figure_parts": lambda run: figures.figure_parts(run.figure, run.metric),
    "filesizeformat": defaultfilters.filesizeformat,
    "fingerprint": fingerprint,
    "intcomma": "{:,}".format,
    "known_statistic": figures.known_statistic,
    "latency": _or_dash(formatting.format_latency),
    "licence_in_words": licences.licence_in_words,
    "memory": _or_dash(roofline.format_memory),
    "metric_title": figures.metric_title,
    "metric_with_unit": figures.metric_with_unit,
    "minute": _or_dash("{:%Y-%m-%d %H:%M}".format),
    "naturaltime": naturaltime,
    "percent": _or_dash("{:.1%}".format),
    "pluralize": defaultfilters.pluralize,
    "ratio": _or_dash(formatting.format_ratio),
    "rows_of_comparison": comparison.rows_of,
    "rows_of_ranking": ranking.rows_of,
    "rows_of_shape": fastest_known.rows_of,
    "second": "{:%Y-%m-%d %H:%M:%S}".format,
    "share": _or_dash(roofline.format_share),
    "standings": standings,
    "throughput": _or_dash(roofline.format_throughput),
    "truncatechars": defaultfilters.truncatechars,
    "url": methodcaller("get_absolute_url"),
    "web_address": web_address,
    "words": lambda code: code.replace("_", " "),
}
GLOBALS = {
    "FEWEST_COMMITS": FEWEST_COMMITS,
    "HISTORY_LOOKS": LOOKS,
    "RECENT_COMMITS": RECENT_COMMITS,
    "TERMS": glossary.TERMS,
    "admin_url": lambda name, *arguments: reverse(f"admin:{name}", args=arguments),
    "commits": commits,
    "compare_url": compare_url,
    "full_url": url_to,
    "querystring": querystring,
    "rooflines": roofline,
    "search_url": search_url,
    "static": static if settings.DEBUG else cache(static),
    "url": path_to,
    "warnings": warnings,
    # For an error's page, which is rendered without its request.
    "messages": (),
    "request": None,
    "user": AnonymousUser(),
}


class _Context(JinjaContext):
    def call(
        self,
        function: Callable[..., Any],
        /,
        *args: Any,
        _loop_vars: Any = None,
        _block_vars: Any = None,
        **kwargs: Any,
    ) -> Any:
        # Jinja's own first finds out whether the function wants the context, which takes as long as most macros do.
        # None of ours does: `pass_context` is for filters only.
        return function(*args, **kwargs)


_HTML_SIGN = re.compile("[&<>\"']")


def escape_if_needed(value: object) -> str:
    """`escape` makes a new Markup even of what it leaves as it is, which is nearly all that a page prints."""
    if type(value) is Markup or (type(value) is str and not _HTML_SIGN.search(value)):
        return value
    return str(value) if type(value) in (int, float) else escape(value)


class _CodeGenerator(CodeGenerator):
    def visit_Template(self, *args: Any, **kwargs: Any) -> None:
        super().visit_Template(*args, **kwargs)
        # A compiled template calls `escape` for each `{{ }}`, and only joins the results.
        self.writeline(f"from {__name__} import escape_if_needed as escape")


class _Environment(Environment):
    code_generator_class = _CodeGenerator
    context_class = _Context

    def make_globals(self, d: Any) -> Any:
        # Jinja's own is a ChainMap, which it copies slowly for every `include`.
        return {**self.globals, **(d or {})}


class _Unindent(Extension):
    """Indentation is for the template's reader, and would only make pages heavier."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r"(?m)^ +", "", source)


def environment(**options: Any) -> Environment:
    jinja = _Environment(**options, extensions=[_Unindent])
    jinja.filters |= FILTERS
    jinja.globals |= GLOBALS
    return jinja
