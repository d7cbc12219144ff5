"""A digest is `sha256:` and 64 digits in Python, and 32 bytes in the database. Both sort alike."""

import re
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db.models import Lookup, Min

from kernelindex.lib.db.encoded_text import EncodedTextField

_PREFIX = "sha256:"
_SIZE = 32
_DIGEST = re.compile(r"sha256:[0-9a-f]{64}")
# Text that is no digest, as a visitor may send, is kept behind this. It equals no digest, and sorts after them all.
_NO_DIGEST = b"\xff" * _SIZE


class Digest(str):
    """Tells a `PreparedQuery` that an argument is compared with a `DigestField`."""


def digest_bytes(text: str) -> bytes:
    """For a parameter of written-out SQL."""
    if _DIGEST.fullmatch(text):
        return bytes.fromhex(text.removeprefix(_PREFIX))
    return _NO_DIGEST + text.encode(errors="backslashreplace") if text else b""


def digest_text(stored: bytes) -> str:
    """For a column that written-out SQL gives."""
    if len(stored) == _SIZE:
        return _PREFIX + stored.hex()
    return stored.removeprefix(_NO_DIGEST).decode(errors="backslashreplace")


def digests_beginning(digits: str) -> tuple[str, str]:
    """The lowest and the highest, for a `range` lookup."""
    return _PREFIX + digits.ljust(2 * _SIZE, "0"), _PREFIX + digits.ljust(2 * _SIZE, "f")


class DigestField(EncodedTextField):
    allowed_lookups = frozenset({"exact", "in", "gt", "gte", "lt", "lte", "range", "startswith", "isnull"})
    encode = staticmethod(digest_bytes)
    decode = staticmethod(digest_text)


@DigestField.register_lookup
class _Beginning(Lookup):  # type: ignore[type-arg]
    """Keeps `digest__startswith` working, as a range of bytes."""

    lookup_name = "startswith"

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        lowest, highest = digests_beginning(self.rhs[len(_PREFIX) :])
        if not (_DIGEST.fullmatch(lowest) and lowest.startswith(self.rhs)):
            raise EmptyResultSet
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} BETWEEN %s AND %s", [*parameters, digest_bytes(lowest), digest_bytes(highest)]


class LowestDigest(Min):
    """PostgreSQL has no `min` of bytes before version 18."""

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="decode(min(encode(%(expressions)s, 'hex')), 'hex')")
