"""Limits that hold across processes. They are counted in the database, with a conditional UPDATE."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from django.db.models import F
from django.http import HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import Allowance

R = TypeVar("R", bound=HttpResponseBase)


class LimitReached(Exception):
    def __init__(self, what: str, resets_at: datetime) -> None:
        self.seconds = max(1, math.ceil((resets_at - timezone.now()).total_seconds()))
        hours, minutes = divmod(math.ceil(self.seconds / 60), 60)
        wait = f"{hours} h {minutes} min" if hours else f"{minutes} min"
        super().__init__(f"{what} Try again in {wait}, after {resets_at:%H:%M} UTC.")

    def mark(self, response: R) -> R:
        response.status_code = 429
        response["Retry-After"] = self.seconds
        return response


@dataclass(frozen=True)
class Limit:
    """So many uses in a period that begins with the first of them."""

    name: str
    uses: int
    period: timedelta
    message: str

    def spend(self, who: object, amount: int = 1) -> None:
        """Raises LimitReached. In a transaction that is rolled back, nothing is spent."""
        key, now = self._key(who), timezone.now()
        current = Allowance.objects.filter(key=key, resets_at__gt=now)
        while not current.filter(used__lte=self.uses - amount).update(used=F("used") + amount):
            if full := current.filter(used__gt=self.uses - amount).first():
                raise LimitReached(self.message.format(uses=self.uses), full.resets_at)
            Allowance.objects.filter(key=key, resets_at__lte=now).delete()
            Allowance.objects.bulk_create([Allowance(key=key, resets_at=now + self.period)], ignore_conflicts=True)

    def refund(self, who: object) -> None:
        Allowance.objects.filter(key=self._key(who), used__gt=0).update(used=F("used") - 1)

    def _key(self, who: object) -> str:
        return salted_hmac(self.name, str(who), algorithm="sha256").hexdigest()
