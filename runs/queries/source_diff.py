"""How the source text of one run differs from another's."""

import difflib
from dataclasses import dataclass

from runs.models import Run

# difflib takes quadratic time on unlucky input.
_MAX_LINES = 1500
_LINES_SHOWN = 400
_KINDS = {"+": "added", "-": "removed", "@": "place"}


@dataclass(frozen=True)
class SourceDiff:
    run: Run
    lines: list[tuple[str, str]]
    remark: str = ""


def diff_sources(first: Run, other: Run) -> SourceDiff:
    files = [run.implementation.source_file for run in (first, other)]
    if (
        first.implementation.source_file_id
        and first.implementation.source_file_id == other.implementation.source_file_id
    ):
        return SourceDiff(other, [], "Both timed the same source text.")
    texts = [file.text.splitlines() for file in files if file and file.is_available]
    if len(texts) < 2:
        return SourceDiff(other, [], "This catalog does not hold the source text of both.")
    if max(map(len, texts)) > _MAX_LINES:
        return SourceDiff(other, [], f"A file of more than {_MAX_LINES:,} lines is not compared here.")
    lines = [(_KINDS.get(line[0], ""), line[:500]) for line in difflib.unified_diff(texts[0], texts[1], lineterm="")][
        2:
    ]
    if not lines:
        return SourceDiff(other, [], "The files differ only in their line endings or encoding.")
    cut = f"These are the first {_LINES_SHOWN} lines of the difference." if len(lines) > _LINES_SHOWN else ""
    return SourceDiff(other, lines[:_LINES_SHOWN], cut)
