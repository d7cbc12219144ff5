"""What the rows of each table show, for `filter`. A page, its downloads and its API route share one of these."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Count, F, Model, Q, QuerySet

from kernelindex.lib.web.word_filter import (
    Matcher,
    WordFilter,
    any_of,
    containing,
    count,
    date,
    label,
    shown_if,
    text,
    whole_number,
)
from runs.models import Device, OperationWords
from runs.models.index import EVERYTHING, totals_of
from runs.policy.evidence import MEANINGS
from runs.queries.figure_words import floor_share, gain_over, latency, peak_memory, primary_figure
from runs.queries.warning_words import operation_warning, warning_tags
from runs.search.reading.query import parse

M = TypeVar("M", bound=Model)
# With more operations than this, matching rows are common, and walking the list finds them sooner.
_FEW_OPERATIONS = 500


def _named(path: str, word: str) -> Q:
    """The operation as search knows it: `rmsnorm` is "rms norm", and `matmul` "Matrix multiplication"."""
    query = parse(word)
    if query.hints or not word.isascii():
        return Q()
    return Q(*((f"{path}names__contains", f" {each.term} ") for each in query.filters))


def _operation(path: str = "") -> Matcher:
    return lambda word: any_of(containing(f"{path}title", word), _named(f"{path}words__", word))


def _spellings(word: str) -> list[str]:
    """How a workload's label may write it: `bfloat16` as bf16, `bwd` as backward, `m=64` as m = 64."""
    known = [each.value for each in parse(word).filters if each.kind in ("dtype", "pass")]
    typeset = re.sub(r"(?<=[0-9])x(?=[0-9])", "×", re.sub(r"(?<=\w)=(?=[0-9])", " = ", word))
    return list(dict.fromkeys([word, typeset, *known]))


def _workload(field: str) -> Matcher:
    def showing(spelling: str) -> Q:
        """An axis matches whole: m = 64 is neither dim = 64 nor m = 640."""
        whole = Q(**{f"{field}__iregex": rf"(^| ){re.escape(spelling)}( |$)"}) if " = " in spelling else Q()
        return containing(field, spelling) & whole

    return lambda word: any_of(*map(showing, _spellings(word)))


def _listed_runs() -> int:
    return totals_of(EVERYTHING).runs


@dataclass(frozen=True, kw_only=True)
class _CatalogFilter(WordFilter):
    """For a list of the whole catalog. OperationWords says which operations have a word in their `texts`."""

    texts: Sequence[Matcher]
    # The path from a row to its operation.
    operation: str = "operation"
    length: Callable[[], int] | None = _listed_runs

    def matching(self, word: str) -> Q:
        return any_of(*(matcher(word) for matcher in self.texts), super().matching(word))

    def narrowed(self, rows: QuerySet[M], words: list[str]) -> tuple[QuerySet[M], Q]:
        beside_texts = {word: WordFilter.matching(self, word) for word in words}
        if plain := [word for word in words if not beside_texts[word]]:
            found = OperationWords.objects.filter(*map(_among_its_words, plain))
            slugs = list(found.values_list("pk", flat=True)[: _FEW_OPERATIONS + 1])
            if len(slugs) <= _FEW_OPERATIONS:
                rows = rows.filter(**{f"{self.operation}__in": slugs})
        # Texts are in other tables, and joining those takes most of the time.
        in_no_text = _in_no_text([word for word in words if beside_texts[word]])
        return rows, Q(*(beside_texts[word] if word in in_no_text else self.matching(word) for word in words))


def _in_no_text(words: list[str]) -> set[str]:
    counts = {f"word_{place}": Count("pk", filter=_among_its_words(word)) for place, word in enumerate(words)}
    found = OperationWords.objects.aggregate(**counts) if words else {}
    return {word for word, name in zip(words, counts, strict=True) if not found[name]}


