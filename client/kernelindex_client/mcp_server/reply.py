"""What all replies share: how a run is written, and a bound on their size."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from kernelindex_client.client import Client
from kernelindex_client.replies import Directions, Notice
from kernelindex_client.terminal import wording
from kernelindex_client.terminal.text import one_line

Json = dict[str, Any]
MAX_CHARACTERS = 16_000
# The first is the usual limit of one text. Only a reply that is too long gets the others.
_TEXT_LENGTHS = (1000, 300)
_ALWAYS_WHOLE = "warnings"


class Reply:
    """One reply. It remembers its runs' warnings, and ends by explaining each once."""

    def __init__(self, client: Client) -> None:
        self.permalink = client.permalink
        self._meanings: dict[str, str] = {}

    def run(self, run_id: str, row: Mapping[str, Any], **more: object) -> Json:
        """`row` is any of the site's forms of a run."""
        figure = {"figure": wording.figure(row["primary"])} if row.get("primary") else {}
        origin = row.get("origin")
        return {
            "implementation": row["implementation"]["name"],
            **figure,
            **more,
            "commit": origin and origin["commit"],
            "branch": origin and origin["branch"],
            "evidence": row["evidence"],
            "warnings": self._warnings(row["notices"]),
            "run": self.permalink(run_id),
        }

    def text(self, document: Json) -> str:
        """JSON on one line, in which whatever others wrote stays a string. Empty values are left out."""
        whole = {**document, "warningsMean": self._meanings}
        for length in _TEXT_LENGTHS:
            short = _shortened(whole, length)
            if len(_dump(short)) <= MAX_CHARACTERS:
                return _dump(short)
        left_out: dict[str, int] = {}
        short["leftOutForLength"] = left_out
        while len(_dump(short)) > MAX_CHARACTERS:
            name, rows = max(_lists_in(short), key=lambda named: len(_dump(named[1])))
            dropped = max(len(rows) // 8, 1)
            del rows[-dropped:]
            left_out[name] = left_out.get(name, 0) + dropped
        return _dump(short)

    def _warnings(self, notices: list[Notice]) -> list[str]:
        self._meanings |= {each["label"]: each["message"] for each in notices}
        return [f"{each['label']}: {each['reason']}" if each["reason"] else each["label"] for each in notices]


def directions(to_code: Directions) -> Json:
    return {
        "install": to_code["install"] and to_code["install"]["command"],
        "import": to_code["importLine"],
        "links": [f"{link['label']}: {link['url']}" for link in to_code["links"]],
        "notes": to_code["notes"],
    }


def estimated_share(fraction: float | None, fits_cache: bool = False) -> str | None:
    """Of the floor, which is the least time that the GPU's peak figures allow."""
    if fraction is None:
        return None
    return wording.share(fraction) + (" (fits in cache, so the floor is no limit)" if fits_cache else "")


def _shortened(value: Any, length: int) -> Any:
    if isinstance(value, str):
        return one_line(value, length)
    if isinstance(value, list):
        return [_shortened(each, length) for each in value]
    if not isinstance(value, dict):
        return value
    inner = {one_line(name, length): _shortened(each, length) for name, each in value.items()}
    return {name: each for name, each in inner.items() if name == _ALWAYS_WHOLE or each not in (None, "", [], {})}


def _lists_in(document: Json) -> Iterator[tuple[str, list[Any]]]:
    """Rows are dropped whole, so none loses its warnings."""
    for name, value in document.items():
        if isinstance(value, dict):
            yield from _lists_in(value)
        elif isinstance(value, list) and value and name != _ALWAYS_WHOLE:
            yield name, value


def _dump(document: object) -> str:
    return json.dumps(document, ensure_ascii=False, separators=(",", ":"))
