"""What a request may cost, judged by its address alone, before any of its body is read."""

import re
import threading
import time
from collections import defaultdict
from datetime import timedelta
from enum import Enum
from urllib.parse import parse_qs

from django.conf import settings
from django.utils import timezone

from accounts.limits import LimitReached
from sources.checks.limits import MAX_CHECK_BYTES
from sources.scoring.page.views import MAX_UPLOAD_BYTES

MAX_QUESTION_BYTES = 20_000
MAX_BATCH_BYTES = 100_000
MAX_FORM_BYTES = 500_000
_UPLOADS = ("/submit", "/api/v1/submissions")
_API_QUESTIONS = ("/api/v1/compare", "/api/v1/resolve/kernel")
# These take a config.json, and only read.
_PLANS = ("/api/v1/models/plan", "/models/pasted")
_BATCH = "/api/v1/resolve/kernel/batch"
_CHECKS = "/api/v1/checks"
# Each works out a whole table.
_CITING = ("/cite", "/api/v1/cited")
_LARGEST_BODIES = {
    _CHECKS: MAX_CHECK_BYTES,
    "/score": MAX_UPLOAD_BYTES,
    _BATCH: MAX_BATCH_BYTES,
    **dict.fromkeys(_API_QUESTIONS + _CITING, MAX_QUESTION_BYTES),
}
_COSTLY_PAGES = re.compile(
    r"/compare|/sitemaps?[-/].+|/sources/[^/]+/speed-ups|/account/data\.json"
    r"|/api/v1/(feed|similar|projects/[^/]+/history)"
    r"|/cite|(/api/v1)?/cited/[^/]+"
    r"|(/api/v1)?/(leaderboards|evaluations)(/.+)?"
)
# The rows of these tables have no index for most orders.
_SORTED_WHOLE = re.compile(r"/implementations/[^/]+|/operations/[^/]+/cases")
# These store a session or an address, and the first also waits for GitHub.
_LINKS_THAT_WRITE = ("/accounts/github/login/callback/", "/accounts/password/reset/key/", "/accounts/confirm-email/")


class Work(Enum):
    READ = "read"
    WRITE = "write"
    COSTLY = "costly"


def work_of(method: str, path: str, query: str) -> Work:
    if method not in ("GET", "HEAD", "OPTIONS"):
        if path in ("/score", "/score.csv", _BATCH, _CHECKS, *_CITING):
            return Work.COSTLY
        return Work.READ if path in _API_QUESTIONS + _PLANS else Work.WRITE
    if path.startswith(_LINKS_THAT_WRITE):
        return Work.WRITE
    if _SORTED_WHOLE.fullmatch(path) and asks_for("sort", query):
        return Work.COSTLY
    is_download = asks_for("format", query) and not path.startswith("/api/")
    return Work.COSTLY if is_download or _COSTLY_PAGES.fullmatch(path) else Work.READ


def asks_for(parameter: str, query: str) -> bool:
    return parameter in parse_qs(query, keep_blank_values=True)


def largest_body(path: str) -> int:
    return settings.MAX_REQUEST_BYTES if path.startswith(_UPLOADS) else _LARGEST_BODIES.get(path, MAX_FORM_BYTES)


class TimeAllowance:
    """What each client's requests of one kind have taken of this process in the current minute."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._lock = threading.Lock()
        self._ends = 0.0
        self._seconds: defaultdict[str, float] = defaultdict(float)

    def check(self, client: str) -> None:
        """Raises LimitReached."""
        allowed, now = settings.COSTLY_SECONDS_PER_MINUTE, time.monotonic()
        with self._lock:
            if now >= self._ends:
                self._ends = now + 60
                self._seconds.clear()
            if allowed and self._seconds[client] >= allowed:
                what = f"You have sent too many {self._kind} in a minute."
                raise LimitReached(what, timezone.now() + timedelta(seconds=self._ends - now))

    def add(self, client: str, seconds: float) -> None:
        with self._lock:
            self._seconds[client] += seconds
