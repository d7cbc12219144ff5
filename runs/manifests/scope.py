"""Whose machine a run is from. The format has no field for that, so it stands in the protocol's notes."""

import re

from runs.manifests.identity import digest_of_json
from runs.manifests.protocol import BenchmarkProtocol, Comparability

_SCOPE = re.compile(r" ?Machine scope: ([0-9a-f]{24})\.$")
_NOTES_LENGTH = 1000


def make_scope(*whose: str) -> str:
    """Opaque: it tells machines apart and names none."""
    return digest_of_json(list(whose))[-24:]


def scope_of(protocol: BenchmarkProtocol) -> str | None:
    found = _SCOPE.search(_notes(protocol))
    return found[1] if found else None


def unscoped_notes(protocol: BenchmarkProtocol) -> str:
    return _SCOPE.sub("", _notes(protocol))


def with_scope(protocol: BenchmarkProtocol, scope: str) -> BenchmarkProtocol:
    """Runs under different scopes never share a comparison group."""
    known, mark = protocol.spec.comparability, f" Machine scope: {scope}."
    notes = (unscoped_notes(protocol)[: _NOTES_LENGTH - len(mark)] + mark).strip()
    comparability = Comparability(family=known.family if known else "one_machine", notes=notes)
    return protocol.model_copy(update={"spec": protocol.spec.model_copy(update={"comparability": comparability})})


def _notes(protocol: BenchmarkProtocol) -> str:
    known = protocol.spec.comparability
    return known.notes if known and known.notes else ""
