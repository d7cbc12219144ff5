"""Digests, ids and names: everything that people cite."""

import hashlib
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from runs.manifests.canonical import canonical_json as canonical_json

DIGEST_PREFIX = "sha256:"
NAME_LENGTH = 100
SLUG_DIGITS = 12
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"[a-z0-9]+")


def digest_of_bytes(content: bytes) -> str:
    return DIGEST_PREFIX + hashlib.sha256(content).hexdigest()


def digest_of_json(value: Any) -> str:
    return digest_of_bytes(canonical_json(value).encode())


def run_id(observed_at: datetime, digest: str) -> UUID:
    """A UUIDv7 whose random bits come from the digest, so a permalink survives a rebuilt database."""
    milliseconds = (observed_at - _EPOCH) // _MILLISECOND
    octets = bytearray(milliseconds.to_bytes(6) + bytes.fromhex(digest.removeprefix(DIGEST_PREFIX))[:10])
    octets[6] = 0x70 | octets[6] & 0x0F
    octets[8] = 0x80 | octets[8] & 0x3F
    return UUID(bytes=bytes(octets))


def make_name(*words: str) -> str:
    """Lower-case with hyphens, then cut. Cut names can collide, so a name is no key."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", " ".join(words)))
    return "-".join(_WORD.findall(plain.lower()))[:NAME_LENGTH] or "unnamed"


def make_slug(name: str, digest: str) -> str:
    """A name made unique by a digest, so that it does not depend on what was published first."""
    stem = make_name(name)[: NAME_LENGTH - SLUG_DIGITS - 1].rstrip("-")
    return f"{stem}-{digest.removeprefix(DIGEST_PREFIX)[:SLUG_DIGITS]}"
