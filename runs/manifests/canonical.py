"""JSON as RFC 8785 spells it, which is the text that digests cover.

The `rfc8785` package takes several times as long. The tests hold this to the same results.
"""

import math
from decimal import Decimal
from json.encoder import encode_basestring as _quoted
from typing import Any

from runs.manifests.fields import MAX_SAFE_INTEGER


def canonical_json(value: Any) -> str:
    """Raises ValueError for what has no such spelling."""
    text = _spelled(value)
    if not text.isascii():
        # Fails for half of a surrogate pair.
        text.encode()
    return text


def _spelled(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, dict):
        members = []
        for key in _keys_in_order(value):
            item = value[key]
            members.append(f"{_quoted(key)}:{_quoted(item) if isinstance(item, str) else _spelled(item)}")
        return "{" + ",".join(members) + "}"
    if value is True or value is False:
        return "true" if value else "false"
    if isinstance(value, int):
        if abs(value) > MAX_SAFE_INTEGER:
            raise ValueError(f"{value} exceeds safe integer domain for JSON floats")
        return str(int(value))
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(_spelled, value)) + "]"
    if isinstance(value, float):
        return _spelled_float(float(value))
    if value is None:
        return "null"
    raise ValueError(f"unsupported type: {type(value)}")


def _keys_in_order(members: dict[str, Any]) -> list[str]:
    """By UTF-16 code unit. For ASCII, that is Python's own order."""
    try:
        is_ascii = "".join(members).isascii()
    except TypeError:
        raise ValueError("object keys must be strings") from None
    return sorted(members) if is_ascii else sorted(members, key=lambda key: key.encode("utf-16-be"))


def _spelled_float(number: float) -> str:
    """As JavaScript does. Python picks the same digits, but writes 1.0 for 1, 1e-05 for 0.00001 and 1e-07 for 1e-7."""
    if not math.isfinite(number):
        raise ValueError(f"{number} is not representable in JCS")
    if number == 0:
        return "0"
    digits, _, exponent = repr(number).partition("e")
    if not exponent:
        return digits.removesuffix(".0")
    if -7 < int(exponent) < 21:
        return f"{Decimal(repr(number)):f}"
    return f"{digits}e{int(exponent):+d}"
