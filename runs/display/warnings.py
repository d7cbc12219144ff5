"""What a reader should know before trusting a run's figure. Every place that shows a run shows all of it."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from runs.models import Operation, Run
from runs.policy import caveats

# "bad": the figure does not count, or may not. "warn": something has happened to it. "mild": how it was measured.
Tone = Literal["bad", "warn", "mild"]


class Kind(NamedTuple):
    label: str
    tone: Tone
    meaning: str


_MILD_CAVEATS = {code: meaning for code, meaning in caveats.MESSAGES.items() if code != "less_work"}
# The gravest first.
KINDS = {
    "failed": Kind("failed", "bad", "The run did not pass, so it is not ranked."),
    "retracted": Kind("retracted", "bad", "The run was withdrawn, and is in no rank or list."),
    "runner_revoked": Kind("runner revoked", "bad", "It is not ranked: this site no longer trusts the machine."),
    "original_retracted": Kind("original retracted", "bad", "It repeats a withdrawn run, so it is not ranked."),
    "superseded": Kind("superseded", "warn", "The source has measured this again."),
    "off_main": Kind("not the main branch", "warn", "Only a project's main branch is ranked and listed."),
    "held": Kind("held for review", "bad", "This figure is not ranked until a moderator has looked at it."),
    "disputed": Kind("disputed", "bad", "A moderator doubts this figure, and has not settled the doubt yet."),
    "original_disputed": Kind("original disputed", "bad", "It repeats a run that a moderator doubts."),
    "less_work": Kind("less work than its rivals", "bad", caveats.MESSAGES["less_work"]),
    "runner_unknown": Kind("runner unknown", "warn", "It cannot rank first: no machine that we trust signed it."),
    "inconclusive": Kind("inconclusive rerun", "warn", "This rerun proves nothing, so it cannot rank first."),
    "original_held": Kind("original held for review", "warn", "It repeats a held run, so it cannot rank first."),
    "original_superseded": Kind("original superseded", "warn", "It repeats a replaced run, so it cannot rank first."),
    "warned": Kind("warning", "warn", "The moderators have put a warning on the run."),
    "original_warned": Kind("warning on the original", "warn", "It repeats a run that has a moderator's warning."),
    "operation_warned": Kind("warning on the operation", "warn", "The moderators have put a warning on the operation."),
    "vanished": Kind("gone upstream", "warn", "Its source no longer publishes it. It stays published here."),
    "withheld": Kind("files withheld", "warn", "A moderator has withheld its source text, samples and log."),
    "one_sample": Kind("one sample", "warn", "It was timed only once, so the figure may be luck."),
    "own_machine": Kind("submitter's own machine", "mild", "A user measured it, on a machine of their own."),
    **{code: Kind(code.replace("_", " "), "mild", meaning) for code, meaning in _MILD_CAVEATS.items()},
}
# What `warnings_of` and `may_lead` read, beside the run's operation. A run loaded with these costs no query.
COLUMNS = (
    "status", "history_json", "is_retracted", "superseded_by", "is_cleared", "doubt_codes", "doubt_reasons_json",
    "sample_count", "owner", "is_off_main", "project_slug", *caveats.MESSAGES,
)  # fmt: skip
_state_of = attrgetter("operation.history_json", *COLUMNS)
_FEWEST_SHARING = 3
_SUPERSEDED_IN_A_PROJECT = "Its project has sent newer results, and only the newest is ranked."


class RunWarning(NamedTuple):
    code: str
    label: str
    tone: Tone
    meaning: str
    # What a moderator, an operator or the run's owner gave as the reason, if anyone did.
    reason: str

    @classmethod
    def of_code(cls, code: str) -> "RunWarning":
        """For many runs at once, so without anyone's reason."""
        return cls(code, *KINDS[code], reason="")

    def __str__(self) -> str:
        return f"{self.label}: {self.reason}" if self.reason else self.label

    def about(self, name: str) -> str:
        """As a sentence, where several runs are shown."""
        return f"{name} is disputed." if self.code == "disputed" else f"{name}: {self.label}."


def warnings_of(run: Run) -> list[RunWarning]:
    return list(_warnings_in(*_state_of(run)))


def stand_in(operations_history: str, *state: Any) -> Run:
    """An unsaved run with these values of COLUMNS. Nearly all runs are in one of a few states, so one serves many."""
    return Run(operation=Operation(history_json=operations_history), **dict(zip(COLUMNS, state, strict=True)))


@lru_cache(256)
def _warnings_in(*state: Any) -> list[RunWarning]:
    run = stand_in(*state)
    reasons = _reasons(run)
    warnings = []
    for code in filter(reasons.__contains__, KINDS):
        kind = KINDS[code]
        label = run.status.replace("_", " ") if code == "failed" else kind.label
        meaning = _SUPERSEDED_IN_A_PROJECT if code == "superseded" and run.project_slug else kind.meaning
        warnings.append(RunWarning(code, label, kind.tone, meaning, reasons[code]))
    return warnings


def shared_caveats(runs: Sequence[Run]) -> list[RunWarning]:
    """The mild ones that every row of a table has, which it need give only once."""
    if len(runs) < _FEWEST_SHARING:
        return []
    first, *others = map(warnings_of, runs)
    return [each for each in first if each.tone == "mild" and all(each in other for other in others)]


def labels_of(run: Run) -> list[str]:
    return [warning.label for warning in warnings_of(run)]


def sentences_of(run: Run) -> list[str]:
    """Such as "Disputed: the clock was wrong", without a full stop."""
    texts = (str(warning).rstrip(".") for warning in warnings_of(run))
    return [text[0].upper() + text[1:] for text in texts]


def warnings_in_words(run: Run) -> str:
    """For one cell of a file."""
    return ". ".join(sentences_of(run))


def _reasons(run: Run) -> dict[str, str]:
    """By the code of each warning that applies."""
    states = {
        "failed": run.status != "passed",
        "superseded": run.superseded_by is not None,
        "off_main": run.is_off_main,
        "held": run.is_held,
        "one_sample": run.sample_count == 1,
        "own_machine": bool(run.owner),
    }
    reasons = {code: "" for code, applies in states.items() if applies}
    if run.history_json or run.operation.history_json:
        reasons |= _reasons_of_events(run)
    for code in run.doubts:
        reasons[code] = run.doubt_reasons.get(code, "")
    return reasons | dict.fromkeys(run.caveat_codes, "")


def _reasons_of_events(run: Run) -> dict[str, str]:
    events = {
        "retracted": run.retraction,
        "disputed": run.dispute,
        "warned": run.warning,
        "operation_warned": run.operation.warning,
        # Upstream drops a figure whenever it replaces one.
        "vanished": None if run.superseded_by else run.vanishing,
        "withheld": run.withholding,
    }
    return {code: event.reason for code, event in events.items() if event}
