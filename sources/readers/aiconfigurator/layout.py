"""Where upstream keeps its tables, and which of them an import reads."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from packaging.version import InvalidVersion, Version

from sources.kit.reader import ReadError
from sources.readers.aiconfigurator.kinds import KINDS, Kind

FOLDER = "aic-core/src/aiconfigurator_core/systems/data"
LAYOUT = "SYSTEM/FOLDER/FRAMEWORK/VERSION/TABLE_perf.parquet"
SETTINGS = ("system", "table", "select", "versions")
_PATH = re.compile(r"(?:.*/)?(([\w.-]+)/[^/]+/([\w.-]+)/([^/]+)/(\w+)_perf\.parquet)", re.ASCII | re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class TableFile:
    path: str
    # The path from the system's folder on.
    name: str
    kind: Kind
    system: str
    framework: str
    # The folder's. None where its name is no version.
    version: Version | None

    def __hash__(self) -> int:
        return hash(self.path)

    @property
    def series(self) -> str:
        """What all its versions have in common. External ids start with it."""
        return f"{self.kind.table}/{self.system}/{self.framework}"


def tables_among(paths: Iterable[str]) -> list[TableFile]:
    """A folder with only a reuse.yaml has no table, so it is no version here."""
    files = []
    for path in paths:
        if (match := _PATH.fullmatch(path)) and match[5] in KINDS:
            name, system, framework, version, table = match.groups()
            files.append(
                TableFile(
                    path=path,
                    name=name,
                    kind=KINDS[table],
                    system=system,
                    framework=framework,
                    version=version_or_none(version),
                )
            )
    return files


def version_or_none(text: str) -> Version | None:
    try:
        return Version(text)
    except InvalidVersion:
        return None


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What the settings ask for. Without systems or tables, it is all of them."""

    systems: frozenset[str]
    tables: frozenset[str]
    takes_every_case: bool
    takes_every_version: bool

    @classmethod
    def of(cls, settings: Mapping[str, str]) -> Self:
        tables = _names(settings, "table")
        if unknown := tables - KINDS.keys():
            raise ReadError(f"--set table: there is no table {min(unknown)[:100]!r}; choose from {', '.join(KINDS)}")
        return cls(
            systems=_names(settings, "system"),
            tables=tables,
            takes_every_case=_is_all(settings, "select", "default"),
            takes_every_version=_is_all(settings, "versions", "newest"),
        )

    def includes(self, table: str, system: str) -> bool:
        return (table in self.tables or not self.tables) and (system in self.systems or not self.systems)

    def choose(self, files: Iterable[TableFile]) -> list[TableFile]:
        """One kind after another, and within a series the oldest first."""
        included = [file for file in files if self.includes(file.kind.table, file.system)]
        included.sort(key=lambda file: (file.series, file.version or Version("0"), file.path))
        newest = {file.series: file.version for file in included}
        return [file for file in included if self.takes_every_version or file.version in (newest[file.series], None)]


def _names(settings: Mapping[str, str], key: str) -> frozenset[str]:
    return frozenset(name.strip() for name in settings[key].split(",")) if key in settings else frozenset()


def _is_all(settings: Mapping[str, str], key: str, default: str) -> bool:
    value = settings.get(key, default)
    if value not in (default, "all"):
        raise ReadError(f"--set {key}: it is {default} or all, and not {value[:100]!r}")
    return value == "all"
