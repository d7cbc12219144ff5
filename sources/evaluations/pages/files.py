"""The table by problem as a file."""

from typing import Any

from django.http import HttpResponse

from kernelindex.lib.web.formats import download
from kernelindex.lib.web.latex import InPrint
from kernelindex.lib.web.links import url_to
from runs.display.formatting import format_latency, format_ratio
from sources.evaluations.pages.scored import Line, Scored
from sources.evaluations.pages.shown import ShownEvaluation

_NS_PER_MS = 10**6


def as_file(shown: ShownEvaluation, scored: Scored, extension: str) -> HttpResponse:
    record_of = _printed_record if extension == "tex" else _record
    records = [record_of(shown, line) for line in scored.lines]
    in_print = InPrint(shown.evaluation.get_absolute_url(), notes=_notes(shown, scored))
    rows = [list(record.values()) for record in records]
    return download(shown.evaluation.slug, extension, list(records[0]), rows, in_print)


def _notes(shown: ShownEvaluation, scored: Scored) -> list[str]:
    notes = [
        f"{shown.title}: {scored.summary}.",
        f"Machine: {shown.evaluation.machine}. Problems: {shown.revision}. Evidence: {scored.evidence}.",
        *shown.cautions,
        *(f"{sentence}." for sentence in scored.grave_warnings),
    ]
    if scored.weak_lines:
        notes.append(f"Weak problems: {', '.join(line.problem.key for line in scored.weak_lines)}.")
    return notes


def _printed_record(shown: ShownEvaluation, line: Line) -> dict[str, Any]:
    """Each time has its own unit, since those of one level run from microseconds to seconds."""
    result = line.result
    baseline = result.baseline if result else None
    return {
        "no.": line.problem.key,
        "problem": line.problem.title,
        "result": line.status.replace("_", " "),
        "kernel": format_latency(result.figure) if result and result.figure else None,
        "baseline": format_latency(baseline.figure) if baseline else None,
        "speed-up": format_ratio(result.speed_up) if result and result.speed_up else None,
        "credit": shown.submitter,
        "licence": shown.licence,
    }


def _record(shown: ShownEvaluation, line: Line) -> dict[str, Any]:
    """The columns that /score has too come first, under the same names."""
    result = line.result
    baseline = result.baseline if result else None
    return {
        "level": shown.evaluation.level,
        "problem": int(line.problem.key),
        "name": line.problem.title,
        "status": line.status,
        "correct": bool(result and result.is_correct),
        "runtime_ms": result.figure / _NS_PER_MS if result and result.figure else None,
        "baseline_ms": baseline.figure / _NS_PER_MS if baseline else None,
        "speed_up": result.speed_up if result else None,
        "samples": line.tally.samples,
        "correct_samples": line.tally.correct,
        "weaknesses": " ".join(weakness.code for weakness in line.problem.weaknesses),
        "caveats": " ".join(result.warnings) if result else "",
        "evidence": result.evidence if result else None,
        "url": url_to("run", result.run_id) if result else None,
        "baseline_url": url_to("run", baseline.run_id) if baseline else None,
        "credit": shown.submitter,
        "licence": shown.licence,
    }
