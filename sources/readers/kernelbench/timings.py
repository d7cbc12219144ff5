"""Timing files: where they lie, the entries that they hold, and the problems that those name."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from runs.manifests.identity import make_name
from runs.manifests.intake import IntakeError, decode_text, parse_json
from runs.vocabulary.families import family_of_title
from sources.kit.files import naming
from sources.kit.pytorch import Mode, mode_named
from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.upstream import MODULES_FOLDER, TIMINGS_FOLDER

MAX_TIMING_FILE_BYTES = 4 * 2**20

_PATH = re.compile(rf"{TIMINGS_FOLDER}/(?!old/|\.)([^/]+)/(baseline_time_?([^/]*)\.json)")
_LEVEL = re.compile(r"level([0-9]{1,3})")
_FILE_NAME = re.compile(r"([0-9]{1,6})_([^/\\]{1,180})\.py")


class Place(NamedTuple):
    """Where an entry is in its file. A level that holds no entries has an empty file name."""

    level: str
    file_name: str


@dataclass(frozen=True)
class TimingFile:
    path: str
    host: str
    name: str
    # None if the file's name does not tell.
    mode: Mode | None

    def external_id(self, place: Place) -> str:
        return "/".join(filter(None, (self.host, self.mode.key if self.mode else self.name, *place)))


def timing_file_at(path: str) -> TimingFile | None:
    match = _PATH.fullmatch(path)
    return TimingFile(path, match[1], match[2], mode_named(match[3])) if match else None


def parse_timings(content: bytes, name: str) -> dict[Place, Any]:
    """Each entry as it is written, whether it makes sense or not."""
    with naming(name):
        text = decode_text(content)
        if not text.strip():
            raise IntakeError("the file is empty")
        levels = parse_json(text, check_values=False)
    if not isinstance(levels, dict):
        raise ReadError(f'{name}: should be a JSON object of levels, like {{"level1": {{...}}}}')
    entries = {}
    for level, problems in levels.items():
        if isinstance(problems, dict):
            entries.update({Place(level, file_name): entry for file_name, entry in problems.items()})
        else:
            entries[Place(level, "")] = problems
    return entries


def entry_text(entry: Any) -> bytes:
    """Equal for entries that say the same, however they are laid out, and for NaN too."""
    try:
        return json.dumps(entry, sort_keys=True).encode()
    except RecursionError:
        return b"nested too deeply"


@dataclass(frozen=True)
class Problem:
    level: int
    number: int
    title: str
    file_name: str
    path: str

    @property
    def name(self) -> str:
        """The part of a manifest's name that stands for the problem."""
        return f"l{self.level}-{self.number}-{self.title}"

    @property
    def slug(self) -> str:
        return make_name("kernelbench", self.name).rstrip("-")

    @property
    def family(self) -> str:
        return "model" if self.level == 3 else family_of_title(self.title)


def problem_named(level: str, file_name: str) -> Problem:
    if not (level_match := _LEVEL.fullmatch(level)):
        raise BadResult("it is not under a level such as level1")
    if not (match := _FILE_NAME.fullmatch(file_name)) or not file_name.isprintable():
        raise BadResult("its name is not that of a problem's module, such as 19_ReLU.py")
    return Problem(
        level=int(level_match[1]),
        number=int(match[1]),
        title=" ".join(match[2].replace("_", " ").split()) or file_name,
        file_name=file_name,
        path=f"{MODULES_FOLDER}/{level}/{file_name}",
    )
