"""Once Redis has failed, this process leaves it alone for a while, so that requests do not each wait for it."""

import logging
import time

from django.conf import settings

TIMEOUTS = {"socket_connect_timeout": 0.5, "socket_timeout": 0.5}
_TICKS_LEFT_ALONE = 3
logger = logging.getLogger(__name__)


class Outage:
    def __init__(self) -> None:
        self.ends_at = 0.0

    def begin(self, error: Exception) -> None:
        logger.warning("Redis does not answer, so limits are counted and tasks wait in the database: %s", error)
        self.ends_at = time.monotonic() + _TICKS_LEFT_ALONE * settings.TICK.total_seconds()

    def is_on(self) -> bool:
        return time.monotonic() < self.ends_at


OUTAGE = Outage()
