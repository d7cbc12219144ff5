"""Typed access to a config.json, with errors that name the field."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from runs.vocabulary.models.sizes import LARGEST_SIZE

LARGEST_CONFIG_BYTES = 200_000


class BadConfig(ValueError):
    pass


def parse_config(text: str) -> Any:
    if len(text.encode(errors="replace")) > LARGEST_CONFIG_BYTES:
        raise BadConfig(
            f"config.json is larger than {LARGEST_CONFIG_BYTES:,} bytes. Leave out its long lists of module names."
        )
    try:
        return json.loads(text.removeprefix("\ufeff"), object_pairs_hook=_without_conflicts)
    except json.JSONDecodeError as error:
        raise BadConfig(
            f"config.json is not JSON: {error.msg}, in line {error.lineno}, column {error.colno}."
        ) from None
    except RecursionError:
        raise BadConfig("config.json is nested too deeply.") from None
    except BadConfig:
        raise
    except ValueError:
        raise BadConfig("config.json has a number with too many digits.") from None


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in values and values[name] != value:
            raise BadConfig(f"config.json gives {quoted(name)} twice, with different values.")
        values[name] = value
    return values


def quoted(value: Any) -> str:
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value)
    return text if len(text) <= 60 else f"{text[:60]}…"


@dataclass(frozen=True)
class Fields:
    """One object of the file. A field that is null counts as missing."""

    values: Mapping[str, Any]
    # Such as "text_config.".
    prefix: str = ""
    defaults: Mapping[str, Any] = field(default_factory=dict)

    def get(self, name: str) -> Any:
        return self.values.get(name, self.defaults.get(name))

    def first_of(self, *names: str) -> str:
        """Of a field's spellings, the first that is there, or else the last, which is the commonest."""
        return next((name for name in names if self.get(name) is not None), names[-1])

    def error(self, name: str, cause: str) -> BadConfig:
        # The file chooses some of the names, so they may be long or unprintable.
        place = json.dumps(self.prefix + name)[1:-1][:200]
        return BadConfig(f"config.json: {place} {cause}.")

    def number(self, name: str, missing: int = 0) -> int:
        value = self._typed(name, int, "a whole number")
        if value is not None and not 0 <= value <= LARGEST_SIZE:
            raise self.error(name, f"must be from 0 to {LARGEST_SIZE:,}, and is {quoted(value)}")
        return missing if value is None else int(value)

    def fraction(self, name: str) -> float | None:
        value = self.get(name)
        if value is not None and not (type(value) in (int, float) and 0 < value <= 1):
            raise self.error(name, f"must be above 0 and at most 1, and is {quoted(value)}")
        return None if value is None else float(value)

    def flag(self, name: str, missing: bool = False) -> bool:
        value = self._typed(name, bool, "true or false")
        return missing if value is None else bool(value)

    def text(self, name: str) -> str:
        return self._typed(name, str, "text") or ""

    def list_of(self, kind: type, name: str) -> list[Any]:
        items = self._typed(name, list, "a list") or []
        for index, item in enumerate(items):
            if type(item) is not kind:
                wanted = "text" if kind is str else "a whole number"
                raise self.error(f"{name}[{index}]", f"must be {wanted}, and is {quoted(item)}")
        return items

    def part(self, name: str) -> "Fields":
        return Fields(self._typed(name, dict, "an object") or {}, f"{self.prefix}{name}.")

    def _typed(self, name: str, kind: type, wanted: str) -> Any:
        value = self.get(name)
        if value is not None and type(value) is not kind:
            raise self.error(name, f"must be {wanted}, and is {quoted(value)}")
        return value
