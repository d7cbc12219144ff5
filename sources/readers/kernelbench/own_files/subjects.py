"""Which problem a result is of. The files give its number, and not the revision that was run."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any

from runs.manifests.base import Metadata
from runs.manifests.identity import canonical_json, digest_of_json, make_slug
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.workload import WorkloadCase
from sources.kit import build
from sources.kit.answers import DTYPE, stated
from sources.kit.pytorch import FLOATING_DTYPES, UNKNOWN_INPUTS, UNKNOWN_OUTPUTS
from sources.kit.reader import KnownProblem, Question, ReadRequest
from sources.readers.kernelbench.own_files.documents import shown
from sources.readers.kernelbench.own_files.problems import (
    FORMER_TITLES,
    RESIZED_AT,
    is_another_problem,
    name_key,
    next_change,
)

PROBLEMS = Question(
    "problems",
    "Revision of the problems",
    "The file does not say which it ran. Only runs of the catalog's revision can be rerun, and attached kernels "
    "imply it. An evaluation and its baseline are ranked together when both have the same answer.",
    choices=(
        ("unknown", "Unknown"),
        ("catalog", "The catalog's revision"),
        ("v0", "Version 0, before the resizing of July 2025"),
    ),
    is_required=False,
)
_UNKNOWN = "The file does not say which revision of the problem was run, so its inputs are unknown."
_ABSENT = "The catalog did not hold this KernelBench problem, so it is known only by its level and number."
_ANOTHER = "KernelBench has another problem under this number, so this one has a page of its own."
_EARLIER = "This is of the problem as it was before upstream changed it on {day}, and is ranked apart from later runs."
_CHANGED = "Upstream has changed this problem, and the file does not say which revision was run."
_STATED = "The file does not say which revision of the problem was run. Its sender says that it was this one."
_IMPLIED = "The file does not say which revision of the problem was run. A rerun uses the one in this catalog."


@dataclass(frozen=True)
class Subject:
    operation: OperationSpec
    workload: WorkloadCase
    remarks: tuple[str, ...]
    has_changed: bool = False
    # What tells it from today's problem of that number, so that neither supersedes the other.
    distinctions: tuple[str, ...] = ()


class Subjects:
    """Asks the catalog once for each level, and builds each problem's manifests once."""

    def __init__(
        self,
        request: ReadRequest,
        levels: set[int],
        observed_at: datetime,
        *,
        has_kernels: bool = False,
        has_former_names: bool = False,
    ) -> None:
        self._known = {level: request.find_level(level) for level in levels}
        self._dtype, self._answer = stated(request, DTYPE.key), stated(request, PROBLEMS.key)
        self._has_kernels = has_kernels
        # The checkout that was run is no newer than this.
        self._checkout_at = observed_at
        if has_former_names or self._answer == "v0":
            self._checkout_at = min(observed_at, RESIZED_AT - timedelta(seconds=1))
        self.of = cache(self._build)

    def _build(self, level: int, number: int, title: str | None = None) -> Subject:
        known, replaced_at = self._known[level].get(number), next_change(level, number, self._checkout_at)
        if not title and self._checkout_at < RESIZED_AT:
            title = FORMER_TITLES.get((level, number))
        family = "model" if level >= 3 else "other"
        if title and is_another_problem(level, number, title, known.operation.title if known else None):
            page = _page_by_name(level, number, title)
            return self._without_module(page, family, replaced_at, _ANOTHER, distinctions=(page.name,))
        if not known:
            return self._without_module(_page_by_number(level, number), family, replaced_at, _ABSENT)
        # The catalog has a resized problem. If upstream has edited that since, the catalog's is the older one.
        may_be_catalogs = not replaced_at or (known.has_changed and replaced_at > RESIZED_AT)
        if may_be_catalogs and self._answer == "catalog":
            return Subject(*_cast(known, self._dtype), (_STATED,), known.has_changed)
        if may_be_catalogs and self._has_kernels and not (self._answer or known.has_changed):
            return Subject(*_cast(known, self._dtype), (_IMPLIED,))
        remark = _CHANGED if known.has_changed else _UNKNOWN
        return self._without_module(known.operation.metadata, known.operation.spec.family, replaced_at, remark)

    def _without_module(
        self, page: Metadata, family: str, replaced_at: datetime | None, remark: str, distinctions: tuple[str, ...] = ()
    ) -> Subject:
        revision, remarks = "unknown", [remark]
        if replaced_at:
            revision = f"before {replaced_at:%Y-%m-%d}"
            remarks.append(_EARLIER.format(day=f"{replaced_at:%Y-%m-%d}"))
            distinctions = (*distinctions, revision)
        labels = {**(page.labels or {}), "variant": f"revision {revision}"}
        # Nothing else in the spec tells one problem from the next.
        expression = canonical_json({"problem": labels.get(SLUG_LABEL, page.name), "revision": revision})
        about = page.model_copy(update={"labels": labels})
        operation = build.operation(
            about, family=family, axes={}, expression=expression, inputs=UNKNOWN_INPUTS, outputs=UNKNOWN_OUTPUTS
        )
        workload = build.workload(Metadata(name=page.name, title=page.title), operation, axes={}, dtype=self._dtype)
        return Subject(operation, workload, tuple(remarks), distinctions=distinctions)


def _page_by_number(level: int, number: int) -> Metadata:
    """Under a slug that no problem of upstream's can come to need."""
    slug = f"kernelbench-l{level}-problem-{number}"
    labels = {"level": str(level), "problem": str(number), SLUG_LABEL: slug}
    return Metadata(name=slug, title=f"KernelBench level {level}, problem {number}", labels=labels)


def _page_by_name(level: int, number: int, title: str) -> Metadata:
    """It has no labels for level and number, which would make it an answer for today's problem."""
    title = shown(title)
    slug = make_slug(f"kernelbench-l{level}-other-{number}-{name_key(title)}", digest_of_json(name_key(title)))
    title = f"{title[:120]} (another KernelBench level {level}, problem {number})"
    return Metadata(name=slug, title=title, labels={SLUG_LABEL: slug})


def _cast(known: KnownProblem, dtype: str) -> tuple[OperationSpec, WorkloadCase]:
    """KernelBench casts the floating-point inputs, and leaves indices and masks alone."""
    operation, workload = known.operation.to_json(), known.workload.to_json()
    tensors: list[dict[str, Any]] = [item["tensor"] for item in operation["spec"]["inputs"] if "tensor" in item]
    for tensor in (*tensors, *workload["spec"]["tensors"].values()):
        if tensor["dtype"] in FLOATING_DTYPES:
            tensor["dtype"] = dtype
    cast = OperationSpec.model_validate(operation)
    workload["spec"]["operationSpecDigest"] = cast.digest
    return cast, WorkloadCase.model_validate(workload)
