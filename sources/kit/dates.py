"""Instants in files and answers."""

from datetime import UTC, datetime, timedelta


def parse_iso(text: str) -> datetime:
    """In UTC, which a time without a zone is taken to be. Raises ValueError or OverflowError."""
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def is_in_future(moment: datetime, now: datetime | None = None) -> bool:
    """Such a date would supersede every later figure. A day allows for time zones."""
    return moment > (now or datetime.now(UTC)) + timedelta(days=1)
