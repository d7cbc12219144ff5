"""On what terms a source's figures may be used."""

from typing import Protocol

from runs.manifests.provenance import RERUN_SOURCE


class Licensed(Protocol):
    @property
    def slug(self) -> str: ...

    @property
    def licence(self) -> str | None: ...


def licence_in_words(source: Licensed, unknown: str = "licence unknown") -> str:
    if source.licence:
        return source.licence
    # Only the site's operator could grant one, so that there is none is a known fact.
    if source.slug == RERUN_SOURCE:
        return "measured by this site, which states no licence for these figures"
    return unknown