def _among_its_words(word: str) -> Q:
    shown = (Q(*(containing("shown", piece) for piece in spelling.split())) for spelling in _spellings(word))
    return any_of(_named("", word), operation_warning("pk")(word), *shown)


def _peak_bandwidth(word: str) -> Q:
    if (number := whole_number(word)) is None:
        return Q()
    return Q(slug__in=[d.slug for d in Device.objects.all() if d.gpu and d.gpu.peak_gigabytes_per_second == number])


def _commit(word: str) -> Q:
    """The seven digits that a row shows, or more. Shorter words would keep `narrowed` from using its index."""
    if word.lower() == "commit":
        return ~Q(commit="")
    return Q(commit__startswith=word.lower()) if re.fullmatch(r"[0-9a-fA-F]{7,64}", word) else Q()


_IS_RANKED = Q(rank__isnull=False)
_IS_BASELINE = Q(id=F("group__baseline_id"))
_HAS_EXTREMES = Q(min_ns__isnull=False, max_ns__isnull=False)
_IMPLEMENTATION = text("implementation__title")
_WORKLOAD = _workload("group__workload__label")
_WHERE = [text("group__environment__gpu", "machine"), label("at", ~Q(machine=""))]
_RUN_TEXTS = [_operation("operation__"), _IMPLEMENTATION, _WORKLOAD, *_WHERE]
_RESULT = [primary_figure, peak_memory, _commit, floor_share, warning_tags]
_SPEED_UP = shown_if(_IS_RANKED, gain_over("group__baseline_figure"))

RUNS = _CatalogFilter([*_RESULT, count("rank"), date("observed_at")], texts=_RUN_TEXTS)
RECORDS = _CatalogFilter(
    [*_RESULT, gain_over("beaten_figure"), date("record_at")], texts=[*_RUN_TEXTS, operation_warning("operation")]
)
IMPLEMENTATIONS = _CatalogFilter(
    [],
    texts=[text("title", "version"), _operation("revision__operation__"), _workload("revision__variant")],
    operation="revision__operation",
)
OPERATIONS = WordFilter(
    [_operation(), operation_warning("pk"), text("reference", "family"), count("group_count", "run_count")]
)
PROJECTS = WordFilter([text("name", "submitter"), count("operations", "runs", "groups")])
GPUS = WordFilter([text("name", "architecture"), _peak_bandwidth, count("operations", "runs")])
RUNS_OF_AN_IMPLEMENTATION = WordFilter([_WORKLOAD, *_WHERE, *_RESULT, count("rank"), _SPEED_UP, date("observed_at")])
CASES = WordFilter(_RUN_TEXTS)
COMMITS = WordFilter([text("commit"), date("commit_sent_at"), *_RESULT])
LEADERS_OF_GROUPS = WordFilter(
    [
        _WORKLOAD,
        *_WHERE,
        shown_if(Q(group__leading_figure__isnull=False), _IMPLEMENTATION),
        label("none", Q(group__leading_figure=None)),
        *_RESULT,
        _SPEED_UP,
        count("group__listed_count"),
    ]
)
RUNS_OF_A_GROUP = WordFilter(
    [
        count("rank"),
        _IMPLEMENTATION,
        _commit,
        label("model-written", ~Q(implementation__written_by_model="")),
        warning_tags,
        *(label(level, Q(evidence=level)) for level in MEANINGS if level != "reported"),
        primary_figure,
        peak_memory,
        floor_share,
        shown_if(_HAS_EXTREMES, latency("min_ns"), latency("max_ns")),
        shown_if(~_HAS_EXTREMES, latency("p20_ns"), latency("p80_ns")),
        label("baseline", _IS_BASELINE),
        shown_if(~_IS_BASELINE, _SPEED_UP),
        label("leads", Q(group__baseline_id=None, id=F("group__leader_id"))),
        shown_if(_IS_RANKED & Q(group__baseline_id=None, position__gt=1), gain_over("group__leading_figure")),
    ]
)
