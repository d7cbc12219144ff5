"""One Parquet table, checked, filtered and sorted in Arrow. Only the rows that are wanted become Python objects."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sources.kit.reader import BadResult
from sources.readers.aiconfigurator.kinds import CACHED_TOKENS, Kind
from sources.readers.aiconfigurator.layout import TableFile
from sources.readers.aiconfigurator.names import BORROWED_DEVICES
from sources.readers.aiconfigurator.results import Row
from sources.readers.aiconfigurator.selection import default_cases

# Upstream's largest table has 257,597 rows, and unpacks to a few MiB.
MAX_ROWS = 1_000_000
MAX_UNPACKED_BYTES = 256 * 2**20
NOT_SELECTED = "not in the default selection"
BORROWED = "measured on another system's GPU"
REPEATED = "averaged with another row of the same case"

_NAMES = {"framework": "framework", "version": "version", "device": "device", "kernel": "kernel_source"}
_OPTIONAL = {"window_size", "power"}
_IGNORED = {"op_name", "power_limit", "tp_size"}
_RESULT_KEY = ["kernel", "version", "device"]
_LONGEST_MS = 3_600_000
_SHORTEST_MS = 0.000_001
_BATCH_ROWS = 32_768
# One piece of each table of a kind is in memory at a time.
_PIECE_ROWS = 512
_PACKING = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_UNPACKING = pa.ipc.IpcReadOptions(use_threads=False)
_ENCODED_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class Extract:
    # The wanted rows in the order of their cases, packed so that they can wait on disk. `rows_in` unpacks a piece.
    pieces: Iterator[bytes]
    # How many results and skipped rows they give.
    count: int
    left_out: Counter[str]


def extract(file: TableFile, content: bytes, *, takes_every_case: bool) -> Extract:
    """Raises BadResult for a file that cannot be read at all."""
    kind, left_out = file.kind, Counter[str]()

    def keep(rows: pa.Table, kept: pa.Table, reason: str) -> pa.Table:
        left_out[reason] += len(rows) - len(kept)
        return kept

    def wanted_among(rows: pa.Table) -> pa.Table:
        if device := BORROWED_DEVICES.get(file.system):
            rows = keep(rows, rows.filter(pc.fill_null(pc.not_equal(rows["device"], device), True)), BORROWED)
        return rows if takes_every_case else keep(rows, _selected(rows, kind), NOT_SELECTED)

    try:
        rows = pa.concat_tables(map(wanted_among, _batches(content, kind))).combine_chunks()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise BadResult(f"it is no readable Parquet table: {str(error).strip()[:200]}") from None
    rows = rows.append_column("fault", _faults(rows, file))
    left_out[REPEATED] = _count_repeats(rows, kind)
    return Extract(_pieces(rows, kind), len(rows) - left_out[REPEATED], +left_out)


def _batches(content: bytes, kind: Kind) -> Iterator[pa.Table]:
    """At least one, so that a table without rows has its columns checked too."""
    facts = pq.read_metadata(pa.BufferReader(content))
    if facts.num_rows > MAX_ROWS:
        raise BadResult(f"it has {facts.num_rows:,} rows, and the limit is {MAX_ROWS:,}")
    if sum(facts.row_group(index).total_byte_size for index in range(facts.num_row_groups)) > MAX_UNPACKED_BYTES:
        raise BadResult(f"it unpacks to more than {MAX_UNPACKED_BYTES // 2**20} MiB, which is the limit")
    # A column of text has only a few values, so each is kept once.
    texts = {*_NAMES.values(), *kind.settings.values(), "op_name"} & {column.path for column in facts.schema}
    parquet = pq.ParquetFile(pa.BufferReader(content), metadata=facts, read_dictionary=texts)
    rows_before = 0
    for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
        batch.validate(full=True)
        yield _in_our_columns(pa.table(batch), kind, rows_before)
        rows_before += len(batch)
    if not rows_before:
        yield _in_our_columns(parquet.schema_arrow.empty_table(), kind, 0)


def _in_our_columns(table: pa.Table, kind: Kind, rows_before: int) -> pa.Table:
    wanted = {
        **{name: (column, pa.string()) for name, column in (_NAMES | kind.settings).items()},
        **{name: (column, pa.int64()) for name, column in kind.axes.items()},
        **{column: (column, pa.int64()) for column in kind.constants},
        **{column: (column, pa.float64()) for column in ("latency", "power")},
    }
    _check_columns(table.column_names, {column for column, _ in wanted.values()})
    columns = {"row": pc.cumulative_sum(pa.repeat(1, len(table)), start=rows_before)}
    for name, (column, arrow_type) in wanted.items():
        values = table[column] if column in table.column_names else pa.nulls(len(table), arrow_type)
        try:
            if not (arrow_type == pa.string() and values.type == _ENCODED_TEXT):
                values = values.cast(arrow_type)
        except pa.ArrowException as error:
            raise BadResult(f"its column {column} cannot be read as {arrow_type}: {str(error)[:200]}") from None
        if name == "window":
            values = pc.fill_null(values, 0)
        columns[name] = pc.add(values, 1) if (name, column) == ("context", CACHED_TOKENS) else values
    return pa.table(columns)


def _spelled_out(rows: pa.Table, names: Iterable[str]) -> pa.Table:
    """With plain text in these columns, for what Arrow cannot do with encoded text."""
    for name in names:
        rows = rows.set_column(rows.column_names.index(name), name, rows[name].cast(pa.string()))
    return rows


def _check_columns(present: list[str], wanted: set[str]) -> None:
    if missing := wanted - _OPTIONAL - set(present):
        raise BadResult(f"it has no column {min(missing)}")
    if len(set(present)) < len(present):
        raise BadResult(f"it has two columns named {Counter(present).most_common(1)[0][0][:50]!r}")
    # It could tell cases apart, which would then be averaged as repeats.
    if unknown := set(present) - wanted - _IGNORED:
        raise BadResult(f"it has a column that this reader does not know, {min(unknown)[:50]!r}")


def _selected(rows: pa.Table, kind: Kind) -> pa.Table:
    cases = _selection(kind)
    # Each size by itself rules out most rows, for far less than the join costs.
    likely = rows.filter(reduce(pc.and_, (pc.is_in(rows[name], cases[name]) for name in kind.axes)))
    return _spelled_out(likely, kind.settings).join(cases, list(kind.fields), join_type="left semi", use_threads=False)


@cache
def _selection(kind: Kind) -> pa.Table:
    return pa.table(dict(zip(kind.fields, zip(*default_cases(kind), strict=True), strict=True)))


def _faults(rows: pa.Table, file: TableFile) -> Any:
    """For each row, the first thing that is wrong with it, or null."""
    kind, latency = file.kind, rows["latency"]
    checks = {
        **{
            f"its {column} is empty": pc.not_equal(pc.utf8_trim_whitespace(rows[name].cast(pa.string())), "")
            for name, column in (_NAMES | kind.settings).items()
        },
        f"its framework is not its folder's, {file.framework}": pc.equal(
            pc.utf8_lower(rows["framework"].cast(pa.string())), file.framework
        ),
        **{
            f"its {column} is missing or too small": pc.greater_equal(rows[name], 0 if name == "window" else 1)
            for name, column in kind.axes.items()
        },
        **{f"its {column} is not {value}": pc.equal(rows[column], value) for column, value in kind.constants.items()},
        "its latency is missing, or not between a nanosecond and an hour": pc.and_(
            pc.greater_equal(latency, _SHORTEST_MS), pc.less_equal(latency, _LONGEST_MS)
        ),
    }
    return reduce(
        lambda later, reason: pc.if_else(pc.fill_null(checks[reason], False), later, reason),
        reversed(checks),
        pa.nulls(len(rows), pa.string()),
    )


def _count_repeats(rows: pa.Table, kind: Kind) -> int:
    sound = rows.select([*kind.fields, *_RESULT_KEY]).filter(pc.is_null(rows["fault"]))
    return len(sound) - len(sound.group_by(sound.column_names, use_threads=False).aggregate([]))


def _pieces(rows: pa.Table, kind: Kind) -> Iterator[bytes]:
    keys = _spelled_out(rows.select([*kind.fields, "row"]), kind.settings)
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    rows = rows.select([*kind.fields, *Row._fields[1:]])
    for start in range(0, len(rows), _PIECE_ROWS):
        piece = _spelled_out(rows.take(order[start : start + _PIECE_ROWS]), [*kind.settings, *_RESULT_KEY])
        packed = pa.BufferOutputStream()
        with pa.ipc.new_stream(packed, piece.schema, options=_PACKING) as writer:
            writer.write_table(piece)
        yield packed.getvalue().to_pybytes()


def rows_in(piece: bytes, kind: Kind) -> Iterator[Row]:
    table = pa.ipc.open_stream(piece, options=_UNPACKING).read_all()
    columns = [column.to_pylist() for column in table.columns]
    cases = zip(*columns[: len(kind.fields)], strict=True)
    return map(Row, cases, *columns[len(kind.fields) :])
