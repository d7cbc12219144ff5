from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal

from pydantic import ValidationError

from runs.manifests.base import Metadata
from runs.manifests.entry import Entry, Skipped
from runs.manifests.fields import MAX_SAFE_INTEGER
from runs.manifests.parse import describe_errors
from runs.manifests.protocol import BenchmarkProtocol, Comparability, Harness, Method, ProtocolBody
from runs.manifests.provenance import SourceInfo
from runs.manifests.run import Latency, Timing
from sources.kit import answers
from sources.kit.attachments import match_attachments, name_key
from sources.readers.base import Question, Reader, ReadError, Reading, ReadRequest
from sources.readers.files import check_result_count
from sources.readers.named_runs import BadResult, Code, RunBuilder, Value, case_of, nanoseconds
from sources.readers.own_files import USUAL_SETTINGS, public, single_file, skipped
from sources.readers.spreadsheet import BadCell, Row, Values
from sources.readers.triton_csv.names import OTHER_UNITS, split_caption, unit_in, unit_spelled
from sources.readers.triton_csv.questions import DECIMAL, IMPLEMENTATION, questions_for, swept_question
from sources.readers.triton_csv.table import Table, has_one_decimal, read_table

SOURCE = SourceInfo(slug="triton-csv", name="Measured with Triton's perf_report", kind="file")


def ask(request: ReadRequest) -> list[Question]:
    return questions_for(read_table(single_file(request)))


def read(request: ReadRequest) -> Reading:
    path = single_file(request)
    table = read_table(path)
    request = _with_usual_spellings(request, table)
    questions = {
        each.key: each for each in (replace(DECIMAL, is_required=False), IMPLEMENTATION, swept_question(table))
    }
    answers.require(request, (questions | {each.key: each for each in questions_for(table)}).values())
    sheet, unit, decimal = table.sheet, answers.stated(request, "unit"), answers.stated(request, "decimal")
    numbers = table.numbers if table.numbers and not decimal else sheet.numbers(*sheet.columns, decimal=decimal)
    count = int(answers.stated(request, "swept") or table.swept or 1)
    swept, measured = sheet.columns[:count], sheet.columns[count:]
    total = len(sheet.rows) * len(measured)
    check_result_count(total, path)
    figures = [figure for row in sheet.rows for column in measured if (figure := numbers.get(row, column)) is not None]
    if not figures:
        raise ReadError(
            f"{path}: no column after {public(swept[-1])!r} holds a number, so this is no perf_report table"
        )
    for column in measured:
        if (named := unit_in(split_caption(column)[1] or "")) not in (None, unit):
            raise ReadError(f"--set unit: {unit} contradicts the column {public(column)!r}, which is in {named}")
    codes, statistic = _codes(request, measured), answers.stated(request, "statistic") or "median"
    remarks = [f"The GPU, the operation and the unit ({unit}) are as stated with the table."]
    if not answers.stated(request, "statistic"):
        remarks.append("The table names no statistic. It is taken to be the median, as in Triton's examples.")
    if is_coarse := has_one_decimal(figures):
        remarks.append(f"The table keeps at most one decimal, so this figure may be off by 0.05 {unit} or more.")
    builder = RunBuilder(request, SOURCE, _protocol(statistic), *remarks)
    operation, gpu = public(answers.stated(request, "operation")), answers.stated(request, "gpu")
    charted = public(max(swept, key=lambda column: len({numbers.get(row, column) for row in sheet.rows})))

    def entry(row: Row, column: str) -> Entry:
        if unit in OTHER_UNITS:
            raise BadResult(f"a figure in {unit} is {OTHER_UNITS[unit]}, not a latency")
        if not (figure := numbers.of(row, column)):
            cause = "the table keeps one decimal, so save it in a smaller unit" if is_coarse else "was it measured?"
            raise BadResult(f"its time is zero, or was rounded to zero; {cause}")
        latency = Latency.model_validate({"minimum" if statistic == "min" else statistic: nanoseconds(figure, unit)})
        case = case_of(operation, {public(name): _swept_value(row, name, numbers) for name in swept}, charted)
        timing = Timing(primary_statistic=statistic, latency_ns=latency)
        return builder.entry(f"line {row.line}", case, codes[column], gpu, timing)

    def results() -> Iterator[Entry | Skipped]:
        for row in sheet.rows:
            for column in measured:
                try:
                    yield entry(row, column)
                except (BadCell, BadResult, ValidationError) as error:
                    reason = describe_errors(error) if isinstance(error, ValidationError) else str(error)
                    yield skipped(f"line {row.line}, {codes[column].name}", reason)

    return Reading(results=results(), total=total)


def _with_usual_spellings(request: ReadRequest, table: Table) -> ReadRequest:
    """People type µs, gb/s and hugging_face."""
    unit, baseline = answers.stated(request, "unit"), answers.stated(request, "baseline")
    names = [public(split_caption(column)[0]) for column in table.sheet.columns]
    if baseline and baseline not in names:
        baseline = next((name for name in names if name_key(name) == name_key(baseline)), baseline)
    return replace(request, settings={**request.settings, "unit": unit_spelled(unit) or unit, "baseline": baseline})


def _codes(request: ReadRequest, measured: Sequence[str]) -> dict[str, Code]:
    names = {column: public(split_caption(column)[0])[:200] for column in measured}
    if len(set(names.values()) - {""}) < len(names):
        raise ReadError(f"{request.location}: each column of figures needs a name of its own")
    if (baseline := answers.stated(request, "baseline")) and baseline not in names.values():
        raise ReadError(f"--set baseline: {baseline!r} is none of {', '.join(names.values())}")
    attached = match_attachments(request, set(names.values()))
    title = public(answers.stated(request, "implementation")) if len(names) == 1 else ""
    return {
        column: Code(name=title or name, attachment=attached.get(name), is_baseline=name == baseline)
        for column, name in names.items()
    }


def _swept_value(row: Row, column: str, numbers: Values[Decimal]) -> Value:
    text, number = row.text(column), numbers.get(row, column)
    if number is None or abs(number) > MAX_SAFE_INTEGER:
        # A spreadsheet saves Python's True as TRUE.
        return text.capitalize() if text.lower() in ("true", "false") else public(text)
    return int(number) if number == number.to_integral_value() else float(number)


def _protocol(statistic: str) -> BenchmarkProtocol:
    return BenchmarkProtocol(
        metadata=Metadata(name="triton-perf-report", title="Triton perf_report"),
        spec=ProtocolBody(
            harness=Harness(name="Triton perf_report", repository="https://github.com/triton-lang/triton"),
            measurement=Method(timer="unknown", primary_statistic=statistic),
            # This text is part of digests that people cite.
            comparability=Comparability(
                family="triton_perf_report",
                notes="What the author's benchmark function returned. The table records no timer, spread, "
                "correctness check or fixed dimension.",
            ),
        ),
    )


READER = Reader(
    read=read,
    ask=ask,
    title="Triton perf_report CSV",
    settings=(*USUAL_SETTINGS, "baseline", "swept", "statistic", "decimal"),
)
