"""What a reporter is told of a decision that may have been undone since."""

from attestations.models import Report
from attestations.moderation import DECISIONS
from runs.policy.states import ENDED_BY, in_force

_DECISION_BY_OUTCOME = {decision.outcome: decision for decision in DECISIONS.values()}
_UNDONE = {
    "restored": "The run has since been restored.",
    "dispute_closed": "The dispute has since been closed.",
    "released": "The run's source text and artifacts have since been released.",
    "warning_removed": "The warning has since been taken down.",
}


def undoing(report: Report) -> str:
    """Empty while what was done still stands."""
    decision = _DECISION_BY_OUTCOME.get(report.outcome)
    if decision and decision.hides_note and report.note and not report.note.is_hidden:
        return "The note has since been restored."
    if decision and decision.run_event and not in_force(report.run.history, decision.run_event):
        ending = ENDED_BY[decision.run_event]
        reason = next((event.reason for event in reversed(report.run.history) if event.kind == ending), "")
        return f"{_UNDONE[ending]} {reason}"
    return ""
