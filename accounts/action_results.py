"""What came of a moderator's action, and how they are told."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from django.contrib import messages
from django.http import HttpRequest

from accounts.parties import Refused

Row = TypeVar("Row")
_SENTENCES_SHOWN = 20


@dataclass(frozen=True)
class ActionResult:
    changed: int
    # A sentence for each row that was refused for a reason that the actor needs to hear.
    refusals: Sequence[str] = ()
    # What else they need to hear, where "done" alone would mislead.
    remarks: Sequence[str] = ()


def decide_each(rows: Iterable[Row], decide: Callable[[Row], bool], refusal: Callable[[Row], str]) -> ActionResult:
    """`decide` is one transaction and says whether it changed anything. `refusal` begins the sentence if it refuses."""
    changed, refusals = 0, []
    for row in list(rows):
        try:
            if decide(row):
                changed += 1
        except Refused as why:
            refusals.append(f"{refusal(row)} {why}")
    return ActionResult(changed, refusals)


def announce(request: HttpRequest, label: str, result: ActionResult, chosen: int) -> None:
    for refusal in result.refusals[:_SENTENCES_SHOWN]:
        messages.error(request, refusal)
    if unshown := result.refusals[_SENTENCES_SHOWN:]:
        messages.error(request, f"And {len(unshown):,} more were refused.")
    skipped = chosen - result.changed - len(result.refusals)
    if skipped > 0:
        rest = f"Left alone, as already handled or not applicable: {skipped}."
        messages.warning(request, f"{label}: done for {result.changed}. {rest}")
    elif result.changed:
        messages.success(request, f"{label}: done for {result.changed}.")
    for remark in result.remarks:
        messages.warning(request, remark)
