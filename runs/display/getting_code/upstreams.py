from functools import lru_cache
from typing import cast

from runs.display.getting_code import leaderboards, liger, serving
from runs.display.getting_code.location import Location
from runs.manifests.implementation import ImplementationRevision
from runs.models import Implementation
from runs.models.manifests import SITE, parse_stored


def location_of(implementation: Implementation) -> Location | None:
    """Only for the site's own sources: a submitter can give an implementation any name."""
    return _locate(implementation.spec, implementation.metadata) if implementation.owner == SITE else None


@lru_cache(256)
def _locate(spec: str, metadata: str) -> Location | None:
    """Thousands of runs can share one implementation."""
    manifest = cast(ImplementationRevision, parse_stored(ImplementationRevision, spec, metadata))
    return liger.locate(manifest) or serving.locate(manifest) or leaderboards.locate(manifest)
