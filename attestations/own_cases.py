"""Who is a party to a decision about runs, and what the public is told when a party has to make it."""

from collections.abc import Collection, Iterable
from uuid import UUID

from accounts.models import User
from accounts.parties import check_own_case
from kernelindex.lib.batches import batched
from runs.catalog.lifecycle import disclose_own_case
from runs.hooks import PARTY_FINDERS
from runs.models import Run


def parties_to(run_ids: Iterable[UUID]) -> dict[UUID, int]:
    return {run: user for batch in batched(run_ids) for find in PARTY_FINDERS for run, user in find(batch).items()}


def refuse_or_disclose(
    actor: User,
    permission: str,
    decision: str,
    run_ids: Collection[UUID],
    *,
    author_id: int | None = None,
    sender_id: int | None = None,
) -> None:
    """Call it in the transaction that decides. The author wrote the note; the sender sent the report or request."""
    if check_own_case(actor, permission, [*parties_to(run_ids).values(), author_id], [sender_id]):
        disclose_own_case(Run, run_ids, decision)
