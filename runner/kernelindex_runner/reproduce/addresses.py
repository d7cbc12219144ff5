"""What people paste to name a run."""

import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.site import LOOPBACK

# What a sentence, a chat or Markdown puts around an address.
_WRAPPING = " \t\r\n<>()\"'`.,;…"
# An id, or a digest or its first digits.
_REFERENCE = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:sha256:)?[0-9a-f]{12,64}"
_RUN_PATH = re.compile(rf"(?P<prefix>.*?)(?:/api/v1)?/runs/(?P<reference>{_REFERENCE})(?:/.*)?", re.IGNORECASE)
_EXAMPLE = "such as https://kernels.example.org/runs/ID"


@dataclass(frozen=True)
class RunAddress:
    # With its path prefix, if it has one, and no slash at the end.
    site: str
    reference: str


def run_address(pasted: str, default_site: str = "") -> RunAddress:
    """From the address of any of a run's pages, files or API routes. A bare id or digest is on `default_site`."""
    text = pasted.strip(_WRAPPING)
    if re.fullmatch(_REFERENCE, text, re.IGNORECASE):
        if not default_site:
            raise RunnerError(f"{text} names no site. Give the run's address, {_EXAMPLE}, or set KERNELINDEX_URL.")
        return RunAddress(site_address(default_site), text.lower())
    origin, path = _split(text)
    match = _RUN_PATH.fullmatch(path)
    if not match:
        raise RunnerError(f"{text[:200]!r} is not the address of a run, {_EXAMPLE}.")
    return RunAddress(origin + quote(match["prefix"].rstrip("/")), match["reference"].lower())


def site_address(text: str) -> str:
    origin, path = _split(text.strip())
    return origin + quote(path.rstrip("/").removesuffix("/api/v1"))


def _split(text: str) -> tuple[str, str]:
    """The origin, in one spelling, and the decoded path."""
    try:
        address = urlsplit(text if re.match(r"[A-Za-z]+://", text) else f"//{text}")
        host, port = (address.hostname or "").encode("idna").decode(), address.port
    except ValueError:
        raise RunnerError(f"{text[:200]!r} is no web address, {_EXAMPLE}.") from None
    if "@" in address.netloc:
        raise RunnerError("The address holds a user name or a password. Take that out; a key goes in KERNELINDEX_KEY.")
    scheme = address.scheme or ("http" if host in LOOPBACK else "https")
    if scheme not in ("http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        raise RunnerError(f"{text[:200]!r} is no web address, {_EXAMPLE}.")
    origin = f"{scheme}://[{host}]" if ":" in host else f"{scheme}://{host}"
    if port not in (None, 443 if scheme == "https" else 80):
        origin += f":{port}"
    return origin, unquote(address.path)
