"""How the source text of one run differs from another's."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import Match, SequenceMatcher
from itertools import islice

from rapidfuzz.distance import Indel

from runs.models import Run

_MAX_LINES = 1500
_MAX_BYTES = 1_000_000
_LINES_SHOWN = 400


@dataclass(frozen=True)
class SourceDiff:
    run: Run
    lines: list[tuple[str, str]]
    remark: str = ""


def diff_sources(first: Run, other: Run) -> SourceDiff:
    digest = first.implementation.source_file_id
    if digest and digest == other.implementation.source_file_id:
        return SourceDiff(other, [], "Both timed the same source text.")
    files = [first.implementation.source_file, other.implementation.source_file]
    held = [file for file in files if file and file.is_available]
    if len(held) < 2:
        return SourceDiff(other, [], "This catalog does not hold the source text of both.")
    if any(len(file.data) > _MAX_BYTES for file in held):
        return SourceDiff(other, [], f"A file of more than {_MAX_BYTES // 10**6} MB is not compared here.")
    texts = [file.text.splitlines() for file in held]
    if max(map(len, texts)) > _MAX_LINES:
        return SourceDiff(other, [], f"A file of more than {_MAX_LINES:,} lines is not compared here.")
    lines = [(kind, line[:500]) for kind, line in islice(_unified_diff(texts[0], texts[1]), _LINES_SHOWN + 1)]
    if not lines:
        return SourceDiff(other, [], "The files differ only in their line endings or encoding.")
    cut = f"These are the first {_LINES_SHOWN} lines of the difference." if len(lines) > _LINES_SHOWN else ""
    return SourceDiff(other, lines[:_LINES_SHOWN], cut)


class _LineMatcher(SequenceMatcher[str]):
    """difflib's own search takes up to cubic time where lines repeat."""

    a: list[str]
    b: list[str]

    def get_matching_blocks(self) -> list[Match]:
        return [Match(*block) for block in Indel.opcodes(self.a, self.b).as_matching_blocks()]


def _unified_diff(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Each line with its kind."""
    for changes in _LineMatcher(a=old, b=new).get_grouped_opcodes():
        _, old_start, _, new_start, _ = changes[0]
        _, _, old_end, _, new_end = changes[-1]
        yield "place", f"@@ -{_span(old_start, old_end)} +{_span(new_start, new_end)} @@"
        for change, old_start, old_end, new_start, new_end in changes:
            if change == "equal":
                yield from (("", f" {line}") for line in old[old_start:old_end])
            else:
                yield from (("removed", f"-{line}") for line in old[old_start:old_end])
                yield from (("added", f"+{line}") for line in new[new_start:new_end])


def _span(start: int, end: int) -> str:
    return f"{start + 1},{end - start}" if end > start else f"{start},0"
