"""Asking the moderators for a project that exists already, or for trust in one's own."""

from datetime import timedelta

from django.db import transaction

from accounts import audit
from accounts.limits import Limit
from accounts.mail import mail_users
from accounts.models import User
from accounts.parties import deciders
from kernelindex.lib.web.links import admin_url_of
from sources.models import Claim, Ownership

DECIDE = "sources.decide_project"
REQUESTS = Limit("requests about projects", 5, timedelta(days=1), "You can ask moderators {uses} times a day.")


@transaction.atomic
def claim_project(user: User, slug: str, name: str, repository: str, main_branch: str, evidence: str) -> Claim:
    """If their claim to it waits already, that one stands."""
    audit.require_good_standing(user)
    facts = {"name": name, "repository": repository, "main_branch": main_branch, "evidence": evidence}
    claim, is_new = Claim.objects.get_or_create(user=user, slug=slug, state=Claim.State.WAITING, defaults=facts)
    if is_new:
        REQUESTS.spend(user.id)
        _tell_moderators("A project is claimed", f"{user} claims {name}.", claim)
    return claim


def withdraw_claim(user: User, claim_id: int) -> bool:
    return bool(Claim.objects.waiting().filter(user=user, id=claim_id).update(state=Claim.State.WITHDRAWN))


@transaction.atomic
def ask_for_trust(project: Ownership, daily_runs: int, because: str) -> None:
    """A trusted project asks for another quota so. If a request waits already, that one stands."""
    audit.require_good_standing(project.user)
    not_asking = Ownership.objects.current().filter(id=project.id, asked_runs=None)
    if not_asking.update(asked_runs=daily_runs, asked_because=because):
        REQUESTS.spend(project.user_id)
        text = f"{project.user} asks that {project} may publish {daily_runs:,} runs a day without a moderator."
        _tell_moderators("A project asks for trust", text, project)


def _tell_moderators(subject: str, text: str, row: Claim | Ownership) -> None:
    mail_users(deciders(DECIDE), subject, f"{text}\n\n{admin_url_of(row)}\n")
