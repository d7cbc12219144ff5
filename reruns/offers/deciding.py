"""What administrators decide about offers. Each decision is one catalog write, so that two of them take turns."""

from collections.abc import Iterable

from django.utils import timezone

from accounts import audit
from accounts.action_results import ActionResult, decide_each
from accounts.mail import mail_users
from accounts.models import User
from accounts.parties import Refused, check_own_case
from kernelindex.lib.web.links import url_to
from reruns.jobs.runners import ENROL_RUNNER, new_token
from reruns.models import Offer, Runner
from runs.catalog.transactions import writing
from sources.submissions.submitters import submitter_for


def accept_offers(actor: User, offers: Iterable[Offer], reason: str) -> ActionResult:
    audit.require(actor, ENROL_RUNNER)

    @writing()
    def accept(offer: Offer) -> bool:
        if not _decide(actor, offer, Offer.State.ACCEPTED, reason):
            return False
        if User.objects.filter(id=offer.user_id, is_suspended=True).exists():
            raise Refused("Its sender is suspended.")
        if Runner.objects.filter(name=offer.name).exists():
            raise Refused("Another runner has its name by now.")
        # Nobody learns this token. The sender makes their own.
        _, unusable = new_token()
        runner = Runner.objects.create(name=offer.name, owner=submitter_for(offer.user).owner, **unusable)
        Offer.objects.filter(id=offer.id).update(runner=runner)
        _mail_sender(offer, "accepted", reason, "Make the token that enrols it on your account page:")
        return True

    return decide_each(offers, accept, lambda offer: f"{offer} was not accepted.")


def decline_offers(actor: User, offers: Iterable[Offer], reason: str) -> ActionResult:
    audit.require(actor, ENROL_RUNNER)

    @writing()
    def decline(offer: Offer) -> bool:
        if not _decide(actor, offer, Offer.State.DECLINED, reason):
            return False
        _mail_sender(offer, "declined", reason, "Your offers are on your account page:")
        return True

    return decide_each(offers, decline, lambda offer: f"{offer} was not declined.")


def _decide(actor: User, offer: Offer, state: str, reason: str) -> bool:
    if not Offer.objects.waiting().filter(id=offer.id).update(state=state, reason=reason, decided_at=timezone.now()):
        return False
    check_own_case(actor, ENROL_RUNNER, [offer.user_id])
    audit.log(actor, state, Offer, [offer.id], reason)
    return True


def _mail_sender(offer: Offer, outcome: str, reason: str, next_step: str) -> None:
    text = f"Your offer of {offer} was {outcome}:\n\n{reason}\n\n{next_step}\n\n{url_to('account')}#machines\n"
    mail_users([offer.user], f"Your offer of a machine was {outcome}", text)
