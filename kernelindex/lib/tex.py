"""Any text as LaTeX source that prints it and does nothing else. It needs no package, and any engine compiles it."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

_TEXT_SYMBOLS = {
    # BibTeX counts braces even after a backslash, so a lone one would end the field.
    "{": "textbraceleft", "}": "textbraceright", "\\": "textbackslash", "^": "textasciicircum", "~": "textasciitilde",
    "`": "textasciigrave", "¥": "textyen", "¬": "textlnot", "¼": "textonequarter", "¹": "textonesuperior",
    "µ": "textmu", "μ": "textmu", "·": "textperiodcentered", "×": "texttimes", "÷": "textdiv", "±": "textpm",
    "°": "textdegree", "²": "texttwosuperior", "³": "textthreesuperior", "½": "textonehalf", "•": "textbullet",
    "–": "textendash", "—": "textemdash", "…": "textellipsis", "†": "textdagger", "‡": "textdaggerdbl",
    "‘": "textquoteleft", "’": "textquoteright", "“": "textquotedblleft", "”": "textquotedblright",
    "¡": "textexclamdown", "¿": "textquestiondown", "§": "textsection", "¶": "textparagraph",
    "©": "textcopyright", "®": "textregistered", "™": "texttrademark", "€": "texteuro", "£": "textsterling",
    "ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ı": "i",
}  # fmt: skip
_MATH_SYMBOLS = {
    "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "∞": "infty", "√": "surd", "∑": "sum", "∈": "in",
    "→": "rightarrow", "←": "leftarrow", "↑": "uparrow", "↓": "downarrow", "↔": "leftrightarrow", "⊗": "otimes",
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "varepsilon", "ζ": "zeta", "η": "eta", "θ": "theta",
    "ι": "iota", "κ": "kappa", "λ": "lambda", "ν": "nu", "ξ": "xi", "π": "pi", "ρ": "rho", "σ": "sigma",
    "ς": "varsigma", "τ": "tau", "υ": "upsilon", "φ": "varphi", "χ": "chi", "ψ": "psi", "ω": "omega",
    "Γ": "Gamma", "Δ": "Delta", "Θ": "Theta", "Λ": "Lambda", "Ξ": "Xi", "Π": "Pi", "Σ": "Sigma", "Φ": "Phi",
    "Ψ": "Psi", "Ω": "Omega",
}  # fmt: skip
_COMMANDS = {
    **{character: "\\" + character for character in "&%$#_"},
    **{character: rf"\{name}{{}}" for character, name in _TEXT_SYMBOLS.items()},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in _MATH_SYMBOLS.items()},
    "−": r"\ensuremath{-}",
    # biber turns \textless and its like back into these characters, for which pdflatex's default font prints others.
    **{character: rf"\ensuremath{{{character}}}" for character in "<>|"},
    '"': r"\texttt{\symbol{34}}",
}
# By combining mark.
_ACCENTS = {
    "\u0300": r"\`", "\u0301": r"\'", "\u0302": r"\^", "\u0303": r"\~", "\u0304": r"\=", "\u0306": r"\u",
    "\u0307": r"\.", "\u0308": r"\"", "\u030a": r"\r", "\u030b": r"\H", "\u030c": r"\v", "\u0327": r"\c",
}  # fmt: skip
# biber joins an accent with its letter again, and pdflatex knows few of the letters past this one.
_LAST_LETTER_OF_PDFLATEX = "ž"
# pdflatex has these in a font encoding that is not its default.
_ONLY_IN_T1 = "«»‹›„‚ðÐđĐþÞŋŊąĄęĘįĮųŲ"
# Fonts join -- into a dash, and these other pairs into quotation marks or ¡. LuaTeX does so even across {}.
_INSIDE_A_LIGATURE = re.compile(r"(?=[-'’,`‘])(?:(?<=[-–])(?=-)|(?<=['’])(?=['’])|(?<=,)(?=,)|(?<=[!?`‘])(?=[`‘]))")
_NOT_PLAIN = re.compile(r"[^A-Za-z0-9 .,:;=()/-]+")
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
# Marks of direction and joiners print nothing. biber stops at a code point that is no character.
_INSTEAD_OF_CATEGORY = {"Cf": "", "Cs": "?", "Cn": "?"}
_WIDTHS = {" ijlI.,:;!|'[]·": 0.65, "frst()-_": 0.8, "bdhknpquvxyµ–": 1.1, "w+=<>&@#": 1.55, "m%×": 1.7, "MW—…→←": 2}


def escape(text: str) -> str:
    """One line, with balanced braces. Control characters count as spaces."""
    return r"\/".join(map(_source_of_text, _INSIDE_A_LIGATURE.split(_visible(text))))


def printed_width(text: str) -> float:
    """Roughly, in digits of Computer Modern, under pdflatex."""
    return sum(map(_width_of, _visible(text)))


@lru_cache(maxsize=1024)
def _width_of(character: str) -> float:
    if not _source_of(character):
        return len(_code_point(character)) + 3
    usual = 1.5 if character.isupper() or not character.isascii() else 1
    return next((width for characters, width in _WIDTHS.items() if character in characters), usual)


def _visible(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = unicodedata.normalize("NFC", _BLANKS.sub(" ", text))
    if text.isprintable():
        return text
    return "".join(_INSTEAD_OF_CATEGORY.get(unicodedata.category(each), each) for each in text)


def _source_of_text(text: str) -> str:
    return _NOT_PLAIN.sub(lambda found: _source_of_signs(found[0]), text)


@lru_cache(maxsize=256)
def _source_of_signs(text: str) -> str:
    parts: list[str] = []
    for has_source, characters in groupby(text, key=lambda character: bool(_source_of(character))):
        run = "".join(characters)
        if has_source:
            parts += map(_source_of, run)
        else:
            parts.append(_by_engine(run, f"[{' '.join(map(_code_point, run))}]"))
    return "".join(parts)


@lru_cache(maxsize=1024)
def _source_of(character: str) -> str:
    """Empty if pdflatex has nothing like it."""
    if character in _COMMANDS:
        return _COMMANDS[character]
    if character.isascii():
        return character
    if character in _ONLY_IN_T1:
        return _by_engine(character, rf"\fontencoding{{T1}}\selectfont {character}")
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha()):
        return ""
    if character <= _LAST_LETTER_OF_PDFLATEX:
        return f"{_ACCENTS[marks[0]]}{{{letter}}}"
    return _by_engine(character, letter)


def _by_engine(in_unicode: str, in_pdflatex: str) -> str:
    """pdflatex stops at a character that it has no font for. XeLaTeX and LuaLaTeX do not."""
    return rf"{{\ifdefined\Umathcode {in_unicode}\else {in_pdflatex}\fi}}"


def _code_point(character: str) -> str:
    return f"U+{ord(character):04X}"
