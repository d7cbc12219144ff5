"""From what was typed to filters. Nothing here touches the database."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from runs.search.filters import DTYPE_FAMILIES, Filter, Query
from runs.search.index import facets, makers
from runs.search.reading.model_names import models_meant
from runs.search.reading.phrases import SIZE, as_filters
from runs.search.reading.stop_words import COMPARING_WORDS, without_stop_words
from runs.search.words import pieces_of, respell
from runs.vocabulary.dtypes import DTYPES
from runs.vocabulary.generations import GENERATIONS
from runs.vocabulary.gpus import GPUS
from runs.vocabulary.primitives import PASSES, PRIMITIVES, VARIANTS

MAX_LENGTH = 500
MAX_FILTERS = 32
_TOKEN = re.compile(
    rf"""(?P<reference>\b(?:level|lvl|l)\s?[0-9]{{1,2}},?\s?
            (?:/|[-_ ]?(?:problem|task|p)\s?\#?|\s?\#|(?<=level[0-9])[- ]|(?<=l[1-3])[-_]|(?<=level\s[0-9])\s)
            \s?[0-9]{{1,4}}(?![0-9a-z])(?:_\S*)?)
    |\blevel\s?(?P<level>[0-9])(?![\w.])
    |(?:shape:\s*)?(?P<shape>[\[(]\s*{SIZE}(?:\s*[,x*]\s*{SIZE})*,?\s*[\])]
        |(?<![\w.]){SIZE}(?:\s*[x*]\s*{SIZE}|,{SIZE})+(?!\w)|(?<=shape:){SIZE}(?!\w))
    |(?P<key>[a-z]+):\s*(?P<value>"[^"]*"|[^\s,]+)
    |(?P<axis>[a-z_][a-z0-9_]{{0,40}})\s*=\s*(?P<size>{SIZE})(?!\w|\.[0-9])
    |(?P<plain>[^\s,;?!"'()\[\]]+)""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
# Read as words, the letters of an id that names nothing would find something.
_IDENTIFIER = re.compile(
    r"(?:run )?(?P<id>sha256:[0-9a-f]+|[0-9a-f]{8}-[0-9a-f]{4}[-0-9a-f….]*|0[0-9a-f]{7}|(?=[0-9]*[a-f])[0-9a-f]{12,})…?"
)
_SOURCE_NAMES = dict.fromkeys(["gpumode", "kernelbot"], "gpumode-kernelbot")
_PASS_NAMES = {
    **{name: name for name in PASSES},
    "fwd": "forward",
    **dict.fromkeys(["bwd", "backwards", "backprop", "gradient", "gradients"], "backward"),
}
_GPU_DETAILS = re.compile(r"pcie|sxm|nvl|ac|server|hbm[0-9]e?|[0-9]{1,3}gb")
_TERMS_OF_GPUS = [facets.hardware_terms(gpu.hardware) for gpu in GPUS]
_KNOWN_GPUS = {term for terms in _TERMS_OF_GPUS for term in terms}
# Nobody may have measured on these, and the answer should then say that the GPU differs.
_OTHER_GPUS = re.compile(
    r"mi[0-9]{2,3}[ax]?|g[bh][23]00|[abh][1-9]00|h20|a10g?|a[34]0|[pv]100|t4|l[24]0s?|a[456]000|[2-5]0[6-9]0(?:ti)?"
    r"|tpu(?:v[0-9][ep]?)?|gaudi[23]?|trainium2?|cpu"
)
_OTHER_DTYPES = re.compile(r"(?:tf|nf|mxfp|fp|u?int)[0-9]{1,2}|w[0-9]a[0-9]{1,2}")
_GENERATION_LABELS = {name.lower(): name for name in GENERATIONS}


def parse(text: str, names: Collection[str] = ()) -> Query:
    """`names` holds the catalog's `gpu:` and `source:` terms, which may be typed without their prefix."""
    if found := _IDENTIFIER.fullmatch(text.strip().lower()):
        identifier = found["id"]
        label = f"{identifier[:19]}…" if len(identifier) > 22 else identifier
        return Query([Filter(f"ref:{identifier}", label, identifier)])
    filters: list[Filter] = []
    sides: list[list[str]] = [[]]
    brands: list[str] = []
    follows_gpu = False
    for token in _TOKEN.finditer(as_filters(text)):
        word = (token["plain"] or "").lower()
        read = _filter_of_word(word, names) if word else _filter_of_syntax(token, names)
        if follows_gpu and _is_gpu_detail(word):
            filters[-1] = _gpu(f"{filters[-1].value} {word}")
            continue
        # "RTX PRO 6000 Blackwell" is one name.
        if follows_gpu and read and read.kind == "generation" and _is_of_generation(filters[-1], read):
            continue
        follows_gpu = read is not None and read.kind == "gpu"
        if read:
            filters.append(read)
        elif word.rstrip(".") in COMPARING_WORDS:
            sides.append([])
        elif word in facets.BRAND_WORDS:
            brands.append(word)
        else:
            sides[-1] += pieces_of(token[0])
    # "GeForce" adds nothing to "3090". By itself it names GPUs that the index cannot tell from others.
    if brands and not any(each.kind == "gpu" for each in filters):
        filters.append(_unsupported(" ".join(brands)))
    return _query_of([respell(pieces) for pieces in sides], filters)


def _query_of(sides: list[list[str]], filters: list[Filter]) -> Query:
    words = [word for side in sides for word in side]
    # Whoever asks for FlashAttention asks about attention, also if nobody has timed that version.
    if any(makers.is_attention_library(each.value) for each in filters if each.kind == "by") and "mla" not in words:
        words.append("attention")
    meant = without_stop_words(words)
    query = Query(hints=[word for word in words if word not in meant])
    if len(sides) > 1:
        query.hints.append("vs")
        query.sides = list(map(without_stop_words, sides))
    query = query.changed(adding=[*(Filter.of("word", word) for word in meant), *filters])
    # "NVIDIA H100" says no more than "H100".
    implied = query.of_kind("vendor") if query.of_kind("gpu", "generation") else []
    # Nor does "quantized fp8" say more than "fp8".
    families = [each for each in query.of_kind("dtype") if each.text in DTYPE_FAMILIES]
    implied += families if families != query.of_kind("dtype") else []
    counts = [each for each in query.of_kind("axis") if each.value.startswith("gpus=")]
    kept = query.changed(without=[*implied, *counts]).filters[:MAX_FILTERS]
    return replace(query, filters=kept, gpu_count=query.axes.get("gpus", 1))


def _filter_of_syntax(token: re.Match[str], names: Collection[str]) -> Filter | None:
    if token["reference"]:
        level, number = map(int, re.findall("[0-9]+", token["reference"])[:2])
        problem = f"level{level}/{number}"
        return Filter(f"ref:{problem}", label=problem, text=problem)
    if token["level"]:
        return Filter(f"ref:level{token['level']}", f"level {token['level']}", f"operation:level{token['level']}")
    if token["shape"]:
        sizes = list(_sizes(token["shape"]))
        return Filter(facets.shape_term(sizes), "×".join(map(str, sizes)), facets.shape_term(sizes))
    if token["axis"]:
        return Filter.of_axis(token["axis"].lower(), next(_sizes(token["size"])))
    key = token["key"].lower()
    if key == "by":
        return _maker(token["value"].strip('"')[:100])
    if key == "unsupported":
        return _unsupported(token["value"].strip('"')[:100])
    value = re.sub(r"[^a-z0-9_.-]+", "-", token["value"].lower()).strip("-")[:100]
    return _filter_of_key(key, value, names) if value else None


def _filter_of_key(key: str, value: str, names: Collection[str]) -> Filter | None:
    match key:
        case "gpu":
            return _gpu(value)
        case "dtype":
            return _dtype(value.removeprefix("torch."))
        case "pass" if value in _PASS_NAMES:
            return _filter_of_word(value, ())
        case "trust":
            return Filter.of("trust", value, f"at least {value.capitalize()}")
        case "operation":
            return Filter(f"ref:{value}", value, f"operation:{value}")
        case "family":
            return Filter.of("family", "gemm" if value == "matmul" else value)
        case "source":
            return Filter.of("source", _source(value, names) or value)
        case "host":
            return Filter.of("host", value, value.upper() if len(value) <= 3 else value.capitalize())
        case "generation":
            return Filter.of("generation", value, _GENERATION_LABELS.get(value, value))
        case "vendor":
            return Filter.of("vendor", value, value.upper())
        case "model":
            models = models_meant(value)
            return Filter.of("model", value, models[0].title if len(models) == 1 else value)
        case "primitive" if value in PRIMITIVES:
            return Filter.of("primitive", value, PRIMITIVES[value].title)
        case "variant":
            return Filter.of("variant", value, (VARIANTS | facets.SHAPE_VARIANTS).get(value, value))
        case "figure" if value == "memory":
            return Filter.of("figure", value, "peak memory")
    return None


def _unsupported(phrase: str) -> Filter:
    """Nothing has its term, so no answer is exact."""
    return Filter(f"unsupported:{makers.key_of(phrase)}", phrase, phrase)


def _maker(name: str) -> Filter | None:
    if not (key := makers.key_of(name)):
        return None
    name = name.replace('"', "")
    project, _, version = name.partition("-")
    versioned = f"{label} {version}" if (label := makers.label_of(project)) and version[:1].isdigit() else name
    return Filter(f"by:{key}", makers.label_of(key) or versioned, f"by:{name}" if name.isalnum() else f'by:"{name}"')


def _source(word: str, names: Collection[str]) -> str | None:
    spellings = (word, re.sub("[-_](kernels?|bench)$", "", word), _SOURCE_NAMES.get(word))
    return next((each for each in spellings if f"source:{each}" in names), None)


def _filter_of_word(word: str, names: Collection[str]) -> Filter | None:
    word = word.rstrip(".:")
    if word in DTYPES or word in DTYPE_FAMILIES or _OTHER_DTYPES.fullmatch(word):
        return _dtype(word)
    if word in _PASS_NAMES:
        return Filter.of("pass", _PASS_NAMES[word], PASSES[_PASS_NAMES[word]])
    if word in facets.LEVELS:
        return Filter.of("trust", word, f"at least {word.capitalize()}")
    if source := _source(word, names):
        # Without its prefix, the name may also be a maker's.
        return Filter(f"source:{source}", source, word)
    model = next(iter(facets.gpu_words(word)), "")
    is_known = f"gpu:{model}" in _KNOWN_GPUS or f"gpu:{model}" in names
    if (is_known and re.search("[0-9]", model)) or _OTHER_GPUS.fullmatch(model):
        return _gpu(word)
    if re.fullmatch(SIZE, word) and (size := next(_sizes(word))) >= facets.SMALLEST_BARE_SIZE:
        return size_filter(size)
    return None


def _dtype(word: str) -> Filter:
    if family := DTYPE_FAMILIES.get(word):
        return Filter(f"dtype:{family[0]}", family[0], word)
    # The index has one name for all forms of FP8. Taken for it, the rare one would be answered by the usual one.
    return Filter.of("dtype", "fp8_e5m2" if "e5m2" in word else DTYPES.get(word, word))


def size_filter(size: int) -> Filter:
    return Filter(f"size:{size}", f"a size of {size}", str(size))


def _gpu(text: str) -> Filter:
    words = facets.gpu_words(text) or ["unknown"]
    model = next((word for word in words if re.search("[0-9]", word) and not _GPU_DETAILS.fullmatch(word)), words[0])
    term = facets.gpu_term(model, [word for word in words if word != model][:3])
    return Filter(term, term.removeprefix("gpu:").replace("-", " ").upper().replace("PCIE", "PCIe"), term)


def _is_of_generation(gpu: Filter, generation: Filter) -> bool:
    return any({gpu.term, generation.term} <= terms for terms in _TERMS_OF_GPUS)


def _is_gpu_detail(word: str) -> bool:
    details = facets.gpu_words(word)
    return bool(details) and all(map(_GPU_DETAILS.fullmatch, details))


def _sizes(text: str) -> Iterator[int]:
    for digits, suffix in re.findall(r"([0-9]+)([kK]?)", text):
        yield int(digits) * (1024 if suffix else 1)
