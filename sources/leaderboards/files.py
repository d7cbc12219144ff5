"""A board as a file: every figure for a program, or the page's table for a paper."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.utils import timezone

from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import InPrint, credit_line
from sources.leaderboards.boards import Entry
from sources.leaderboards.figures import GEOMETRIC_MEAN, fast_figures, interval_in_words, main_figures
from sources.leaderboards.shown import ShownBoard, evidence_in_words, warnings_of

_FORMATS_FOR_READING = ("md", "tex")


def as_file(shown: ShownBoard, entries: Sequence[Entry], extension: str) -> HttpResponse:
    stem = "-".join(shown.slugs) + ("-without-weak" if shown.excludes_weak else "")
    row_of = _row_to_read if extension in _FORMATS_FOR_READING else _row_of_data
    names = list(row_of(shown, shown.board.entries[0]))
    rows = [list(row_of(shown, entry).values()) for entry in entries]
    in_print = InPrint(shown.address, {name: name for name in names}, _notes(shown, entries))
    return download(stem, extension, names, rows, in_print)


def _row_of_data(shown: ShownBoard, entry: Entry) -> dict[str, Any]:
    board, measures = shown.board, entry.measures
    low, high = measures.interval or (None, None)
    return {
        "rank": entry.rank,
        "entry": entry.entrant.name,
        "submitter": shown.submitter_of(entry) or None,
        "correctness": measures.correctness,
        "coverage": measures.coverage,
        "geometric_mean": measures.geometric_mean,
        "geometric_mean_low": low,
        "geometric_mean_high": high,
        "geometric_mean_of_correct": measures.geometric_mean_of_correct,
        **{figure.key: figure.read(measures) for figure in fast_figures(board)},
        "evidence": evidence_in_words(entry) or None,
        "warnings": _warnings_in_words(entry) or None,
        "weak_problems_solved": entry.weak_problems_solved,
        "picked_from": entry.entrant.tries or None,
        "suite": board.suite.title,
        "problems": len(board.problems),
        "problems_with_baseline": board.problems_with_baseline,
        "is_partial": board.is_partial,
        "excludes_weak_problems": shown.excludes_weak,
        "gpu": board.device.name,
        "precision": board.conditions.precision or None,
        "baseline": board.conditions.baseline or None,
        "revision": board.conditions.revision or None,
        "machine": entry.entrant.machine or board.conditions.machine or None,
        "url": settings.SITE_URL + shown.address_of(entry),
        "licence": "; ".join(source.licence for source in board.sources if source.licence) or None,
        "credit": " ".join(source.credit for source in board.sources if source.credit) or None,
    }


def _row_to_read(shown: ShownBoard, entry: Entry) -> dict[str, Any]:
    row = {"Rank": entry.rank, "Entry": _name_in_print(shown, entry)}
    for figure in main_figures(shown.board):
        row[figure.heading(shown.board)] = figure.text(entry.measures)
        if figure is GEOMETRIC_MEAN:
            row["95% interval"] = interval_in_words(entry.measures) or "–"
    return row | {"Evidence": evidence_in_words(entry) or "–"}


def _name_in_print(shown: ShownBoard, entry: Entry) -> str:
    """Anyone can give an entry any name, so it goes with its submitter's."""
    name, submitter = shown.name_of(entry), shown.submitter_of(entry)
    return f"{name} (submitted by {submitter})" if submitter else name


def _notes(shown: ShownBoard, entries: Sequence[Entry]) -> list[str]:
    board = shown.board
    conditions = "; ".join(f"{name}: {text}" for name, text in shown.conditions)
    notes = [f"{shown.title}. {conditions}.", shown.rule_in_words, *board.notes, *_warning_notes(shown, entries)]
    if len(entries) < len(board.entries):
        notes.append(f"This table has {len(entries):,} of the board's {len(board.entries):,} entries.")
    notes += [credit_line(source.credit, source.licence) for source in board.sources if source.credit]
    return [*notes, f"KernelIndex, {timezone.now().date()}: {settings.SITE_URL}{shown.address}"]


def _warning_notes(shown: ShownBoard, entries: Sequence[Entry]) -> list[str]:
    """One for each kind, since a column of them would not fit a paper's page."""
    names: dict[str, list[str]] = {}
    for entry in entries:
        for warning in warnings_of(entry):
            names.setdefault(warning.label, []).append(_name_in_print(shown, entry))
    return [
        f"Runs marked “{label}”: {'every entry' if len(own) == len(entries) else '; '.join(own)}."
        for label, own in names.items()
    ]


def _warnings_in_words(entry: Entry) -> str:
    return "; ".join(f"{warning.label} ({warning.runs})" for warning in warnings_of(entry))
