"""Names that a reader would take for each other."""

import unicodedata

from kernelindex.lib.text import looks_blank

# Letters by their names in Unicode, and the plain ones that they are drawn like.
_DRAWN_LIKE = {
    "CYRILLIC": {
        "A": "a", "VE": "b", "ES": "c", "KOMI DE": "d", "IE": "e", "EN": "h", "SHHA": "h", "JE": "j", "KA": "k",
        "BYELORUSSIAN-UKRAINIAN I": "i", "PALOCHKA": "l", "EM": "m", "PE": "n", "O": "o", "ER": "p", "QA": "q",
        "GHE": "r", "DZE": "s", "TE": "t", "WE": "w", "HA": "x", "U": "y", "STRAIGHT U": "y",
    },
    "GREEK": {
        "ALPHA": "a", "BETA": "b", "EPSILON": "e", "ETA": "h", "IOTA": "i", "KAPPA": "k", "MU": "m", "NU": "n",
        "OMICRON": "o", "RHO": "p", "TAU": "t", "CHI": "x", "UPSILON": "y", "ZETA": "z", "DIGAMMA": "f",
    },
    "LATIN": {"ALPHA": "a", "SCRIPT G": "g", "DOTLESS I": "i", "L WITH STROKE": "l", "O WITH STROKE": "o"},
}  # fmt: skip
_LOOK_ALIKES = str.maketrans(
    {
        unicodedata.lookup(f"{script} SMALL LETTER {name}"): latin
        for script, letters in _DRAWN_LIKE.items()
        for name, latin in letters.items()
    }
)
_ALIKE_IN_ASCII = str.maketrans("i1|034578", "llloeastb")


def outline(name: str) -> str:
    """The same for names that look alike, such as Admin, adm1n and a.drnin. Accents and punctuation do not count."""
    latin = unicodedata.normalize("NFKD", name).casefold().translate(_LOOK_ALIKES).translate(_ALIKE_IN_ASCII)
    letters = "".join(each for each in latin if each.isalnum() and not looks_blank(each))
    return letters.replace("rn", "m").replace("vv", "w")
