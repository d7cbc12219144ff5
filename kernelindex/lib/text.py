"""Text from outside: made safe to show, and checked for being blank."""

import unicodedata

# Letters and symbols by category, yet drawn as nothing: the Hangul fillers and the empty Braille cell.
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"


def printable(text: str) -> str:
    """With control characters written as escapes, so that a terminal or a database takes them as text."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def looks_blank(text: str) -> bool:
    """`str.strip` knows white space, but not zero-width and other invisible characters."""
    return all(unicodedata.category(each) in ("Cc", "Cf", "Mn", "Zl", "Zp", "Zs") or each in _FILLERS for each in text)
