"""What to import, and from where, with the source's defaults filled in."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings as site_settings

from kernelindex.lib.text import printable
from runs.models.manifests import find_manifest
from runs.queries.lookup import upstream_problems
from sources.imports.known_problems import kernelbench_level
from sources.kit.git import is_url, without_credentials
from sources.kit.reader import Progress, ReadError, Reading, ReadRequest
from sources.models import Upstream
from sources.readers.kernelbench import is_own_timing_file
from sources.registry import READERS, UPSTREAMS


@dataclass(frozen=True)
class ImportOptions:
    source: str
    location: str
    settings: Mapping[str, str]
    ref: str | None = None
    # Whether it reads the newest revision at the source's own address.
    is_from_upstream: bool = False
    attachments: Mapping[str, bytes] = field(default_factory=dict)

    def read(self, progress: Progress) -> Reading:
        return READERS[self.source].read(self.request(progress))

    def request(self, progress: Progress) -> ReadRequest:
        return ReadRequest(
            location=self.location,
            ref=self.ref,
            settings=self.settings,
            cache_dir=site_settings.DATA_DIR / "upstream",
            progress=progress,
            find_manifest=find_manifest,
            find_problems=upstream_problems,
            find_level=kernelbench_level,
            attachments=self.attachments,
        )

    def public_text(self, text: str) -> str:
        """A message without this machine's paths, or a mirror's address."""
        for place in sorted({*self._private_places(), str(site_settings.DATA_DIR)}, key=len, reverse=True):
            if place.strip("/."):
                text = re.sub(rf"(?<![\w.-]){re.escape(place)}(?![\w-])", "…", text)
        return printable(text)

    def _private_places(self) -> set[str]:
        if not is_url(self.location):
            path = Path(self.location).expanduser()
            return {str(path.absolute()), os.path.realpath(path), self.location if "/" in self.location else ""}
        address = without_credentials(self.location).rstrip("/")
        if address == READERS[self.source].upstream:
            return set()
        # An error from git or HTTP may give the host or the path alone.
        host, _, folder = address.partition("://")[2].partition("/")
        return {address, host.rsplit(":", 1)[0], f"/{folder}"}


def resolve_options(
    name: str, location: str | None = None, ref: str | None = None, settings: Mapping[str, str] | None = None
) -> ImportOptions:
    if name not in READERS:
        raise ReadError(f"there is no source {name!r}; choose from {', '.join(READERS)}")
    if name == "kernelbench" and location and is_own_timing_file(location, settings or {}):
        name = "kernelbench-timing"
    given, known = dict(settings or {}), READERS[name].settings
    if unknown := sorted(set(given) - set(known)):
        raise ReadError(f"--set {unknown[0]}: {name} takes {', '.join(known) or 'no settings'}")
    if name in UPSTREAMS:
        upstream = Upstream.objects.filter(slug=name).first() or Upstream(name)
        if location in (None, upstream.location):
            return ImportOptions(name, upstream.location, upstream.settings | given, ref, is_from_upstream=ref is None)
    if not location:
        raise ReadError(f"name what to import: import_source {name} --from PATH")
    return ImportOptions(name, location, given, ref)
