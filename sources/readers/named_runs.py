"""Runs of tools that know an operation only by its name and the values that were swept."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Software
from runs.manifests.fields import NANOSECONDS_PER, format_instant, to_nanoseconds
from runs.manifests.identity import canonical_json, digest_of_json, make_name, make_slug
from runs.manifests.implementation import (
    BASELINE_LABELS,
    EntryPoint,
    ImplementationBody,
    ImplementationRevision,
    Licensing,
    OperationRef,
    ProjectRevision,
    Support,
)
from runs.manifests.operation import SLUG_LABEL, Argument, Axis, OperationBody, OperationSpec, Semantics, TensorType
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import SourceInfo
from runs.manifests.run import BenchmarkRun, Measurement, RunBody, SourceNative, Timing
from runs.manifests.workload import DTYPE_SCALAR, OPAQUE, Scalar, Tolerance, WorkloadBody, WorkloadCase
from runs.policy.gpus import hardware_named, model_key
from sources.kit import answers
from sources.kit.attachments import Attachment
from sources.readers.base import ReadRequest
from sources.readers.kernelbench.problems import family_of

MAX_AXES = 32
UNKNOWN_TENSOR = TensorType(shape=["unknown"], dtype=OPAQUE)
_LONGEST_NS = 10**15
_LONGEST_SETTINGS = 1500
_CACHED = 1024

Value = int | float | str


class BadResult(ValueError):
    """One result cannot be published. The message is the reason given for skipping it."""


@dataclass(frozen=True, kw_only=True)
class Case:
    operation: str
    axes: tuple[tuple[str, int], ...]
    # Canonical JSON of the swept values that are no integers.
    settings: str
    # The axis to chart along, as the file calls it.
    swept: str | None


@dataclass(frozen=True, kw_only=True)
class Code:
    name: str
    attachment: Attachment | None = None
    is_baseline: bool = False


def case_of(operation: str, values: Mapping[str, Value], swept: str | None) -> Case:
    if len(values) > MAX_AXES:
        raise BadResult(f"it has more than {MAX_AXES} axes")
    integers = {name: value for name, value in values.items() if isinstance(value, int)}
    # Of names that would be one axis, such as N and n, the later stay among the settings.
    owners = {_axis_name(name): name for name in sorted(integers, reverse=True)}
    settings = canonical_json({name: value for name, value in values.items() if name not in owners.values()})
    if len(settings) > _LONGEST_SETTINGS:
        raise BadResult(f"its axis values have more than {_LONGEST_SETTINGS:,} characters")
    axes = tuple(sorted((axis, integers[name]) for axis, name in owners.items()))
    return Case(operation=operation, axes=axes, settings=settings, swept=swept if swept in owners.values() else None)


def nanoseconds(amount: Decimal, unit: str) -> int:
    if not (amount.is_finite() and Decimal("0.5") <= amount * NANOSECONDS_PER[unit] <= _LONGEST_NS):
        raise BadResult(f"its time is {amount:.6g} {unit}, which is not between a nanosecond and a million seconds")
    return to_nanoseconds(str(amount), unit)


class RunBuilder:
    def __init__(self, request: ReadRequest, source: SourceInfo, protocol: BenchmarkProtocol, *remarks: str) -> None:
        provenance = answers.provenance_of(request, f"{source.slug}/1")
        self._provenance = provenance.model_copy(update={"remarks": (*provenance.remarks, *remarks)})
        self._source, self._protocol = source, answers.on_machine(request, protocol)
        self._scope, self._dtype = answers.machine_scope(request), answers.stated(request, answers.DTYPE.key)
        self._observed = format_instant(answers.observed_at(request))
        self._places: dict[str, str] = {}

    def entry(
        self,
        place: str,
        case: Case,
        code: Code,
        gpu: str,
        timing: Timing,
        measurements: list[Measurement] | None = None,
        *,
        card: int = 0,
    ) -> Entry:
        """`card` counts the machine's GPUs of this model."""
        operation, environment = _operation_of(case), _environment(gpu)
        workload, implementation = _workload(case, self._dtype), _implementation(operation, code)
        tried = digest_of_json([workload.digest, code.name, model_key(environment.spec.hardware), card])[-24:]
        if (first := self._places.setdefault(tried, place)) != place:
            raise BadResult(f"it measures the same as {first}, which is published instead")
        run = BenchmarkRun(
            metadata=Metadata(
                name=make_name(case.operation, code.name),
                title=" · ".join(dict.fromkeys([operation.title, implementation.title]))[:200],
            ),
            spec=RunBody(
                implementation_digest=implementation.digest,
                workload_digest=workload.digest,
                protocol_digest=self._protocol.digest,
                environment_digest=environment.digest,
                status="passed",
                timing=timing,
                measurements=measurements or None,
                source_native=SourceNative(
                    source=self._source.slug, benchmark=case.operation, external_id=f"{self._scope}/{tried}"
                ),
                observed_at=self._observed,
            ),
        )
        return Entry(
            run=run,
            operation=operation,
            workload=workload,
            implementation=implementation,
            protocol=self._protocol,
            environment=environment,
            source=self._source,
            provenance=self._provenance,
            artifacts=(code.attachment.content,) if code.attachment else (),
        )


