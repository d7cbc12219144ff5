"""The table holds captions and numbers, so all else is asked for."""

from dataclasses import replace

from sources.kit import answers
from sources.readers.base import Question
from sources.readers.own_files import public
from sources.readers.triton_csv.names import split_caption
from sources.readers.triton_csv.table import Table

UNIT = Question(
    "unit",
    "Unit of the figures",
    "What the benchmark function returned. Only times are published.",
    choices=(
        ("ms", "milliseconds"),
        ("us", "microseconds"),
        ("ns", "nanoseconds"),
        ("s", "seconds"),
        ("MB", "MB (no latency)"),
        ("GB/s", "GB/s (no latency)"),
        ("TFLOPS", "TFLOPS (no latency)"),
    ),
)
DECIMAL = Question(
    "decimal",
    "Decimal mark",
    "The table's numbers can be read either way.",
    choices=(("point", "point: 1.234 is just over one"), ("comma", "comma: 1,234 is just over one")),
)
IMPLEMENTATION = Question("implementation", "Implementation", "In place of the column's caption.", is_required=False)
_OPERATION = Question(
    "operation", "Operation", "With the pass and any fixed sizes, such as RMSNorm forward, 2048 rows."
)
_STATISTIC = Question(
    "statistic",
    "Statistic",
    "Triton's examples report the median, which is assumed.",
    choices=(("median", "median"), ("mean", "mean"), ("min", "minimum")),
    is_required=False,
)


def swept_question(table: Table) -> Question:
    columns = [public(column) for column in table.sheet.columns[: table.most_swept]]
    return Question(
        "swept",
        "Swept columns",
        "The first columns, which hold sizes or settings and not measurements.",
        choices=tuple((str(count), ", ".join(columns[:count])) for count in range(1, len(columns) + 1)),
        is_required=table.swept is None,
    )


def questions_for(table: Table) -> list[Question]:
    rivals = [public(split_caption(column)[0]) for column in table.sheet.columns[table.swept or 1 :]]
    baseline = Question(
        "baseline",
        "Baseline",
        "The implementation over which speed-ups are given.",
        choices=tuple((name, name) for name in dict.fromkeys(rivals) if 0 < len(name) <= answers.MAX_ANSWER),
        is_required=False,
    )
    return [
        answers.GPU,
        answers.MACHINE,
        _OPERATION,
        UNIT,
        *([] if table.numbers else [DECIMAL]),
        *([swept_question(table)] if table.most_swept > 1 else []),
        baseline if len(rivals) > 1 else IMPLEMENTATION,
        replace(answers.DTYPE, is_required=False),
        _STATISTIC,
        answers.OBSERVED,
    ]
