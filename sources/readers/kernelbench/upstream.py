"""Fixed facts about the upstream repository."""

import hashlib
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files

from runs.manifests.provenance import SourceInfo

UPSTREAM = "https://github.com/ScalingIntelligence/KernelBench"
MODULES_FOLDER = "KernelBench"
TIMINGS_FOLDER = "results/timing"

SOURCE = SourceInfo(
    slug="kernelbench",
    name="KernelBench baseline timings",
    kind="upstream",
    url=UPSTREAM,
    licence="MIT",
    credit="Copyright (c) 2023 Anne Ouyang, Simon Guo, Azalia Mirhoseini, "
    "Scaling Intelligence Lab, Stanford University",
)

# The commit that the first published digests name.
PUBLISHED_COMMIT = "423217d9fda91e0c2d67e4a43bf62f96f6d104f1"
PUBLISHED_AT = datetime(2026, 3, 5, 8, 38, 15, tzinfo=UTC)


def commit_url(sha: str) -> str:
    return f"{UPSTREAM}/commit/{sha}"


def fingerprint(name: str, content: bytes) -> str:
    """Of a module by its path and bytes, or of an entry by its external id and canonical text."""
    return hashlib.sha256(name.encode() + b"\0" + content).hexdigest()[:16]


def is_published(name: str, content: bytes) -> bool:
    """Whether a module or an entry is the same in the published commit, which a digest depends on.

    Many clones lack that commit, so `published.txt` lists its contents, and every clone gets the same answer.
    """
    return fingerprint(name, content) in published_fingerprints()


@cache
def published_fingerprints() -> frozenset[str]:
    lines = files(__package__).joinpath("published.txt").read_text().splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())
