"""The machines that users offer."""

from collections.abc import Iterator
from functools import partial

from django.contrib import admin

from accounts.admin_tools import ReadOnlyAdmin, Waiting, reasoned_action
from reruns.jobs.runners import ENROL_RUNNER
from reruns.models import Offer, Runner
from reruns.offers.deciding import accept_offers, decline_offers

_action = partial(reasoned_action, permission=ENROL_RUNNER)


@admin.register(Offer)
class OfferAdmin(ReadOnlyAdmin):
    list_display = ["name", "hardware", "user", "created_at", "state"]
    fields = ["name", "hardware", "sender", "about_the_machine", "created_at", "state", "reason", "runner"]
    list_filter = ["state"]
    list_select_related = ["user"]
    ordering = ["-created_at"]
    actions = [
        _action(
            "accept",
            "Accept",
            accept_offers,
            audience="This site will believe what the machine signs, and its owner can make it sign anything. "
            "The sender reads the reason.",
        ),
        _action("decline", "Decline", decline_offers, audience="The sender reads this."),
    ]

    def applies(self, action: str, row: Offer) -> bool:
        return row.state == Offer.State.WAITING

    def details(self, action: str, row: Offer) -> str:
        return f"{self.sender(row)}: {row.details}"

    def waiting(self) -> Iterator[Waiting]:
        yield Waiting("Offers of machines", Offer.objects.waiting(), "state__exact=waiting")

    def sender(self, offer: Offer) -> str:
        """Two runners of one person can make a run Replicated."""
        runners = Runner.objects.filter(offer__user=offer.user, revoked_at=None).count()
        return f"{offer.user} (joined {offer.user.date_joined:%Y-%m-%d}; runners: {runners})"

    def about_the_machine(self, offer: Offer) -> str:
        return offer.details
