"""The arithmetic and the memory traffic that a workload needs at the least. docs/users/roofline.md has the method."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from pydantic_core import from_json

from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkload
from runs.policy.formulas import Term, Terms, terms_of
from runs.vocabulary.dtypes import BYTES_PER_ELEMENT
from runs.vocabulary.kernelbench_counts import ModuleCounts, counts_of
from runs.vocabulary.mappings import case_of
from runs.vocabulary.primitives import PrimitiveCase

_COMPACT = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


@dataclass(frozen=True)
class Work:
    # Of matrix products and convolutions, by the dtype whose peak they run at. Nothing else comes near the peak.
    flops: Mapping[str, int]
    # Inputs, weights and outputs, each once.
    bytes: int
    # How the two come about, for a page. These are not stored.
    flops_formula: str = ""
    bytes_formula: str = ""

    @property
    def total_flops(self) -> int:
        return sum(self.flops.values())

    def to_json(self) -> str:
        return _COMPACT.encode([dict(self.flops), self.bytes])

    @classmethod
    def from_json(cls, text: str) -> Self:
        flops, size = from_json(text)
        return cls(flops, size)


def work_of(workload: AnyWorkload, operation: OperationSpec) -> Work | None:
    if case := case_of(workload, operation):
        return work_of_case(case)
    counted = counts_of(workload.spec, operation)
    return work_of_module(*counted) if counted else None


def work_of_case(case: PrimitiveCase) -> Work | None:
    if not (terms := terms_of(case)):
        return None
    return Work(_flops(terms), _total(terms.bytes), _formula(terms.flops), _formula(terms.bytes))


def work_of_module(counts: ModuleCounts, dtype: str) -> Work:
    """By PyTorch's defaults, cuDNN computes fp32 in TF32, and matrix products do not."""
    products = Term("matrix products", [(counts.product_flops, "")])
    cudnn = Term("convolutions and recurrent layers", [(counts.cudnn_flops, "")])
    flops = Counter({dtype: counts.product_flops}) + Counter({"tf32" if dtype == "fp32" else dtype: counts.cudnn_flops})
    floats = {"inputs": counts.input_floats, "weights": counts.weight_floats, "outputs": counts.output_floats}
    traffic = [Term(name, [(count, "values"), (BYTES_PER_ELEMENT[dtype], "B")]) for name, count in floats.items()]
    traffic.append(Term("integers", [(counts.integer_bytes, "B")]))
    return Work(dict(flops), _total(traffic), _formula([products, cudnn]), _formula(traffic))


def certain_reads(case: PrimitiveCase) -> int:
    """The bytes that any algorithm must read for it."""
    return _amounts_and_reads(case.key)[1]


def amounts_of(case: PrimitiveCase) -> Work | None:
    """Its work without the formulas, which take longer to write out than to work out."""
    return _amounts_and_reads(case.key)[0]


# Publishing asks for each workload of a batch, and then again for each run.
@lru_cache(4096)
def _amounts_and_reads(case_key: str) -> tuple[Work | None, int]:
    if not (terms := terms_of(PrimitiveCase.from_key(case_key))):
        return None, 0
    return Work(_flops(terms), _total(terms.bytes)), round(sum(term.certain_reads for term in terms.bytes))


def _flops(terms: Terms) -> dict[str, int]:
    return {terms.peak_dtype: _total(terms.flops)} if terms.flops else {}


def _total(terms: list[Term]) -> int:
    return round(sum(term.value for term in terms))


def _formula(terms: list[Term]) -> str:
    return " + ".join(str(term) for term in terms if term.value)
