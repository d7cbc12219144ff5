"""A trace's run, on the machine of whoever brought it."""

from datetime import timedelta

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.fields import format_instant
from runs.manifests.identity import make_name
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import SourceInfo
from runs.manifests.run import BenchmarkRun, Evidence, Latency, RunBody, SourceNative, Timing
from sources.kit import answers
from sources.kit.attachments import match_attachments
from sources.readers.base import ReadRequest
from sources.readers.flashinfer.conditions import environment_of, protocol_at
from sources.readers.flashinfer.layout import Unusable
from sources.readers.flashinfer.names import external_id, shortened
from sources.readers.flashinfer.outcomes import outcome_of
from sources.readers.flashinfer.solutions import code_of
from sources.readers.flashinfer.texts import artifact_ref
from sources.readers.traces.collection import Collection
from sources.readers.traces.documents import OwnTrace
from sources.readers.traces.subjects import operation_of, workload_of

SOURCE = SourceInfo(slug="traces", name="Traces from people's own machines", kind="file")

_SOL_EXECBENCH = BenchmarkProtocol(
    metadata=Metadata(name="sol-execbench", title="SOL-ExecBench timing"),
    spec=ProtocolBody(
        harness=Harness(name="SOL-ExecBench", repository="https://github.com/NVIDIA/SOL-ExecBench"),
        measurement=Method(timer="unknown", primary_statistic="median"),
        # This text is part of digests that people cite.
        comparability=Comparability(
            family="sol_execbench",
            notes="On NVIDIA GPUs, the median of CUPTI timings with a cold L2 cache; ports may time differently. "
            "A trace names neither its timer nor whether the clocks were locked.",
        ),
    ),
)
_NO_DEFINITION = "The definition's file did not come with this trace, so its inputs and outputs are not known."


class EntryBuilder:
    def __init__(self, request: ReadRequest, collection: Collection) -> None:
        self._request, self._collection = request, collection
        self._provenance = answers.provenance_of(request, "traces/1", is_dated=True)
        self._attached = match_attachments(request, {trace.solution for _, _, trace in collection.traces})

    def entry_of(self, folder: str, trace: OwnTrace) -> Entry:
        request, evaluation = self._request, trace.evaluation
        # A wrong clock would outrank every later timing. A day allows for time zones.
        if evaluation.timestamp > request.now + timedelta(days=1):
            raise Unusable("evaluation.timestamp is in the future")
        definition = self._collection.definitions.find(folder, trace.definition)
        operation = operation_of(trace, definition)
        workload = workload_of(trace, definition, operation, answers.stated(request, answers.DTYPE.key))
        solution = self._collection.solutions.find(folder, trace.solution, trace.definition)
        code, attachment = code_of(trace.solution, solution, operation, None), self._attached.get(trace.solution)
        implementation = attachment.as_source_of(code.implementation) if attachment else code.implementation
        protocol = _SOL_EXECBENCH if trace.is_sol_execbench else protocol_at(evaluation.timestamp)
        protocol, environment = answers.on_machine(request, protocol), environment_of(evaluation.environment)
        outcome = outcome_of(evaluation)
        timing = outcome.timing
        if timing and trace.is_sol_execbench:
            timing = Timing(primary_statistic="median", latency_ns=Latency(median=timing.primary_ns))
        run = BenchmarkRun(
            metadata=Metadata(
                name=make_name(trace.solution, workload.metadata.name),
                title=f"{trace.definition} · {trace.solution}"[:200],
            ),
            spec=RunBody(
                implementation_digest=implementation.digest,
                workload_digest=workload.digest,
                protocol_digest=protocol.digest,
                environment_digest=environment.digest,
                status=outcome.status,
                correctness=outcome.correctness,
                timing=timing,
                source_native=SourceNative(
                    source=SOURCE.slug,
                    benchmark=trace.definition,
                    external_id=shortened(f"{answers.machine_scope(request)}/{external_id(trace)}", 500),
                    metrics=outcome.metrics,
                ),
                evidence=Evidence(logs=artifact_ref(outcome.log)) if outcome.log else None,
                observed_at=format_instant(evaluation.timestamp),
            ),
        )
        remarks = (*outcome.remarks, *code.remarks, *([] if definition else [_NO_DEFINITION]))
        return Entry(
            run=run,
            operation=operation,
            workload=workload,
            implementation=implementation,
            protocol=protocol,
            environment=environment,
            source=SOURCE,
            provenance=self._provenance.model_copy(update={"remarks": remarks}),
            artifacts=tuple(filter(None, (attachment.content if attachment else code.source, outcome.log))),
        )
