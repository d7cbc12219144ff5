"""A board with or without its weak problems, in the words that its page, files, JSON and citation share."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from django.http import Http404

from kernelindex.lib.web.links import path_to
from kernelindex.lib.web.paging import BadParameter
from runs.display.warnings import KINDS, Tone
from runs.models.manifests import credits_by_owner
from runs.policy.evidence import MEANINGS
from sources.leaderboards import finding
from sources.leaderboards.boards import Board, Entry
from sources.leaderboards.figures import partial_in_words
from sources.leaderboards.measures import LEAST_SPEED_UP, Problem

WEAK_CHOICES = ("include", "exclude")


class CountedWarning(NamedTuple):
    code: str
    label: str
    tone: Tone
    meaning: str
    runs: int


@dataclass(frozen=True)
class ShownBoard:
    whole: Board
    # By owner, of those who submitted its entries.
    public_names: Mapping[str, str]
    excludes_weak: bool = False

    @classmethod
    def find(cls, suite: str, gpu: str, conditions: str, weak: str = "") -> Self:
        if weak and weak not in WEAK_CHOICES:
            raise BadParameter("weak", f"Choose from {', '.join(WEAK_CHOICES)}.")
        board = finding.find_board(suite, gpu, conditions)
        if board is None:
            raise Http404("This catalog has no such leaderboard. A board goes when the last of its runs does.")
        return cls(board, _public_names([board]), excludes_weak=weak == "exclude")

    @classmethod
    def each(cls, boards: Sequence[Board]) -> list[Self]:
        names = _public_names(boards)
        return [cls(board, names) for board in boards]

    @cached_property
    def board(self) -> Board:
        return self.whole.without_weak_problems if self.excludes_weak else self.whole

    @cached_property
    def weak_problems(self) -> list[Problem]:
        return [problem for problem in self.whole.problems if problem.weaknesses]

    @property
    def slugs(self) -> tuple[str, str, str]:
        return self.whole.suite.slug, self.whole.device.slug, self.whole.conditions.slug

    @property
    def title(self) -> str:
        return f"{self.whole.title}, without weak problems" if self.excludes_weak else self.whole.title

    @property
    def query(self) -> str:
        return "?weak=exclude" if self.excludes_weak else ""

    @property
    def address(self) -> str:
        return self.whole.get_absolute_url() + self.query

    def address_of(self, entry: Entry) -> str:
        return path_to("leaderboard_entry", *self.slugs, entry.entrant.key) + self.query

    def entry(self, key: str) -> Entry:
        for entry in self.board.entries:
            if entry.entrant.key == key:
                return entry
        raise Http404("This leaderboard has no such entry.")

    @property
    def conditions(self) -> list[tuple[str, str]]:
        """Names and texts, of those that apply."""
        board = self.board
        word = board.suite.problem_word
        texts = {
            "GPU": board.device.name,
            "precision": board.conditions.precision,
            "baseline": board.conditions.baseline,
            "problem revision": board.conditions.revision,
            "measured on": board.conditions.machine,
            f"{word}s": self._problems_in_words,
        }
        return [(name, text) for name, text in texts.items() if text]

    @property
    def _problems_in_words(self) -> str:
        count, with_baseline = len(self.board.problems), self.board.problems_with_baseline
        words = f"{count:,}"
        if self.excludes_weak:
            words += f" of {len(self.whole.problems):,}, without the weak ones"
        if 0 < with_baseline < count:
            words += f", of which {with_baseline:,} {'has' if with_baseline == 1 else 'have'} a baseline"
        return words

    @property
    def rule_in_words(self) -> str:
        words = f"Ranked by {self.board.rule.words}."
        if self.board.problems_with_baseline:
            least = f"{LEAST_SPEED_UP:g}×"
            words += f" In the geometric mean, a kernel that is missing, wrong or below {least} counts as {least}."
        if self.board.is_partial:
            words += f" The baseline is partial. {partial_in_words(self.board)}"
        return words

    def name_of(self, entry: Entry) -> str:
        """For a table that has no column for the machine. Namesakes are told apart by theirs."""
        entrant = entry.entrant
        is_shared = self._uses_of_names[entrant.name.casefold()] > 1
        return f"{entrant.name}, on {entrant.machine}" if is_shared and entrant.machine else entrant.name

    @cached_property
    def _uses_of_names(self) -> Counter[str]:
        return Counter(entrant.name.casefold() for entrant in self.whole.entrants)

    def submitter_of(self, entry: Entry) -> str:
        """Their public name. Empty if the site's own sources published it."""
        owner = entry.entrant.owner
        return self.public_names[owner] if owner else ""


def _public_names(boards: Sequence[Board]) -> dict[str, str]:
    owners = {entrant.owner for board in boards for entrant in board.entrants if entrant.owner}
    return credits_by_owner(owners)


def warnings_of(entry: Entry) -> list[CountedWarning]:
    """The gravest first."""
    return [
        CountedWarning(code, kind.label, kind.tone, kind.meaning, entry.warnings[code])
        for code, kind in KINDS.items()
        if code in entry.warnings
    ]


def shared_warnings(entries: Sequence[Entry]) -> list[str]:
    """The codes of the mild ones that all these entries have, which a table need give only once."""
    if len(entries) < 2:
        return []
    mild = [code for code, kind in KINDS.items() if kind.tone == "mild"]
    return [code for code in mild if all(code in entry.warnings for entry in entries)]


def evidence_of(entry: Entry) -> dict[str, int]:
    """How many of its correct runs have each level, from the weakest."""
    return {level: entry.evidence[level] for level in MEANINGS if level in entry.evidence}


def evidence_in_words(entry: Entry) -> str:
    """Such as "reported", or "38 reported, 2 verified"."""
    levels = evidence_of(entry)
    return ", ".join(levels if len(levels) == 1 else (f"{runs:,} {level}" for level, runs in levels.items()))
