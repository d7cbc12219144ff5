"""A user's offers of machines, on their account page and in their download."""

from typing import Any

from django.http import HttpRequest

from accounts.models import User
from accounts.personal_data import AccountSection
from reruns.models import Offer
from reruns.offers.offering import withdraw_offer

_ENDED_SHOWN = 10


def _context(request: HttpRequest, user: User) -> list[Offer]:
    offers = list(user.offers.select_related("runner").order_by("-id"))
    ended = [offer for offer in offers if not offer.is_standing]
    return [offer for offer in offers if offer.is_standing] + ended[:_ENDED_SHOWN]


def _export(user: User) -> dict[str, Any]:
    fields = ("name", "hardware", "details", "created_at", "state", "decided_at", "reason", "runner__public_key")
    return {"offeredMachines": list(user.offers.order_by("id").values(*fields))}


def _erase(user: User) -> None:
    """The offers themselves go with the account."""
    for offer in user.offers.standing():
        withdraw_offer(user, offer.id)


OFFERS = AccountSection("reruns/offers/account.jinja", _context, _export, _erase)
