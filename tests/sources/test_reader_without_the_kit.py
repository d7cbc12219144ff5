"""A reader as the manual of release 9d333d0 describes it. It must keep working without a change."""

import pytest

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry, Skipped
from runs.manifests.environment import EnvironmentBody, ExecutionEnvironment, Software
from runs.manifests.fields import format_instant, to_nanoseconds
from runs.manifests.implementation import (
    EntryPoint,
    ImplementationBody,
    ImplementationRevision,
    Licensing,
    OperationRef,
    ProjectRevision,
    Support,
)
from runs.manifests.intake import decode_text
from runs.manifests.operation import Argument, Axis, OperationBody, OperationSpec, Semantics, TensorType
from runs.manifests.protocol import BenchmarkProtocol, Harness, Method, ProtocolBody
from runs.manifests.provenance import Provenance, SourceInfo
from runs.manifests.run import BenchmarkRun, Latency, RunBody, SourceNative, Timing
from runs.manifests.workload import Tolerance, WorkloadBody, WorkloadCase
from runs.models import Run
from runs.policy.gpus import hardware_named
from sources.readers.base import NothingThere, Question, Reader, ReadError, Reading
from sources.readers.files import check_result_count, file_at
from sources.readers.git import is_url, mirror, remote_head
from sources.readers.own_files import files_in
from sources.readers.recognition import recognise
from sources.readers.spreadsheet import MAX_CHARACTERS, BadCell, parse_sheet, read_text
from sources.registry import READERS, UPSTREAMS
from tests.support.cast import signed_in
from tests.support.commands import counts, imported
from tests.support.kernelbench import FakeUpstream
from tests.support.submissions import published

SOURCE = SourceInfo(slug="older", name="Older Kernels", kind="upstream", licence="MIT", credit="Invented")
TABLE = "size;ms;gpu;at\n64;0,5;H100 PCIe;23.09.2025 15:31:39\n128;none;H100 PCIe;23.09.2025 15:31:39\n"
# As the release gives it.
DIGEST = "sha256:090bf1adad77d6ad0f33efe4e17be4e72ff25636ada4fe54249cd43d61e9e240"


def read(request):
    if is_url(request.location):
        with mirror(request.location, request.cache_dir, request.progress) as repository:
            revision = repository.resolve(request.ref)
            content = repository.read_file(revision, "timings.csv", limit=MAX_CHARACTERS)
        if content is None:
            raise NothingThere("there is no timings.csv", revision)
        text = decode_text(content)
    else:
        revision, text = "", read_text(file_at(request.location))
    sheet = parse_sheet(text, "timings.csv", ["size", "ms", "gpu", "at"])
    check_result_count(len(sheet.rows), "timings.csv")
    numbers, dates = sheet.numbers("size", "ms"), sheet.dates("at")
    results = []
    for row in sheet.rows:
        try:
            size, ms = int(numbers.of(row, "size")), numbers.of(row, "ms")
            results.append(entry(size, ms, row.text("gpu"), dates.of(row, "at").at))
        except BadCell as error:
            results.append(Skipped(f"line {row.line}", str(error)))
    return Reading(results=results, total=len(results), revision=revision)


def entry(size, ms, gpu, observed_at):
    about, vector = Metadata(name="copy"), TensorType(shape=["size"], dtype="fp32")
    operation = OperationSpec(
        metadata=about,
        spec=OperationBody(
            family="other",
            axes={"size": Axis(role="variable", type="integer")},
            inputs=[Argument(name="x", tensor=vector)],
            outputs=[Argument(name="y", tensor=vector)],
            semantics=Semantics(mutation="none", determinism="unspecified"),
        ),
    )
    workload = WorkloadCase(
        metadata=about,
        spec=WorkloadBody(
            operation_spec_digest=operation.digest,
            axes={"size": size},
            tensors={},
            correctness=Tolerance(comparator="not_asserted"),
        ),
    )
    implementation = ImplementationRevision(
        metadata=about,
        spec=ImplementationBody(
            project_revision=ProjectRevision(),
            operation=OperationRef(spec_digest=operation.digest),
            callable=EntryPoint(language="cuda"),
            support=Support(hardware_architectures=[], dtypes=[]),
            licensing=Licensing(),
        ),
    )
    method = Method(timer="cuda_events", primary_statistic="mean")
    protocol = BenchmarkProtocol(metadata=about, spec=ProtocolBody(harness=Harness(name="Older"), measurement=method))
    machine = EnvironmentBody(hardware=hardware_named(gpu), software=Software())
    environment = ExecutionEnvironment(metadata=about, spec=machine)
    run = RunBody(
        implementation_digest=implementation.digest,
        workload_digest=workload.digest,
        protocol_digest=protocol.digest,
        environment_digest=environment.digest,
        status="passed",
        timing=Timing(primary_statistic="mean", latency_ns=Latency(mean=to_nanoseconds(str(ms), "ms"))),
        source_native=SourceNative(source=SOURCE.slug, external_id=f"copy/{size}"),
        observed_at=format_instant(observed_at),
    )
    return Entry(
        run=BenchmarkRun(metadata=about, spec=run),
        operation=operation,
        workload=workload,
        implementation=implementation,
        protocol=protocol,
        environment=environment,
        source=SOURCE,
        provenance=Provenance(reader="older/1"),
    )


@pytest.fixture
def upstream(db, tmp_path, monkeypatch):
    upstream = FakeUpstream(tmp_path / "upstream")
    (upstream.path / "timings.csv").write_text(TABLE)
    upstream.commit()
    reader = Reader(
        read=read,
        upstream=upstream.url,
        source=SOURCE,
        settings=("note",),
        title="Older Kernels",
        ask=lambda request: [Question("note", "Note", is_required=False)],
        current_revision=remote_head,
    )
    monkeypatch.setitem(READERS, "older", reader)
    monkeypatch.setitem(UPSTREAMS, "older", SOURCE)
    return upstream


def test_it_imports_from_a_url_and_a_file_with_the_released_digest(upstream, client):
    assert counts(imported("older", upstream.url)) == (1, 0, 0, 1)
    assert counts(imported("older", upstream.path / "timings.csv")) == (0, 1, 0, 1)
    assert Run.objects.get().digest == DIGEST
    assert client.get("/sources/older").status_code == 200


def test_uploads_are_recognised_as_before_beside_it(upstream, tmp_path):
    (tmp_path / "table").write_text("N,Mine\n64,0.5\n")
    assert recognise(tmp_path / "table") == "triton-csv"
    (tmp_path / "table").write_text("")
    with pytest.raises(ReadError, match="an empty file"):
        recognise(tmp_path / "table")


def test_its_files_can_be_uploaded_to_a_site_that_taught_its_own_recognition(upstream, monkeypatch):
    def taught(path):
        (file,) = files_in(path.parent)
        return "older" if read_text(file).startswith("size;") else recognise(path)

    monkeypatch.setattr("sources.readers.recognition.recognise", taught)
    (run,) = published(signed_in(), TABLE.encode(), "timings.csv")
    assert (run.latency_ns, run.provenance.reader) == (500_000, "older/1")
