"""Rewrites what people say as the filters that it means: "hugging face" is `by:huggingface`."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from kernelindex.lib.batches import batched
from runs.search.index import makers
from runs.search.reading.model_names import MODEL_NAME, model_key
from runs.vocabulary.generations import GENERATIONS

_Rule = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]
SIZE = r"[0-9]{1,12}[kK]?"
HOSTS = {
    "modal": "modal",
    "together": "together(?: ai)?",
    "lambda": "lambda(?: labs?)?",
    **{name: name for name in ("nebius", "runpod", "coreweave", "aws", "gcp", "azure", "colab")},
}
_SPOKEN_AXES = {
    "batch": "bsz?|batch(?: size)?",
    "vocab": "vocab(?:ulary)?(?: size)?",
    "hidden": "hidden(?: (?:size|dim(?:ension)?))?|d model",
    "intermediate": "(?:intermediate|ffn)(?: (?:size|dim))?",
    "head_dim": "head (?:dim(?:ension)?|size)|hdim",
    "kv_heads": "(?:num )?kv heads?",
    "heads": "(?:num )?(?:q |query |attention )?heads",
    "seq": "seq(?: len(?:gth)?)?|sequence(?: length)?|length",
    "context": "(?:context|ctx)(?: len(?:gth)?)?|kv len(?:gth)?",
    "tokens": "(?:num )?tokens?",
    "rows": "rows",
    "columns": "col(?:umn)?s",
    "experts": "(?:num )?experts",
    "top_k": "top k",
    "window": "window(?: size)?",
    "kernel_size": "kernel size",
    "tp": "tp|tensor parallel(?:ism)?",
    "ep": "ep|expert parallel(?:ism)?",
}
_AXIS_NAMES = {name: re.compile(makers.pattern_of(spellings)) for name, spellings in _SPOKEN_AXES.items()}
# These follow their number as often as they come before it: "32 heads", "4k context".
_COUNTED_AXES = ("kv_heads", "heads", "tokens", "experts", "rows", "columns")
_SOMETIMES_COUNTED_AXES = ("context", "seq", "vocab", "hidden", "batch", "window")
_WORD_START = r"(?<![\w:/.=-])"
_ENDS_A_SIZE = r"(?!\w|[.,][0-9]|\s*[x*]\s*[0-9])"


def _anywhere(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def _phrase(spellings: str) -> re.Pattern[str]:
    """A space stands for any separator or none. Nothing matches within a filter such as `operation:liger-rope`."""
    return _anywhere(rf"{_WORD_START}{makers.pattern_of(spellings)}(?![a-z0-9:=])[-_.]?")


def _any_of(rules: Iterable[_Rule]) -> re.Pattern[str]:
    patterns = [pattern.pattern for pattern, _ in rules]
    phrases = "|".join(each.removeprefix(_WORD_START) for each in patterns if each.startswith(_WORD_START))
    others = [each for each in patterns if not each.startswith(_WORD_START)]
    return _anywhere("|".join([f"{_WORD_START}(?:{phrases})", *others]))


def axis_meant(name: str) -> str:
    """`num_heads` is "heads"."""
    return next((axis for axis, spellings in _AXIS_NAMES.items() if spellings.fullmatch(name)), name)


def _axis_after(name: str) -> _Rule:
    def as_filter(found: re.Match[str]) -> str:
        # `num_heads=32` may be a source's own name for its axis.
        return found[0] if re.match(r"\w+\s*=", found[0]) else f" {name}={found[1]} "

    spellings = makers.pattern_of(_SPOKEN_AXES[name])
    return _anywhere(rf"(?<![\w:=-]){spellings}(?:\s*[:=]\s*|\s+of\s+|[\s-]*)({SIZE}){_ENDS_A_SIZE}"), as_filter


def _axis_before(name: str) -> _Rule:
    spellings = makers.pattern_of(_SPOKEN_AXES[name])
    return _anywhere(rf"(?<![\w:=.,x*-])({SIZE})[ -]{spellings}(?![\w=])"), rf" {name}=\1 "


def _product(found: re.Match[str]) -> str:
    """The second matrix may be written transposed, as a linear layer stores it."""
    m, k, rows, columns = found.groups()
    return f" gemm {m}x{columns if rows == k else rows}x{k} " if k in (rows, columns) else found[0]


def _author(found: re.Match[str]) -> str:
    """A model that is served can also have written a kernel."""
    return f" by:{found[1].replace(' ', '-')} "


def _counted_axes(found: re.Match[str]) -> str:
    """ "32 heads 8 kv heads" begins with a number, so each number belongs to the name after it."""
    text = found[0]
    for pattern, replacement in _BEFORE:
        text = pattern.sub(replacement, text)
    return text


_BEFORE = [_axis_before(name) for name in (*_COUNTED_AXES, *_SOMETIMES_COUNTED_AXES)]
_ANY_AXIS = makers.pattern_of("|".join(_SPOKEN_AXES[name] for name in _COUNTED_AXES))
_MATRIX = rf"[\[(]({SIZE}) ?[,x] ?({SIZE})[\])]"
_GPU = r"(?:rtx ?|mi|g?[abhl])[0-9]{1,4}[a-z]?"

_SPELLINGS: list[_Rule] = [
    # A comma before three digits separates thousands, unless the number is one of a list: [8,512] and 4,512,512.
    (_anywhere(r"(?<![0-9,\[(:])([0-9]{1,2}|1[0-9]{2}),([0-9]{3})(?![0-9]|,[0-9])"), r"\1\2"),
    (_anywhere(r"(?<=[\[(])([0-9]{1,3}),([0-9]{3})(?=,\s|\s*x)"), r"\1\2"),
    (_anywhere(rf"(?<![\w.])({SIZE}) ?(?:\^ ?3|\*\*3|cubed)(?!\w)"), r"\1x\1x\1"),
    (_anywhere(rf"{_MATRIX} ?(?:@|times|x) ?{_MATRIX}"), _product),
    (_anywhere(r"(?<=[0-9k]) by (?=[0-9])"), "x"),
    (_anywhere(rf"\bm ?= ?n ?= ?k ?= ?({SIZE})"), r"m=\1 n=\1 k=\1"),
    (_anywhere(r"\bm([0-9]{1,12})_?n([0-9]{1,12})_?k([0-9]{1,12})\b"), r"m=\1 n=\2 k=\3"),
    (_anywhere(rf"\blinear ?\(({SIZE}), ?({SIZE})(?:, ?bias=\w+)?\)"), r"linear k=\1 n=\2"),
    (_anywhere(r"(?<![\w.])(?:torch\._|_)?scaled[_ ]mm\b"), "quantized gemm"),
    (_anywhere(r"\b(level|problem)-(?=[0-9])"), r"\1 "),
    *((_phrase(f"level {name}"), f"level {number} ") for number, name in enumerate(["one", "two", "three"], 1)),
    (_anywhere(r"(?<![\w.:])(?:torch\.)?(?:nn\.functional|nn|F)\.(?=[a-z])"), ""),
    (_anywhere(r"(?<![\w.:])torch\.(?!compile)(?=[a-z])"), ""),
    (_anywhere(r"(?<=[a-z])['’](?:s|re|m|ve|d)\b"), ""),
    (_anywhere(r"\bmodel_config\s*=\s*"), ""),
    (_anywhere(r"\bproblem[ _#]*([0-9]{1,4}),? (?:(?:of|in|from) )?(?:kernelbench )?level ?([0-9])\b"), r"level\2/\1"),
    (_anywhere(r"\bkernel ?bench,? ([0-9])[/.-]([0-9]{1,3})\b"), r"level\1/\2"),
    # Each level has a problem of that number.
    (
        _anywhere(r"^(?!.*\b(?:level|lvl|l) ?[0-9])(.*?)\b(?:kernel ?bench|problem) #?([0-9]{1,3})(?![\w.])"),
        r"\1 level1/\2 level2/\2 level3/\2 ",
    ),
    (_anywhere(r"^[0-9]{1,3}_([a-z]\w+)(?:\.py)?"), r"kernelbench \1"),
    # These have the sizes of the models that they were distilled into.
    (_phrase("(?:deepseek ai/)?(?:deep seek )?r1 distill llama"), "llama 3 "),
    (_phrase("(?:deepseek ai/)?(?:deep seek )?r1 distill qwen"), "qwen 2.5 "),
    (_anywhere(rf"(?<![\w.])([1-9][0-9]?) ?x ?(?={_GPU}\b)"), r"gpus=\1 "),
    (_anywhere(rf"\b({_GPU}) ?x ?([1-9][0-9]?)\b"), r"\1 gpus=\2"),
    (_anywhere(rf"\bon ([1-9][0-9]?) (?={_GPU}\b)"), r"on gpus=\1 "),
    (_anywhere(r"(?<![\w.=-])([1-9][0-9]?) (?=gpus\b(?!=))"), r"gpus=\1 "),
    (_anywhere(r"\b(g?[abh][1-3]00)s\b"), r"\1"),
    (_anywhere(r"\b([abh][1-3]00)(?=sxm|pcie|nvl)"), r"\1 "),
    (_anywhere(r"\b([abh])[ -]([1-3]00)\b"), r"\1\2"),
    (_anywhere(r"\b(mi3[05][05])\b"), r"\1x"),
    (_anywhere(r"\b(fp|bf|int|float|bfloat)[ -](4|8|16|32|64)\b"), r"\1\2"),
    (_anywhere(r"\b(half|single|double)[ -]precision\b"), r"\1"),
    (_anywhere(r"\b(?:forward|fwd)\s*(?:\+|and|&|/|-|_)?\s*(?:backward|bwd)\b"), "full"),
    (_phrase("gpu mode(?: kernelbot)?|competitions?|contests?"), "gpumode "),
    (_phrase("kernel bench"), "kernelbench "),
    (_phrase("flash infer(?! bench)"), "flashinfer "),
    (_phrase("sq(?:uared)? relu|relu2"), "relu squared "),
    (_phrase("fp8 block(?: ?wise| scal(?:ed?|es|ing))?"), "fp8 blockwise "),
    (_phrase("((?:batch|instance) norm) [123]d"), r"\1 "),
    (_phrase("feed forward"), "ffn "),
    (_phrase("shared experts?"), "shared "),
    (_phrase("o proj"), "output projection "),
    (_phrase("ttft|time to first token"), "prefill "),
    (_phrase("tpot|itl"), "decode "),
    (_phrase("grace hopper"), "gh200 "),
    (_phrase("grace blackwell"), "gb200 "),
    (_phrase("blackwell ultra"), "b300 "),
    (_phrase("[dh]gx|nvl (?:36|72)"), " "),
    (_phrase("long (?:context|sequence)s?(?! [0-9])"), "variant:long-context "),
    (_phrase("(expert|tensor) parallel(?:ism)?(?! [=:]? [0-9]|ism)"), r"variant:\1-parallel "),
    (_phrase("sgemm"), "fp32 gemm "),
    (_phrase("hgemm"), "fp16 gemm "),
    (_phrase("dgemm"), "fp64 gemm "),
    (_phrase("w4a16"), "4bit weights only "),
    (_phrase("([48]) bits?"), r"\1bit "),
    (_phrase("quanti[sz]ed|low precision"), "quantized "),
    # Elsewhere "cuda" means any kernel for a GPU.
    (_anywhere(r"\b(?:vs\.?|versus|than|or) cuda\b|\bcuda (?:vs\.?|versus|or)(?= )"), " by:CUDA vs "),
    (_phrase("(?:memory|compute) (?:bound|bandwidth)|speed of light|tensor cores?|state of the art"), " "),
    (_phrase("not sure|no idea"), " "),
    (_anywhere(r"^top[ -]?[0-9]{1,2} (?!.*\b(?:moe|experts)\b)"), ""),
    (_anywhere(r"\btop[ -]?([0-9]{1,2})\b"), r"top_k=\1"),
]
_NAMES: list[_Rule] = [
    *(
        (_phrase(rf"(?:{spellings}) v?([0-9]{{1,2}}\.[0-9]{{1,2}}(?:\.[0-9]{{1,2}})?)(?:rc[0-9]+)?"), rf" by:{key}-\1 ")
        for key, (_, spellings) in makers.PROJECTS.items()
    ),
    *((_phrase(spellings), f" by:{key} ") for key, (_, spellings) in (makers.PARTS | makers.PROJECTS).items()),
    (_anywhere(rf"\b(?:written|generated) by ({MODEL_NAME})"), _author),
    (_anywhere(rf"(?<![\w:/.=-])({MODEL_NAME})[- ](?:written|generated)\b"), _author),
    (_anywhere(rf"(?<![\w:/.=-]){MODEL_NAME}"), lambda found: f" model:{model_key(found[0])} "),
    (
        _phrase(f"{makers.LANGUAGE_MODEL}(?: 20[0-9]{{2}} [0-9]{{2}} [0-9]{{2}})?"),
        lambda found: f" by:{re.sub('^open.?ai.?|^chat', '', found[0].lower()).strip('-_. ').replace(' ', '-')} ",
    ),
    (_phrase("open ai"), " by:gpt "),
    (_phrase("anthropic"), " by:claude "),
    *((_phrase(spellings), f" host:{key} ") for key, spellings in HOSTS.items()),
    (_phrase("(?:ada )?lovelace"), " generation:ada "),
    *((_phrase(re.sub("(?=[0-9])", " ", name)), f" generation:{name} ") for name in GENERATIONS),
    (_phrase("sm ([0-9]{2,3})a?"), r" generation:sm_\1 "),
    (_phrase("(gfx[0-9]{2}[0-9a])"), r" generation:\1 "),
    (_phrase("amd|rocm|hip|instinct"), " vendor:amd "),
    (_phrase("(apple)(?: silicon| m[1-9])?"), r" vendor:\1 "),
    (_phrase("(nvidia|intel)"), r" vendor:\1 "),
    (_phrase("(?:peak |gpu )?(?:memory|vram|mem)(?: (?:usage|use|footprint|efficient|savings?))?"), " figure:memory "),
]
_AXES: list[_Rule] = [
    _axis_after("batch"),
    (_anywhere(rf"(?<![\w:=.,x*-])(?<!dim )(?<!size )(?<!context )(?<!seq )(?<!len )(?<!length )(?<!hidden )"
               rf"(?:{SIZE}[ -]{_ANY_AXIS}\b,? ?)+(?! ?=)"), _counted_axes),
    *map(_axis_after, _SPOKEN_AXES),
    *_BEFORE,
    (_anywhere(rf"(?<![\w:=-])(dim|[mnk]) ?({SIZE}){_ENDS_A_SIZE}"), r" \1=\2 "),
    (_anywhere(rf"(?<![\w:=.,/#-])(?<!rtx )(?<!level ){SIZE}(?:,? {SIZE}){{2,}}(?![\w.])"),
     lambda found: re.sub(",? ", "x", found[0])),
]  # fmt: skip
# Most rules are for a name that the query lacks. One search rules out several, and looks only where words start.
_NAMES_IN_BATCHES = [(_any_of(batch), batch) for batch in batched(_NAMES, 10)]
# A convolution's 3x3 is its kernel, and no input's shape.
_KERNEL_SIZE = _anywhere(r"(?<![\wx])([0-9]|1[01])(?: ?x ?\1){1,2}(?![\wx])")
# As in the name that a driver prints for its GPU.
_TRADEMARK = _anywhere(r"(?<=[a-z])\((?:r|tm)\)|[®™]")
_QUOTED_MAKER = _anywhere(r'\bby:"[^"]*"')

# No filter says these. Read word by word, "other than vllm" would ask for vLLM, and "under 10 us" for a size.
_UNSUPPORTED = _anywhere(
    r"(?<![\w:/.=-])(?:(?:no|not|non|(?:is|are)n['’]?t|without|except|excluding|besides"
    r"|other than|instead of|apart from)[ -]"
    r"(?!(?:sure|know|idea|grad)\b)(?:(?:an?|the|by|for|from|in|on|using) )?[\w.]+"
    r"|(?:(?:under|below|over|above|within|at least|at most|[a-z]+ than) |[<>]=? ?)[0-9.]+ ?"
    r"(?:%|(?:[mnu]?s|[gt]flops?|[gmt]i?b)\b)"
    r"|(?:slowest|worst|least efficient)\b)"
)


def as_filters(text: str) -> str:
    """A name in quotes after `by:` is left as it is."""
    text = _TRADEMARK.sub(" ", text)
    plain = unicodedata.normalize("NFKC", text.replace("³", "^3")).replace("×", "x").replace("μs", "us")
    rest = _QUOTED_MAKER.sub(" ", plain)
    unsupported = [f'unsupported:"{phrase}"' for phrase in _UNSUPPORTED.findall(rest)]
    return " ".join([_rewritten(_UNSUPPORTED.sub(" ", rest)), *_QUOTED_MAKER.findall(plain), *unsupported])


def _rewritten(text: str) -> str:
    text = _following(_SPELLINGS, " ".join(text.split()))
    for any_of_them, rules in _NAMES_IN_BATCHES:
        if any_of_them.search(text):
            text = _following(rules, text)
    text = _following(_AXES, text)
    if re.search("conv|pool", text, re.IGNORECASE):
        text = _KERNEL_SIZE.sub(_kernel_size, text)
    return text


def _following(rules: Iterable[_Rule], text: str) -> str:
    for pattern, replacement in rules:
        if pattern.search(text):
            # The rules expect single spaces, also after one of them has written its own.
            text = " ".join(pattern.sub(replacement, text).split())
    return text


def _kernel_size(found: re.Match[str]) -> str:
    if found[1] == "1":
        return "pointwise"
    has_dimensions = re.search("[123]d", found.string, re.IGNORECASE)
    return f"kernel_size={found[1]}" + ("" if has_dimensions else f" {found[0].lower().count('x') + 1}d")


def spoken_words() -> set[str]:
    """Words that these rules know, and that a typing mistake may mean."""
    axes = "batch vocab hidden heads context tokens experts window sequence length intermediate"
    names = "huggingface hugging deepspeed pytorch tensorrt vllm sglang trtllm compile eager inductor triton cutlass"
    others = "deepgemm flashmla claude gemini memory nvidia together"
    return {*f"{axes} {names} {others}".split(), *(name.lower() for name in GENERATIONS)}