def _axis_name(name: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    axis = re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")[:100]
    return axis if axis[:1].isalpha() else f"axis_{axis}".rstrip("_")


def _operation_of(case: Case) -> OperationSpec:
    return _operation(case.operation, tuple(axis for axis, _ in case.axes), case.settings)


@lru_cache(_CACHED)
def _operation(name: str, axes: tuple[str, ...], settings: str) -> OperationSpec:
    values = json.loads(settings)
    # The digest keeps a name that people chose off the page of an upstream's operation.
    labels = {SLUG_LABEL: make_slug(name, digest_of_json(name))}
    if values:
        # Pages take what stands before a comma for a pass, and these tools name none.
        labels["variant"] = " · ".join(f"{key} = {value}" for key, value in values.items()).replace(",", ";")[:200]
    return OperationSpec(
        metadata=Metadata(name=make_name(name), title=name, labels=labels),
        spec=OperationBody(
            family=family_of(name.replace("_", " ")),
            axes={axis: Axis(role="variable", type="integer") for axis in axes},
            inputs=[Argument(name="inputs", tensor=UNKNOWN_TENSOR)],
            outputs=[Argument(name="outputs", tensor=UNKNOWN_TENSOR)],
            semantics=Semantics(
                expression=canonical_json({"operation": name, "settings": values}),
                mutation="none",
                determinism="unspecified",
            ),
        ),
    )


@lru_cache(_CACHED)
def _workload(case: Case, dtype: str) -> WorkloadCase:
    return WorkloadCase(
        metadata=Metadata(
            name=make_name(case.operation, *(f"{axis}{value}" for axis, value in case.axes)),
            title=case.operation,
            labels={"swept_axis": _axis_name(case.swept), "swept_label": case.swept[:200]} if case.swept else None,
        ),
        spec=WorkloadBody(
            operation_spec_digest=_operation_of(case).digest,
            axes=dict(case.axes),
            tensors={},
            scalars={DTYPE_SCALAR: Scalar(dtype=dtype, value=0)} if dtype else None,
            correctness=Tolerance(comparator="not_asserted"),
        ),
    )


def _implementation(operation: OperationSpec, code: Code) -> ImplementationRevision:
    implementation = ImplementationRevision(
        metadata=Metadata(
            name=make_name(*dict.fromkeys([operation.title, code.name])),
            title=code.name,
            labels=BASELINE_LABELS if code.is_baseline else None,
        ),
        spec=ImplementationBody(
            project_revision=ProjectRevision(),
            operation=OperationRef(spec_digest=operation.digest),
            # Labels are stored once for each digest, so one person's baseline must differ from another's rival here.
            callable=EntryPoint(
                language="unknown", symbol=code.name, interface="baseline" if code.is_baseline else None
            ),
            support=Support(hardware_architectures=[], dtypes=[]),
            licensing=Licensing(),
        ),
    )
    return code.attachment.as_source_of(implementation) if code.attachment else implementation


@lru_cache
def _environment(gpu: str) -> ExecutionEnvironment:
    hardware = hardware_named(gpu)
    return ExecutionEnvironment(
        metadata=Metadata(name=make_name(hardware.name), title=hardware.name),
        spec=EnvironmentBody(hardware=hardware, software=Software()),
    )
