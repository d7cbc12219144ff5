"""What people paste to name a run."""

import re
from urllib.parse import unquote

_IN_ADDRESS = re.compile(r"(?:^|/)runs/([^/\s]+)")
# What a sentence, a chat or Markdown puts around an address.
_WRAPPING = " \t\r\n/<>()[]{}\"'`.,;"


def reference_in(text: str) -> str:
    """The id or digest, given bare or in the address of any of the run's pages, files or API routes."""
    path = unquote(re.split(r"[?#]", text)[0])
    in_address = _IN_ADDRESS.findall(path)
    return str(in_address[-1] if in_address else path).strip(_WRAPPING)
