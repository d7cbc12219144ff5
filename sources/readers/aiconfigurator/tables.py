"""The tables of one import. Their wanted rows wait in a temporary file, so memory never holds more than one table.

Arrow is imported on first use, since every web worker loads the readers.
"""

import heapq
import os
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import IO, NamedTuple

from kernelindex.lib.second_process import has_second_core, in_second_process
from runs.manifests.entry import Entry, Skipped
from runs.manifests.provenance import Commit
from sources.kit.folders import reading_disk
from sources.kit.reader import RESULT_ERRORS, BadResult, reason_for
from sources.kit.tree import Tree
from sources.readers.aiconfigurator.entries import entry_of
from sources.readers.aiconfigurator.kinds import Case
from sources.readers.aiconfigurator.layout import Scope, TableFile
from sources.readers.aiconfigurator.names import FRAMEWORKS
from sources.readers.aiconfigurator.results import Row, results_of

# Fewer are made in less time than a second process takes to start.
RESULTS_WORTH_A_PROCESS = 10_000


@dataclass(frozen=True)
class _Waiting:
    file: TableFile
    commit: Commit | None
    # Where its pieces begin in the temporary file, and the size of each.
    start: int
    sizes: list[int]


class _RowsOfCase(NamedTuple):
    table: _Waiting
    case: Case
    rows: list[Row]

    def order(self) -> Case:
        """A case that lacks a value cannot be compared. It gives no run, so it may come anywhere."""
        return () if None in self.case else self.case


class Tables:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._spool: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self.waiting: list[_Waiting] = []
        self.unreadable: list[Skipped] = []
        self.left_out = Counter[str]()
        self.total = 0

    def add(self, file: TableFile, tree: Tree) -> None:
        from sources.readers.aiconfigurator.rows import extract

        try:
            if file.framework not in FRAMEWORKS:
                raise BadResult(f"the framework {file.framework} is unknown")
            if file.version is None:
                raise BadResult("its folder's name is no PEP 440 version")
            content, commit = tree.read(file.path)
            wanted = extract(file, content, takes_every_case=self._scope.takes_every_case)
        except BadResult as error:
            self.unreadable.append(Skipped(file.name, str(error), is_unnamed=True))
            self.total += 1
            return
        with reading_disk():
            start = self._spool.tell()
            sizes = [self._spool.write(piece) for piece in wanted.pieces]
            self._spool.flush()
        self.waiting.append(_Waiting(file, commit, start, sizes))
        self.left_out += wanted.left_out
        self.total += wanted.count

    def results(self) -> Iterator[Entry | Skipped]:
        yield from self.unreadable
        spool = self._spool.fileno()
        make = partial(_results_in, spool, self.waiting)
        is_worth_a_process = self.total >= RESULTS_WORTH_A_PROCESS and has_second_core()
        yield from in_second_process(make, [spool]) if is_worth_a_process else make()


def _results_in(spool: int, tables: list[_Waiting]) -> Iterator[Entry | Skipped]:
    """All the runs of a case come together, so its workload is built once and its groups are ranked once."""
    for _, of_kind in groupby(tables, lambda table: table.file.kind):
        for table, case, rows in heapq.merge(*(_cases_of(each, spool) for each in of_kind), key=_RowsOfCase.order):
            for result in results_of(table.file, case, rows):
                if isinstance(result, Skipped):
                    yield result
                    continue
                try:
                    entry = entry_of(result, table.file, table.commit)
                except RESULT_ERRORS as error:
                    place = f"{table.file.name}, {table.file.kind.case_id(case)}"
                    yield Skipped(place, reason_for(error), result.external_id)
                else:
                    yield entry.with_digests()


def _cases_of(table: _Waiting, spool: int) -> Iterator[_RowsOfCase]:
    for case, rows in groupby(_rows_of(table, spool), attrgetter("case")):
        yield _RowsOfCase(table, case, list(rows))


def _rows_of(table: _Waiting, spool: int) -> Iterator[Row]:
    from sources.readers.aiconfigurator.rows import rows_in

    position = table.start
    for size in table.sizes:
        yield from rows_in(os.pread(spool, size, position), table.file.kind)
        position += size
