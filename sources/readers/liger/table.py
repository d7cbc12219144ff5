"""The rows of one table, each checked on its own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Decimal

from runs.manifests.entry import Skipped
from runs.manifests.fields import MAX_SAFE_INTEGER, NANOSECONDS_PER
from runs.manifests.identity import DIGEST_PREFIX, digest_of_json, make_name
from runs.vocabulary.gpus import hardware_named
from sources.kit.dates import is_in_future
from sources.kit.reader import BadResult, ReadError
from sources.kit.tables.cells import DATE_ORDERS, DECIMAL_MARKS
from sources.kit.tables.parsing import parse_sheet
from sources.kit.tables.rows import check_label
from sources.kit.tables.sheet import Row
from sources.kit.tables.units import unit_named
from sources.readers.liger.benchmarks import Benchmark, read_benchmark

_FIGURES = ("y_value_50", "y_value_20", "y_value_80")
COLUMNS = (
    *("kernel_name", "kernel_provider", "kernel_operation_mode", "metric_name", "metric_unit"),
    *("x_name", "x_label", "x_value", *_FIGURES, "extra_benchmark_config_str", "gpu_name", "timestamp"),
    "liger_version",
)
SETTINGS = {"decimal": DECIMAL_MARKS, "date_order": DATE_ORDERS}

# Nanoseconds or bytes in each unit. Upstream divides bytes by 2**20 and calls that MB.
_UNITS = {"speed": NANOSECONDS_PER, "memory": {"mb": 2**20, "mib": 2**20}}
_LONGEST_NAME = 100


@dataclass(frozen=True, kw_only=True)
class Result:
    """One row. Its figures are nanoseconds or, for memory, bytes."""

    line: int
    external_id: str
    benchmark: Benchmark
    swept_label: str
    provider: str
    gpu: str
    is_memory: bool
    median: int
    p20: int
    p80: int
    observed_at: datetime
    version: str


class Table:
    def __init__(self, name: str, text: str, settings: Mapping[str, str]) -> None:
        self.name = name
        sheet = parse_sheet(text, name, COLUMNS)
        self._rows = sheet.rows
        self.skipped: list[Skipped] = []
        self._numbers = sheet.numbers(
            "x_value", *_FIGURES, decimal=settings.get("decimal"), remedy=_ask_for("decimal", "the decimal mark")
        )
        self._dates = sheet.dates(
            "timestamp", order=settings.get("date_order"), remedy=_ask_for("date_order", "the order")
        )
        self._require_seconds()

    def results(self) -> Iterator[Result]:
        for row in self._rows:
            external_id = ""
            try:
                benchmark = self._benchmark(row)
                external_id = _external_id(benchmark, _name(row, "kernel_provider").lower(), _name(row, "gpu_name"))
                yield self._result(row, benchmark, external_id)
            except BadResult as error:
                if row.cells["metric_name"].lower() == "memory":
                    self.skip(row.line, str(error))
                else:
                    self.skip(row.line, str(error), external_id, is_unnamed=not external_id)

    def skip(self, line: int, reason: str, external_id: str = "", *, is_unnamed: bool = False) -> None:
        self.skipped.append(Skipped(f"{self.name}, line {line}", reason, external_id, is_unnamed))

    def _require_seconds(self) -> None:
        """The time is part of a run's digest, so a cut one would publish every figure a second time."""
        dated = [(row, moment) for row in self._rows if (moment := self._dates.get(row, "timestamp"))]
        if dated and not any(moment.has_seconds for _, moment in dated):
            row = dated[0][0]
            raise ReadError(
                f"{self.name}, line {row.line}: timestamp is {row.cells['timestamp']!r}, and like the others has "
                "lost its seconds; format the column as YYYY-MM-DD hh:mm:ss before saving"
            )

    def _benchmark(self, row: Row) -> Benchmark:
        x_value: int | float | str = _name(row, "x_value")
        if (number := self._numbers.get(row, "x_value")) is not None:
            if abs(number) > MAX_SAFE_INTEGER:
                raise BadResult(f"x_value is {x_value}, which is too large")
            x_value = int(number) if number == int(number) else float(number)
        elif not row.cells["x_value"][0].isalnum() or row.cells["x_value"].lower() == "none":
            raise BadResult(f"x_value is {x_value!r}, which is neither a number nor a name")
        else:
            check_label(row.cells["x_value"], _name(row, "x_name"))
        for column in ("kernel_name", "kernel_provider", "x_name", "gpu_name"):
            check_label(_name(row, column), column)
        return read_benchmark(
            _name(row, "kernel_name").lower(),
            _name(row, "kernel_operation_mode"),
            _name(row, "x_name"),
            x_value,
            row.text("extra_benchmark_config_str"),
        )

    def _result(self, row: Row, benchmark: Benchmark, external_id: str) -> Result:
        metric, unit = _name(row, "metric_name").lower(), _name(row, "metric_unit")
        if metric not in _UNITS:
            raise BadResult(f"metric_name is {metric!r}, which is neither speed nor memory")
        named = unit_named(unit)
        scale = _UNITS[metric].get(named.name if named else "")
        if not scale:
            raise BadResult(f"metric_unit is {unit!r}, but {metric} is given in {'ms' if metric == 'speed' else 'MB'}")
        median, p20, p80 = (self._figure(row, column, scale) for column in _FIGURES)
        if not p20 <= median <= p80:
            raise BadResult("it contradicts itself: y_value_50 is not between y_value_20 and y_value_80")
        return Result(
            line=row.line,
            external_id=external_id,
            benchmark=benchmark,
            swept_label=_caption(row),
            provider=_name(row, "kernel_provider").lower(),
            gpu=_name(row, "gpu_name"),
            is_memory=metric == "memory",
            median=median,
            p20=p20,
            p80=p80,
            observed_at=self._observed_at(row),
            version=_name(row, "liger_version"),
        )

    def _figure(self, row: Row, column: str, scale: int) -> int:
        # Whole units, because a spreadsheet keeps fewer digits than upstream writes.
        value = (self._numbers.of(row, column) * Decimal(scale)).to_integral_value(ROUND_HALF_UP)
        if not 0 < value <= MAX_SAFE_INTEGER:
            raise BadResult(f"{column} is {row.cells[column]}, which is {'too large' if value > 0 else 'not positive'}")
        return int(value)

    def _observed_at(self, row: Row) -> datetime:
        moment, text = self._dates.of(row, "timestamp"), row.cells["timestamp"]
        if not moment.has_seconds:
            raise BadResult(f"timestamp is {text!r}, which has lost its seconds")
        if moment.at.year < 1970:
            raise BadResult(f"timestamp is {text!r}, which is before 1970")
        if is_in_future(moment.at):
            raise BadResult(f"timestamp is {text!r}, which is in the future")
        return moment.at


