"""Lets whoever sends a file say which primitive it measures, in one way for every format."""

from dataclasses import replace

from runs.manifests.entry import Entry, Skipped
from runs.vocabulary.mappings import stated
from runs.vocabulary.primitives import PASSES, PRIMITIVES, VARIANTS
from sources.kit import answers
from sources.kit.privacy import public, skipped
from sources.kit.reader import Question, Reader, ReadError, Reading, ReadRequest

QUESTIONS = (
    Question(
        "primitive",
        "Primitive",
        "Only if every result times this computation and nothing more. Its axes are in brackets.",
        choices=tuple((slug, f"{each.title} ({', '.join(each.axes)})") for slug, each in PRIMITIVES.items()),
        is_required=False,
    ),
    Question(
        "axes",
        "Axes",
        "Set each of the primitive's axes to a number, an axis of your file or a product, as in "
        "tokens=batch*seq_len, hidden=4096. Leave out those that your file names alike. "
        "Unless you set them, there is no window, and tp and ep are 1.",
        is_required=False,
    ),
    Question("pass", "Pass", "Without one, it is the forward pass.", tuple(PASSES.items()), is_required=False),
    Question(
        "precision",
        "Precision of the primitive",
        "Needed unless the file names exactly one.",
        choices=tuple((name, name) for name in stated.PRECISIONS),
        is_required=False,
    ),
    Question(
        "variant",
        "Variant",
        f"Usually none. If something else changes the work, join any of these with +: {', '.join(VARIANTS)}.",
        is_required=False,
    ),
)


def taking_a_primitive(reader: Reader) -> Reader:
    """The same reader, with the settings that answer QUESTIONS. It changes labels, and so no digest."""

    def read(request: ReadRequest) -> Reading:
        statement = _checked_statement(request)
        others = {key: value for key, value in request.settings.items() if key not in stated.LABELS}
        reading = reader.read(replace(request, settings=others))
        labelled = (_labelled(each, statement) if isinstance(each, Entry) else each for each in reading.results)
        return replace(reading, results=labelled)

    return replace(reader, read=read, settings=(*reader.settings, *stated.LABELS))


def _checked_statement(request: ReadRequest) -> stated.Statement:
    # The statement's own check takes more spellings than a form's choices.
    answers.require(request, [replace(question, choices=()) for question in QUESTIONS])
    statement = {part: text for part in stated.LABELS if (text := answers.stated(request, part))}
    try:
        if statement:
            stated.check_statement(statement)
    except stated.BadStatement as error:
        raise ReadError(f"--set {error.part}: {public(str(error))}") from None
    return statement


def _labelled(entry: Entry, given: stated.Statement) -> Entry | Skipped:
    """A wrong setting stops the import, since it is about every result. A wrong label skips only its own."""
    if entry.published_at:
        if given:
            raise ReadError("--set primitive: an export is restored as it is, and takes none")
        return entry
    statement = given or stated.statement_in(entry.workload) or stated.statement_in(entry.operation)
    if not statement:
        return entry
    try:
        case = stated.read_statement(statement, entry.workload)
    except stated.BadStatement as error:
        if given:
            raise ReadError(public(f"--set {error.part}: for a result of {entry.operation.title!r}, {error}")) from None
        return skipped(entry.run.title, f"its label {stated.LABELS[error.part]}: {error}")
    return replace(entry, workload=stated.with_statement(entry.workload, case))
