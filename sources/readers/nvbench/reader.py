from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry, Skipped
from runs.manifests.parse import describe_errors
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import SourceInfo
from runs.policy.gpus import hardware_named
from sources.kit import answers
from sources.kit.attachments import match_attachments
from sources.readers.base import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.files import check_result_count, read_json
from sources.readers.named_runs import BadResult, Code, RunBuilder, case_of
from sources.readers.nvbench.documents import Benchmark, Report, State
from sources.readers.nvbench.states import figures_of, values_of
from sources.readers.own_files import USUAL_SETTINGS, check_stated_gpu, public, single_file, skipped

SOURCE = SourceInfo(slug="nvbench", name="Measured with NVBench", kind="file")
_QUESTIONS = (
    answers.MACHINE,
    Question(
        "operation",
        "Operation",
        "If the file's benchmarks are rivals at one task, its name. Otherwise each is an operation of its own.",
        is_required=False,
    ),
    Question("implementation", "Implementation", "The library or version that was timed.", is_required=False),
    replace(answers.DTYPE, is_required=False),
    answers.OBSERVED,
)
_NEWEST_LAYOUT = 1


def read(request: ReadRequest) -> Reading:
    path = single_file(request)
    report = _report(path)
    answers.require(request, _QUESTIONS)
    check_stated_gpu(request, {device.name for device in report.devices})
    operation, library = (public(answers.stated(request, key))[:100] for key in ("operation", "implementation"))
    names = {benchmark.name for benchmark in report.benchmarks}
    attached = match_attachments(request, names, are_one=bool(library) and not operation)
    builder, cards = RunBuilder(request, SOURCE, _protocol(report.version)), _cards(report)

    def results() -> Iterator[Entry | Skipped]:
        for index, benchmark in enumerate(report.benchmarks, 1):
            title = library or benchmark.name
            if library and operation and len(names) > 1:
                title = f"{benchmark.name} ({library})"[:200]
            code, swept = Code(name=title, attachment=attached.get(benchmark.name)), _swept_axis(benchmark)
            for number, document in enumerate(benchmark.states, 1):
                place = f"benchmark {index}, state {number}"
                try:
                    state = State.model_validate(document)
                    if state.is_skipped:
                        raise BadResult(f"NVBench skipped it: {state.skip_reason or 'no reason is given'}")
                    figures = figures_of(state)
                    if state.device not in cards:
                        raise BadResult(f"its device, {state.device}, is not among the file's devices")
                    gpu, card = cards[state.device]
                    case = case_of(operation or benchmark.name, values_of(state), swept)
                    yield builder.entry(place, case, code, gpu, *figures, card=card)
                except (BadResult, ValidationError) as error:
                    name = document.get("name") if isinstance(document, dict) else None
                    yield skipped(
                        f"{benchmark.name}, {name if isinstance(name, str) else f'state {number}'}",
                        describe_errors(error) if isinstance(error, ValidationError) else str(error),
                    )

    return Reading(results=results(), total=sum(len(benchmark.states) for benchmark in report.benchmarks))


def _report(path: Path) -> Report:
    document = read_json(path)
    if not isinstance(document, dict) or not isinstance(document.get("benchmarks"), list) or "devices" not in document:
        raise ReadError(f"{path}: this is not NVBench's JSON, which has devices and benchmarks")
    check_result_count(len(document["benchmarks"]), path)
    try:
        report = Report.model_validate(document)
    except ValidationError as error:
        raise ReadError(f"{path}: {public(describe_errors(error))}") from None
    if report.layout > _NEWEST_LAYOUT:
        raise ReadError(f"{path}: this is version {report.layout} of NVBench's JSON, and only version 1 is known")
    if len({device.id for device in report.devices}) < len(report.devices):
        raise ReadError(f"{path}: devices: two of them have one id")
    if not (count := sum(len(benchmark.states) for benchmark in report.benchmarks)):
        raise ReadError(f"{path}: its benchmarks have no states, so nothing was measured")
    check_result_count(count, path)
    return report


def _cards(report: Report) -> dict[int | None, tuple[str, int]]:
    """Each device's name, and how many of that model come before it."""
    models = [hardware_named(device.name).name for device in report.devices]
    return {device.id: (device.name, models[:at].count(models[at])) for at, device in enumerate(report.devices)}


def _swept_axis(benchmark: Benchmark) -> str | None:
    """The integer axis with the most values."""
    seen = defaultdict(set)
    for document in benchmark.states:
        with suppress(ValidationError, AttributeError):
            for axis in State.model_validate({"axis_values": document.get("axis_values")}).axis_values:
                if axis.type == "int64":
                    seen[axis.name].add(axis.value)
    return max(sorted(seen), key=lambda name: len(seen[name]), default=None)


def _protocol(version: str | None) -> BenchmarkProtocol:
    return BenchmarkProtocol(
        metadata=Metadata(name="nvbench-cold", title="NVBench, cold GPU time"),
        spec=ProtocolBody(
            harness=Harness(
                name="NVBench", version=version and version[:100], repository="https://github.com/NVIDIA/nvbench"
            ),
            measurement=Method(timer="cuda_events", primary_statistic="mean"),
            # This text is part of digests that people cite.
            comparability=Comparability(
                family="nvbench_cold",
                notes="Mean GPU time of isolated launches, each with a cold L2 cache. NVBench checks no output.",
            ),
        ),
    )


READER = Reader(read=read, title="NVBench JSON", settings=USUAL_SETTINGS, ask=lambda request: _QUESTIONS)