def check_settings(given: Mapping[str, str]) -> None:
    for name, value in given.items():
        if name not in SETTINGS:
            raise ReadError(f"--set {name}: liger takes {', '.join(SETTINGS)}")
        if value not in SETTINGS[name]:
            raise ReadError(f"--set {name}: {value!r} is none of {', '.join(SETTINGS[name])}")


def _ask_for(setting: str, what: str) -> str:
    return f"state {what} with --set {setting}={'|'.join(SETTINGS[setting])}"


def _name(row: Row, column: str) -> str:
    name = " ".join(row.text(column).split())
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise BadResult(f"{column} has control characters, or over {_LONGEST_NAME} characters")
    return name


def _caption(row: Row) -> str:
    """It is in no digest, so a flaw in it is no reason to lose the row."""
    caption = "".join(filter(str.isprintable, " ".join(row.cells["x_label"].split())))
    return caption[:_LONGEST_NAME] or _name(row, "x_name")


def _external_id(benchmark: Benchmark, provider: str, gpu: str) -> str:
    """Upstream's key without the metric. It covers what cells mean and not their spelling, nor the file's name."""
    hardware = hardware_named(gpu).name
    kernel, pass_name, axes, swept_axis = benchmark.kernel, benchmark.pass_name, benchmark.axes, benchmark.swept_axis
    key = [kernel, provider, pass_name, axes, swept_axis, benchmark.dtype, benchmark.settings, hardware]
    swept = [f"{swept_axis}={dict(axes)[swept_axis]}"] if swept_axis else []
    fingerprint = digest_of_json(key).removeprefix(DIGEST_PREFIX)[:16]
    return "/".join([make_name(hardware), kernel, provider, pass_name, *swept, fingerprint])
