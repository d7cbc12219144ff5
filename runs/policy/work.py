"""The arithmetic and the memory traffic that a workload needs at the least. docs/roofline.md has the method."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkload
from runs.policy.formulas import Term, terms_of
from runs.vocabulary.mappings import case_of
from runs.vocabulary.primitives import PrimitiveCase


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
        return json.dumps([dict(self.flops), self.bytes], sort_keys=True, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        flops, size = json.loads(text)
        return cls(flops, size)


def work_of(workload: AnyWorkload, operation: OperationSpec) -> Work | None:
    case = case_of(workload, operation)
    return work_of_case(case) if case else None


def work_of_case(case: PrimitiveCase) -> Work | None:
    if not (terms := terms_of(case)):
        return None
    flops = {terms.peak_dtype: _total(terms.flops)} if terms.flops else {}
    return Work(flops, _total(terms.bytes), _formula(terms.flops), _formula(terms.bytes))


def _total(terms: list[Term]) -> int:
    return round(sum(term.value for term in terms))


def _formula(terms: list[Term]) -> str:
    return " + ".join(map(str, terms))
