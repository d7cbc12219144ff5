"""What a user does with their own offers."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.limits import Limit
from accounts.mail import mail_administrators
from accounts.models import User
from kernelindex.lib.web.links import admin_url_of
from reruns.jobs.runners import new_token, retire
from reruns.models import Offer, Runner
from runs.catalog.transactions import writing

OFFERS_PER_USER = Limit("offers of machines", 3, timedelta(days=1), "You can offer {uses} machines a day.")


class NameTaken(Exception):
    pass


def is_name_taken(name: str) -> bool:
    return Runner.objects.filter(name=name).exists() or Offer.objects.waiting().filter(name=name).exists()


@transaction.atomic
def offer_machine(user: User, name: str, hardware: str, details: str) -> Offer:
    """Raises NameTaken, also for the same form sent twice, and LimitReached."""
    audit.require_good_standing(user)
    if is_name_taken(name):
        raise NameTaken
    OFFERS_PER_USER.spend(user.id)
    facts = {"user": user, "hardware": hardware, "details": details}
    offer, is_new = Offer.objects.get_or_create(name=name, state=Offer.State.WAITING, defaults=facts)
    if not is_new:
        raise NameTaken
    address = admin_url_of(offer)
    mail_administrators(
        "A machine is offered as a runner", f"{user} offers {offer}. Accept or decline it here:\n\n{address}\n"
    )
    return offer


def make_token(user: User, offer_id: int) -> str | None:
    """It replaces any earlier one. None unless the offer is theirs, accepted and not yet enrolled."""
    audit.require_good_standing(user)
    token, fresh = new_token()
    invited = Runner.objects.filter(offer__id=offer_id, offer__user=user, public_key=None, revoked_at=None)
    # By its key, so that the conditions on the runner are checked again if an enrolment gets there first.
    unused = Runner.objects.filter(id__in=list(invited.values_list("id", flat=True)), public_key=None, revoked_at=None)
    return token if unused.update(**fresh) else None


def withdraw_offer(user: User, offer_id: int) -> bool:
    standing = user.offers.standing().filter(id=offer_id)
    if not standing.exists():
        return False
    # To take turns with an administrator's decision and with an enrolment.
    with writing():
        is_withdrawn = standing.update(state=Offer.State.WITHDRAWN, decided_at=timezone.now()) == 1
        if is_withdrawn and (runner := Runner.objects.filter(offer__id=offer_id).first()):
            retire(runner)
    return is_withdrawn
