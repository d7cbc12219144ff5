"""From upstream's names and texts to what manifests take."""

import re
from collections.abc import Collection

from runs.manifests.identity import digest_of_bytes, digest_of_json
from sources.kit.reader import BadResult
from sources.readers.flashinfer.documents import TraceSubject, Workload

_HASH_DIGITS = 12


def token(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")
    return plain if plain[:1].isalpha() else f"x_{plain}"


def distinct_tokens(names: Collection[str]) -> dict[str, str]:
    """Tokens have no capitals, yet an operation may take both `A` and `a`."""
    capitalised_twins = {name for name in names if name != name.lower() and name.lower() in names}
    tokens = {name: f"{token(name)}_upper" if name in capitalised_twins else token(name) for name in names}
    if len(set(tokens.values())) < len(tokens):
        raise BadResult(f"the names {', '.join(names)} are too much alike to tell apart")
    return tokens


def as_artifact(text: str) -> bytes:
    return text.encode(errors="replace")


def as_description(text: str) -> str | None:
    return text.replace("\0", "").strip()[:2000] or None


def shortened(text: str, limit: int) -> str:
    """Within the limit, and still unlike the short form of any other text."""
    if len(text) <= limit:
        return text
    return f"{text[: limit - _HASH_DIGITS - 1]}-{digest_of_bytes(text.encode())[-_HASH_DIGITS:]}"


def workload_id(workload: Workload) -> str:
    return workload.uuid or "unnamed-" + digest_of_json(workload.model_dump(exclude_none=True))[-32:]


def external_id(trace: TraceSubject) -> str:
    """A trace names no host. Its GPU and library versions are all that tells machines apart."""
    environment = trace.evaluation.environment
    versions = ",".join(f"{name}={version}" for name, version in environment.versions.items())
    gpu = re.sub(r"[ _-]+", "-", environment.hardware.lower())
    return shortened("/".join((trace.definition, trace.solution, workload_id(trace.workload), gpu, versions)), 500)
