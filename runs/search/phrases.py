"""Rewrites what people say as the filters that it means: "hugging face" is `by:huggingface`."""

import re
import unicodedata
from collections.abc import Callable

from runs.search import makers
from runs.search.model_names import MODEL_NAME, model_key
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
    "experts": "(?:num )?experts",
    "top_k": "top k",
    "window": "window(?: size)?",
    "kernel_size": "kernel size",
    "tp": "tp|tensor parallel(?:ism)?",
    "ep": "ep|expert parallel(?:ism)?",
}
_AXIS_NAMES = {name: re.compile(makers.pattern_of(spellings)) for name, spellings in _SPOKEN_AXES.items()}
# These follow their number as often as they come before it: "32 heads", "4k context".
_COUNTED_AXES = ("kv_heads", "heads", "tokens", "experts")
_SOMETIMES_COUNTED_AXES = ("context", "seq", "vocab", "hidden", "batch", "window")
_ENDS_A_SIZE = r"(?!\w|[.,][0-9]|\s*[x*]\s*[0-9])"


def _anywhere(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def _phrase(spellings: str) -> re.Pattern[str]:
    """A space stands for any separator or none. Nothing matches within a filter such as `operation:liger-rope`."""
    return _anywhere(rf"(?<![\w:/.=-]){makers.pattern_of(spellings)}(?![a-z0-9:=])[-_.]?")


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
    (_anywhere(r"(?<![\w.:])(?:torch\.)?(?:nn\.functional|nn|F)\.(?=[a-z])"), ""),
    (_anywhere(r"(?<![\w.:])torch\.(?!compile)(?=[a-z])"), ""),
    (_anywhere(r"(?<=[a-z])['’](?:s|re|m|ve|d)\b"), ""),
    (_anywhere(r"\bmodel_config\s*=\s*"), ""),
    (_anywhere(r"\bproblem[ _#]*([0-9]{1,4}),? (?:(?:of|in|from) )?(?:kernelbench )?level ?([0-9])\b"), r"level\2/\1"),
    (_anywhere(r"\bkernel ?bench,? ([0-9])[/.-]([0-9]{1,3})\b"), r"level\1/\2"),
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
    (_phrase("feed forward"), "ffn "),
    (_phrase("long (?:context|sequence)s?(?! [0-9])"), "variant:long-context "),
    (_phrase("(expert|tensor) parallel(?:ism)?(?! [=:]? [0-9]|ism)"), r"variant:\1-parallel "),
    (_phrase("sgemm"), "fp32 gemm "),
    (_phrase("hgemm"), "fp16 gemm "),
    (_phrase("dgemm"), "fp64 gemm "),
    (_phrase("w4a16"), "int4 weights only "),
    (_phrase("fp4"), "nvfp4 "),
    (_phrase("(?:memory|compute) (?:bound|bandwidth)|speed of light|tensor cores?|state of the art"), " "),
    (_anywhere(r"^top[ -]?[0-9]{1,2} (?!.*\b(?:moe|experts)\b)"), ""),
    (_anywhere(r"\btop[ -]?([0-9]{1,2})\b"), r"top_k=\1"),
]
_NAMES: list[_Rule] = [
    *(
        (_phrase(rf"(?:{spellings}) v?([0-9]{{1,2}}\.[0-9]{{1,2}}(?:\.[0-9]{{1,2}})?)(?:rc[0-9]+)?"), rf" by:{key}-\1 ")
        for key, (_, spellings) in makers.PROJECTS.items()
    ),
    *((_phrase(spellings), f" by:{key} ") for key, (_, spellings) in (makers.PARTS | makers.PROJECTS).items()),
    (_anywhere(rf"(?<![\w:/.=-]){MODEL_NAME}"), lambda found: f" model:{model_key(found[0])} "),
    (
        _phrase(f"{makers.LANGUAGE_MODEL}(?: 20[0-9]{{2}} [0-9]{{2}} [0-9]{{2}})?"),
        lambda found: f" by:{re.sub('^open.?ai.?|^chat', '', found[0].lower()).strip('-_. ').replace(' ', '-')} ",
    ),
    *((_phrase(spellings), f" host:{key} ") for key, spellings in HOSTS.items()),
    (_phrase("(?:ada )?lovelace"), " generation:ada "),
    *((_phrase(re.sub("(?=[0-9])", " ", name)), f" generation:{name} ") for name in GENERATIONS),
    (_phrase("sm ([0-9]{2,3})a?"), r" generation:sm_\1 "),
    (_phrase("(gfx[0-9]{2}[0-9a])"), r" generation:\1 "),
    (_phrase("amd|rocm|hip"), " vendor:amd "),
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
    (_anywhere(rf"(?<![\w:=-])([mnk]) ?({SIZE}){_ENDS_A_SIZE}"), r" \1=\2 "),
    (_anywhere(rf"(?<![\w:=.,/#-])(?<!rtx )(?<!level ){SIZE}(?:,? {SIZE}){{2,}}(?![\w.])"),
     lambda found: re.sub(",? ", "x", found[0])),
]  # fmt: skip
# A convolution's 3x3 is its kernel, and no input's shape.
_KERNEL_SIZE = _anywhere(r"(?<![\wx])([0-9]|1[01])(?: ?x ?\1){1,2}(?![\wx])")
_QUOTED_MAKER = _anywhere(r'\bby:"[^"]*"')


def as_filters(text: str) -> str:
    """A name in quotes after `by:` is left as it is."""
    plain = unicodedata.normalize("NFKC", text.replace("³", "^3")).replace("×", "x")
    return " ".join([_rewritten(_QUOTED_MAKER.sub(" ", plain)), *_QUOTED_MAKER.findall(plain)])


def _rewritten(text: str) -> str:
    for pattern, replacement in (*_SPELLINGS, *_NAMES, *_AXES):
        text = pattern.sub(replacement, text)
    if re.search("conv|pool", text, re.IGNORECASE):
        text = _KERNEL_SIZE.sub(_kernel_size, text)
    return text


def _kernel_size(found: re.Match[str]) -> str:
    has_dimensions = re.search("[123]d", found.string, re.IGNORECASE)
    return f"kernel_size={found[1]}" + ("" if has_dimensions else f" {found[0].lower().count('x') + 1}d")


def spoken_words() -> set[str]:
    """Words that these rules know, and that a typing mistake may mean."""
    axes = "batch vocab hidden heads context tokens experts window sequence length intermediate"
    names = "huggingface hugging deepspeed pytorch tensorrt vllm sglang trtllm compile eager inductor triton cutlass"
    others = "deepgemm flashmla claude gemini memory nvidia together"
    return {*f"{axes} {names} {others}".split(), *(name.lower() for name in GENERATIONS)}
