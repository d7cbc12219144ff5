"""Offers of machines in each state."""

from django.utils import timezone

from accounts.models import User
from reruns.models import Offer, Runner
from reruns.offers.deciding import accept_offers, decline_offers
from reruns.offers.offering import withdraw_offer
from tests.support.reruns import administrator

MARKUP = '<i id="injected">'


def fill(folder):
    user = User.objects.get(username="user")
    names = ("waiting", "declined", "withdrawn", "accepted", "enrolled", "revoked")
    offers = {name: Offer.objects.create(user=user, name=name, hardware=MARKUP, details=MARKUP) for name in names}
    decline_offers(administrator(), [offers["declined"]], MARKUP)
    accept_offers(administrator(), [offers[name] for name in names[2:]], MARKUP)
    withdraw_offer(user, offers["withdrawn"].id)
    Runner.objects.filter(name="enrolled").update(public_key="e" * 64)
    Runner.objects.filter(name="revoked").update(revoked_at=timezone.now(), revocation_reason=MARKUP)


def visits(client_of):
    user, accepted = client_of["user"], Offer.objects.get(name="accepted")
    yield "user", "/runners/new", user.get("/runners/new")
    yield "user", "a runner's token", user.post(f"/account/machines/{accepted.id}/token")
