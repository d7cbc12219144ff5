"""The terms under which hardware, workloads and cases are found."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import combinations

from runs.manifests.environment import Hardware
from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkloadBody, SuiteBody, dtypes_of
from runs.manifests.workload import OPAQUE
from runs.policy.evidence import MEANINGS
from runs.search.reading.model_names import model_key
from runs.vocabulary.dtypes import DTYPES
from runs.vocabulary.generations import generation_of
from runs.vocabulary.gpus import find_gpu
from runs.vocabulary.mappings.reading import settings_of
from runs.vocabulary.primitives import PrimitiveCase, variant_codes

BRAND_WORDS = frozenset(
    """nvidia geforce rtx gtx quadro tesla blackwell amd instinct radeon intel arc pro graphics
    edition""".split()  # noqa: SIM905
)
LEVELS = list(MEANINGS)
_AXIS_SPELLINGS = {
    "batch": "b bs bsz batch_size",
    "hidden": "h hidden_size hidden_dim",
    "seq": "s seq_len seqlen seq_length sequence_length",
    "vocab": "v vocab_size vocabulary",
}
_AXES = {other: axis for axis, others in _AXIS_SPELLINGS.items() for other in others.split()}
# Where only axes are published, people still write a shape: batch, then rows, then columns.
_ROWS = ("bt", "m", "t", "seq", "l")
_COLUMNS = ("hidden", "n", "vocab", "d")
_MOST_TENSORS = _MOST_AXES = 16
_LONGEST_TERM = 120
# A smaller number by itself is more likely part of a name, as in VGG 19.
SMALLEST_BARE_SIZE = 256
# A suite has this in place of its cases' sizes, since its figure is that of none of them.
SUITE_TERM = "workload:suite"
MEMORY_TERM = "figure:memory"
_LONG_CONTEXT = 16384
# Kinds of case that their axes tell apart.
SHAPE_VARIANTS = {
    "mha": "a KV head for each head",
    "gqa": "grouped KV heads",
    "mqa": "one KV head",
    "sliding-window": "a sliding window",
    "expert-parallel": "experts split between GPUs",
    "tensor-parallel": "each expert split between GPUs",
    "long-context": f"a context of {_LONG_CONTEXT} or more",
}


def axis_name(name: str) -> str:
    return _AXES.get(name, name)


def gpu_words(text: str) -> list[str]:
    text = re.sub(r"\((r|tm)\)", " ", text.lower())
    words = re.findall(r"[a-z0-9]+", re.sub(r"\b(rtx|gtx|(?:rtx)?pro(?=[0-9]))(?=[0-9a])", " ", text))
    return [re.sub(r"^sxm[0-9]$", "sxm", word)[:20] for word in words if word not in BRAND_WORDS]


def gpu_term(model: str, details: Iterable[str]) -> str:
    return "gpu:" + "-".join([model, *sorted(set(details))])


def hardware_terms(hardware: Hardware) -> set[str]:
    """The model, alone and with each choice of the words that tell its variants apart."""
    gpu = None if hardware.is_cpu else find_gpu(hardware.name)
    # The table's name comes first, since a driver may print only a PCI id.
    names = [gpu.hardware.name, hardware.name, *gpu.spellings] if gpu else [hardware.name]
    words = gpu_words(" ".join(names)) or ["unknown"]
    model = next((word for word in words if re.search("[0-9]", word)), words[0])
    details = [word for word in dict.fromkeys(words) if word != model][:3]
    terms = {gpu_term(model, chosen) for count in range(4) for chosen in combinations(details, count)}
    known = gpu.hardware if gpu else hardware
    terms |= {f"vendor:{known.vendor}", f"generation:{known.architecture}"}
    if generation := generation_of(known.architecture):
        terms.add(f"generation:{generation.lower()}")
    return terms | ({"gpu:cpu"} if hardware.is_cpu else set())


def host_terms(machine: str) -> set[str]:
    return {f"host:{word}" for word in re.findall("[a-z]{3,30}", machine.lower())[:4] if word != "runner"}


def selection_terms(dtype: str, pass_name: str, variant: str) -> set[str]:
    """What a primitive's case has besides its sizes. An FP8 cache or FP8 activations count as that dtype too."""
    codes = variant_codes(variant)
    dtypes = [dtype, *("fp8" for code in codes if code.startswith("fp8-"))]
    return {f"pass:{pass_name}", *(f"dtype:{name}" for name in dtypes if name), *(f"variant:{code}" for code in codes)}


def selection_kind(primitive: str) -> str:
    return f"selection-{primitive}"


def selection_term(case_key: str, device_id: str) -> str:
    """Such as `selection-gemm:nvidia-b200/forward/fp8/block-scales`."""
    primitive, _, choices = case_key.rpartition("/")[0].partition("/")
    return f"{selection_kind(primitive)}:{device_id}/{choices}"


