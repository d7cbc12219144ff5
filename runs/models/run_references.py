"""What people paste to name a run."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote
from uuid import UUID

from runs.manifests.identity import run_id

_IN_ADDRESS = re.compile(r"(?:^|/)runs/([^/\s]+)")
# What a sentence, a chat or Markdown puts around an address.
_WRAPPING = " \t\r\n/<>()[]{}\"'`.,;"
SHORT_ID = re.compile(r"(?P<start>[0-9a-f]{8}-[0-9a-f]{4})(?:…|\.\.\.)(?P<end>[0-9a-f]{8})")


def short_id(run_id: UUID) -> str:
    """Both ends: an id begins with its run's time, which thousands of runs can share."""
    return f"{str(run_id)[:13]}…{run_id.hex[-8:]}"


def ids_beginning(start: str) -> tuple[UUID, UUID]:
    """The lowest and the highest."""
    digits = start.replace("-", "")
    return UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))


def first_id_at(moment: datetime) -> UUID:
    """No run that was observed then or later has a lower one."""
    return run_id(max(moment, datetime(1970, 1, 1, tzinfo=UTC)), "0" * 64)


def reference_in(text: str) -> str:
    """The id or digest, given bare or in the address of any of the run's pages, files or API routes."""
    path = unquote(re.split(r"[?#]", text)[0])
    in_address = _IN_ADDRESS.findall(path)
    reference = str(in_address[-1] if in_address else path).strip(_WRAPPING)
    # As a run's page prints it.
    return re.sub(r"^[Rr]un +", "", reference)
