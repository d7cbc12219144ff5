"""What one caption says of the figures under it. `columns` weighs that against the rest of the table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from sources.kit.tables.units import RATES, Metric, Unit, unit_named

# No implementation is called by these.
_TELLING = {
    Metric.RATIO: r"speedups?\d*|slowdown|ratio|improvement|vs|versus|percentage|mfu|mbu"
    r"|efficiency|utili[sz]ation|occupancy|peritem",
    Metric.BANDWIDTH: r"bandwidth|traffic",
    Metric.THROUGHPUT: r"throughput|thrpt|tput",
    Metric.SPREAD: r"stdd?ev|stderr|deviation|variance|iqr|ci9\d|±|σ|jitter|quantile|percentile"
    r"|[pq](?:0?[15]|10|2[05]|75|80|9\d+)",
    Metric.DIFFERENCE: r"difference|rmse|[ar]tol|tolerance|mismatch(?:es)?|accuracy|(?:max|abs|rel)(?:diff|err)|psnr"
    r"|allclose|ulps?",
    Metric.OTHER: r"unnamed|perplexity|zscore|forecast|cumulative",
}
# These are also parts of names, as in diff_attn or std_attention.
_SUGGESTIVE = {
    Metric.RATIO: r"x|gain|factor|rel|faster|slower|boost|accel(?:eration)?|util|savings?|saved|change|eff|sol"
    r"|relative|normali[sz]ed|scale|scaling|sparsity|density",
    Metric.BANDWIDTH: r"bw",
    Metric.THROUGHPUT: r"rate|perf|performance|speed",
    Metric.MEMORY: r"mem|memory|vram|ram|alloc(?:ated)?|reserved|footprint|peak",
    Metric.SPREAD: r"std|sd|sem|var|sigma|mad|cv|ci|noise|spread|range|low|high|lo|hi|lower|upper|bound",
    Metric.DIFFERENCE: r"diff|delta|δ|err|errors?|mse|mae|gap|overhead",
    Metric.COUNT: r"n|count|rank|ranking|iters?|iterations|reps?|repeats|runs|samples|trials|calls|index|idx|id|seed"
    r"|warps|stages|regs|registers|spills|threads|size|elements",
    Metric.OTHER: r"power|energy|temp|temperature|clock|score|cost|loss|correct|passed|ok|status|date|timestamp|year"
    r"|version|warmup|compiletime|intensity|sim|similarity|log2|log10",
}
# These are in so many names that they say something only where they are all of the caption.
_ALONE = {
    Metric.RATIO: r"improv|reduction|frac|fraction|share|margin|slope|achieved",
    Metric.SPREAD: r"cov|rsd",
    Metric.DIFFERENCE: r"cos|cosine|snr|acc",
    Metric.SUMMARY: r"all|cumsum|trend",
    Metric.COUNT: r"batch|seq|len|seqlen|length|hidden|dim|heads?|block|tokens|toks|epoch|step|run|trial|lr"
    r"|dropout",
    Metric.OTHER: r"(?:column|series)\d*|roofline|theoretical|ideal|expected|target|ipc|cpi|ppl|price|valid"
    r"|pass|winner|notes?|comments?",
}
_STATISTICS = {
    "median": r"median|med|[pq]50",
    "mean": r"mean|avg|average",
    "min": r"min|minimum",
    "max": r"max|maximum",
}
_SUMMARY = re.compile(r"total|sum|best|worst|fastest|slowest|geomean|gmean|overall")
_VOCABULARY = re.compile("|".join([*_TELLING.values(), *_SUGGESTIVE.values(), *_STATISTICS.values(), _SUMMARY.pattern]))
_TIME = re.compile(r"times?|timings?|latency|latencies|lat|duration|runtime|elapsed|walltime")
_FILLER = re.compile(r"in|of|the|is|better|abs|absolute|num|usage|used|value|units?|exec|execution")

_TIME_UNIT = r"(?<![\w/])([nuμm]?s|sec)"
# In order, on the caption in lower case. They make one word of what is one thing.
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"['’]s\b|\bw/o?|lower is better", " "),
        (r"\((?:speed|performance)\)", " "),
        (r"\((?:w|mw)\)", "(watts)"),
        (r"\((?:j|mj)\)", "(joules)"),
        (r"\(ps\)", "(picoseconds)"),
        # As pandas calls its quantiles.
        (r"^(\d\d?)%$", r"p\1"),
        (r"higher is better", "throughput"),
        (r"\b(speed|slow|geo|std|compile)[ .-]?(up|down|mean|dev|time)\b", r"\1\2"),
        (r"\b(?:grand|row|sub) ?total\b", "total"),
        (r"^(column|series) (?=\d)", r"\1"),
        # Names of implementations that hold one of the words above.
        (r"\b(max|min|avg|mean|mem|memory|low|reduce)[ -](autotune|pool\w*|eff\w*|rank|overhead)", r"\1\2"),
        (r"\b(soft|arg|sparse|deep)[ -](max|min|speed)\b", r"\1\2"),
        (r"\b(delta|power|max|index)[ -](net|rule|infer|text|select|add|put)\b", r"\1\2"),
        (r"\b(torch|tl|np|jnp|cp|\d+)\.(?=[a-z])|::", r"\1"),
        # A parameter, as in rank=8 or 48 KB.
        (r"(\w+) ?= ?(?=\w)", r"\1"),
        (r"(\d) (warps|stages|threads)", r"\1\2"),
        (r"(?<![\w.])([\d.]+) ?(%|×|[kmgt]i?b\b)", r"\1"),
        (r" ?(?:/| per ) ?(?:s|sec|second)\b|(?<=\b[kmgt]b) s\b|(?<=\btok) s\b|(?<=\btokens) s\b", "/s"),
        (rf"{_TIME_UNIT}(?:/| per )(?:it|iter|iteration|call|op|step|run|launch|loop|batch|kernel)\b", r"\1"),
        (rf"{_TIME_UNIT}(?:/| per )(?![gt]flop|[gt]b/s|[nuμm]s\b)", r"\1 peritem "),
    )
]
_WORD = re.compile(r"[^\W_]+(?:/[mun]?s\b)?|[%±×]")
_SCALED = re.compile(r"[(\[][^()\[\]]*(?:\b1e-?\d|\b10\^|\b[x×] ?10|\b10+ ?[nuμm]?s\b)")


@dataclass(frozen=True, kw_only=True)
class Caption:
    # The words that say whose figures these are: `triton` of `triton_std_ms`.
    name: tuple[str, ...]
    # None where it says nothing of that.
    metric: Metric | None = None
    unit: Unit | None = None
    # What a word suggests that may as well be part of the name.
    suggested_metric: Metric | None = None
    suggested_unit: Unit | None = None
    statistic: str | None = None
    is_summary: bool = False
    # It has a word such as "time" or "latency".
    says_time: bool = False
    # It names several units, or a multiple of one, and does not settle which holds.
    has_unclear_unit: bool = False


@lru_cache(2048)
def read_caption(text: str) -> Caption:
    front, label = _words(text)
    words = front + label
    units, suggested_unit = _units(front, label)
    # Triton puts one label after every line's name, so the name decides where it says anything.
    units_in_name, _ = _units(front, label=[])
    told = _find(_TELLING, front) or _other_metric(units_in_name) or _find(_TELLING, label)
    terms = [word for word in words if not (unit_named(word) or _TIME.fullmatch(word) or _FILLER.fullmatch(word))]
    ends = terms[-1:] + terms[:1]
    name = tuple(word for word in terms if not _VOCABULARY.fullmatch(word))
    # A label of nothing but such words, as in `Triton (peak memory)`, is no part of the name.
    suggested = _find(_SUGGESTIVE, ends if name else terms[::-1])
    if not told and not set(label) & set(name) and not any(map(_is_time, label)):
        told = _find({metric: _SUGGESTIVE[metric] for metric in (Metric.MEMORY, Metric.RATIO)}, label)
    # People write "Throughput (GB/s)".
    if told in RATES and not any(unit.metric is told for unit in units):
        told = next((unit.metric for unit in units if unit.metric in RATES), told)
    if told:
        units = [unit for unit in units if unit.metric is told][:1]
    elif len(units) > 1 and any(map(_is_time, front)):
        units = [unit for unit in units if unit.metric is Metric.LATENCY] or units
    elif _other_metric(units) and not any(unit.metric is Metric.LATENCY for unit in units):
        units = units[:1]
    is_unclear = len(units) > 1 or bool(_SCALED.search(text))
    unit = units[0] if units and not is_unclear else None
    return Caption(
        name=name,
        metric=told or (unit.metric if unit else None),
        unit=unit,
        suggested_metric=suggested,
        suggested_unit=suggested_unit,
        statistic=next((each for word in ends for each, way in _STATISTICS.items() if re.fullmatch(way, word)), None),
        is_summary=not name and any(map(_SUMMARY.fullmatch, terms)),
        says_time=any(map(_TIME.fullmatch, words)),
        has_unclear_unit=is_unclear,
    )


def metric_called(name: Sequence[str]) -> Metric | None:
    """What a column may hold whose whole name is these words."""
    metrics = [next((metric for metric, way in _ALONE.items() if re.fullmatch(way, word)), None) for word in name]
    return metrics[0] if metrics and all(metrics) else None


def _words(text: str) -> tuple[list[str], list[str]]:
    """Those before the first bracket, and those from there on."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", text).casefold()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    front, _, label = text.replace("[", "(").partition("(")
    return _WORD.findall(front), _WORD.findall(label)


def _units(front: list[str], label: list[str]) -> tuple[list[Unit], Unit | None]:
    """The units that it names, and one that it may name: `triton_s` and `ms_deform_attn` can be mere names."""
    says_time = any(map(_TIME.fullmatch, front))
    named, suggested = [], None
    for word in front:
        if unit := unit_named(word):
            is_suffix = word == front[-1] and (word != "s" or len(front) == 1)
            if unit.metric is not Metric.LATENCY or says_time or is_suffix:
                named.append(unit)
            else:
                suggested = unit
    return list(dict.fromkeys([*named, *filter(None, map(unit_named, label))])), suggested


def _other_metric(units: Sequence[Unit]) -> Metric | None:
    return next((unit.metric for unit in units if unit.metric is not Metric.LATENCY), None)


def _find(vocabulary: Mapping[Metric, str], words: Sequence[str]) -> Metric | None:
    known = filter(_VOCABULARY.fullmatch, words)
    return next((metric for word in known for metric, way in vocabulary.items() if re.fullmatch(way, word)), None)


def _is_time(word: str) -> bool:
    unit = unit_named(word)
    return unit.metric is Metric.LATENCY if unit else bool(_TIME.fullmatch(word))