def case_terms(case: PrimitiveCase) -> set[str]:
    terms = {f"primitive:{case.primitive}", *selection_terms(case.dtype, case.pass_name, case.variant)}
    return terms | size_terms(case.axes)


def size_terms(axes: Mapping[str, int]) -> set[str]:
    """What a primitive's case has by its sizes alone."""
    terms = set(shape_variant_terms(axes))
    for name, size in axes.items():
        terms |= {f"axis:{axis_name(name)}={size}", f"size:{size}"}
    return terms


def shape_variant_terms(axes: Mapping[str, int]) -> tuple[str, ...]:
    terms = []
    if axes.get("context", 0) >= _LONG_CONTEXT:
        terms.append("variant:long-context")
    if "ep" in axes:
        terms += ["variant:expert-parallel"] if axes["ep"] > 1 else []
        terms += ["variant:tensor-parallel"] if axes["tp"] > 1 else []
    if "window" in axes:
        terms.append("variant:mha" if axes["kv_heads"] == axes["heads"] else "variant:gqa")
        terms += ["variant:mqa"] if axes["kv_heads"] == 1 else []
        terms += ["variant:sliding-window"] if axes["window"] else []
    return tuple(terms)


def shape_term(sizes: Iterable[int]) -> str:
    return "shape:" + "x".join(map(str, sizes))


def workload_terms(operation: OperationSpec, workload: AnyWorkloadBody) -> set[str]:
    tensors = [tensor.shape for _, tensor in sorted(workload.tensors.items()) if tensor.dtype != OPAQUE][:_MOST_TENSORS]
    # Liger gives a benchmark's own `b` beside its model's `bsz`. Both are found, and the shorter name makes the shape.
    named = sorted(sorted(workload.axes.items())[:_MOST_AXES], key=lambda axis: -len(axis[0]))
    axes = [(axis_name(name), value) for name, value in named]
    shapes = tensors or _shapes_of_axes(dict(axes))
    if operation.spec.family == "gemm":
        shapes = [*shapes, *_products(tensors)]
        # A scaled product has more tensors than its two matrices.
        if workload.axes.keys() >= set("mnk"):
            shapes.append([workload.axes[name] for name in "mnk"])
    sizes = [value for _, value in axes] + [size for shape in tensors for size in shape]
    # A source that names no pass times the operation itself.
    label = operation.label("pass")
    terms = {
        *_dtype_terms(operation.title, *dtypes_of(workload, operation)),
        *map(shape_term, shapes),
        *[f"axis:{name}={value}" for name, value in axes],
        *[f"size:{size}" for size in set(sizes) if size >= SMALLEST_BARE_SIZE],
        f"pass:{label}" if label in ("backward", "full") else "pass:forward",
    }
    if isinstance(workload, SuiteBody):
        terms.add(SUITE_TERM)
    elif (kernel := (workload.scalars or {}).get("kernel_size")) and isinstance(kernel.value, int | float):
        terms |= {f"axis:kernel_size={int(kernel.value)}"} if kernel.value >= 1 else set()
    # Liger-Kernel names a model in place of its sizes.
    if isinstance(settings := settings_of(operation).get("settings"), dict) and "model_config" in settings:
        terms.add(f"config:{model_key(str(settings['model_config']))}")
    return {term for term in terms if len(term) <= _LONGEST_TERM}


def trust_terms(level: str) -> set[str]:
    return {f"trust:{each}" for each in LEVELS[: LEVELS.index(level) + 1]}


def as_text(terms: Iterable[str]) -> str:
    """With a space on both sides of each, so that LIKE finds whole terms."""
    return f" {' '.join(sorted(terms))} "


@lru_cache(256)
def _dtype_terms(title: str, *dtypes: str) -> tuple[str, ...]:
    return (
        *(f"dtype:{DTYPES.get(dtype, dtype)}" for dtype in dtypes),
        *(f"dtype:{dtype}" for dtype in dtypes if dtype == "fp8_e5m2"),
        # "FP8 quantization" reads fp32.
        *(f"dtype:{word}" for word in title.lower().split() if DTYPES.get(word) == word),
    )


def _shapes_of_axes(axes: dict[str, int]) -> list[list[int]]:
    rows = next((axes[name] for name in _ROWS if name in axes), None)
    flat = [[rows, axes[name]] for name in _COLUMNS if name in axes and rows is not None]
    return flat + [[axes["batch"], *shape] for shape in flat if "batch" in axes]


def _products(tensors: list[list[int]]) -> list[list[int]]:
    """MxNxK, whether or not the second matrix is stored transposed."""
    if [len(shape) for shape in tensors] != [2, 2]:
        return []
    (m, k), second = tensors
    return [[m, n, k] for inner, n in (second, second[::-1]) if inner == k]
