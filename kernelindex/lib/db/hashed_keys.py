import hashlib


def hashed_key(text: str) -> int:
    """Eight bytes of its hash, as a `bigint`. Stored rows have these as their ids, so it must not change."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
