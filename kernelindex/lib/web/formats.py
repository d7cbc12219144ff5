"""A table as a file. What people wrote stays text in each format."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header

from kernelindex.lib.web.latex import InPrint, as_latex
from kernelindex.lib.web.paging import BadParameter

Rows = Sequence[Sequence[Any]]
# An underscore inside a word is not emphasis.
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[\]<>|~&$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])")
# At the start of a line, the sign that follows would begin a heading, a list or a rule.
_BEFORE_A_BLOCK_SIGN = re.compile(r"^(?=[#+-])|^[0-9]+(?=[.)](?: |$))")


def _as_csv(names: Sequence[str], rows: Rows) -> str:
    def as_text(value: Any) -> Any:
        # A spreadsheet would run these as formulas.
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula else value

    text = io.StringIO()
    csv.writer(text).writerows([as_text(value) for value in row] for row in (names, *rows))
    return text.getvalue()


def _as_json(names: Sequence[str], rows: Rows) -> str:
    return json.dumps([dict(zip(names, row, strict=True)) for row in rows], ensure_ascii=False, indent=1) + "\n"


def _markdown_text(value: Any) -> str:
    text = "" if value is None else " ".join(str(value).split())
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text)


def _markdown_paragraph(text: str) -> str:
    return _BEFORE_A_BLOCK_SIGN.sub(r"\g<0>\\", _markdown_text(text))


def _as_markdown(names: Sequence[str], rows: Rows) -> str:
    return "".join(f"| {' | '.join(map(_markdown_text, row))} |\n" for row in (names, ["---"] * len(names), *rows))


FORMATS: dict[str, tuple[Callable[[Sequence[str], Rows], str], str]] = {
    "csv": (_as_csv, "text/csv; charset=utf-8"),
    "json": (_as_json, "application/json"),
    "md": (_as_markdown, "text/markdown; charset=utf-8"),
    "tex": (as_latex, "application/x-tex; charset=utf-8"),
}


def download(stem: str, extension: str, names: Sequence[str], rows: Rows, in_print: InPrint) -> HttpResponse:
    if extension not in FORMATS:
        raise BadParameter("format", f"Choose from {', '.join(FORMATS)}.")
    write, media_type = FORMATS[extension]
    text = as_latex(names, rows, in_print) if extension == "tex" else write(names, rows)
    # Markdown is for reading too, so it gets the notes that LaTeX has.
    if extension == "md":
        text += "".join(f"\n{_markdown_paragraph(note)}\n" for note in dict.fromkeys(in_print.notes) if note)
    return attachment(text, media_type, f"{stem}.{extension}")


def attachment(text: str, media_type: str, name: str) -> HttpResponse:
    return HttpResponse(text, media_type, headers={"Content-Disposition": content_disposition_header(True, name)})
