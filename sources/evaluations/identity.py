"""Which evaluation or timing file a run is part of."""

from typing import NamedTuple

from runs.manifests.identity import digest_of_json, make_slug
from sources.kit.pytorch import CANDIDATE_INTERFACE
from sources.readers.kernelbench.own_files.problems import RESIZED_AT
from sources.readers.kernelbench.upstream import SOURCE as UPSTREAM

REVISIONS = {
    "catalog": "the catalog's revision",
    "unknown": "an unknown revision",
    "v0": "version 0, before July 2025",
}
# These read what the readers have written into manifests, which is frozen.
OWN_MACHINE = '"family":"kernelbench_own_machine"'
_UNKNOWN, EARLIER = "revision unknown", "revision before "


class Identity(NamedTuple):
    """An evaluation's address is made of this, so it may never change."""

    level: int
    # Its digest, which stands for the machine and its owner, and the precision.
    protocol: str
    device: str
    # Only for upstream's timings, whose hosts share one protocol.
    host: str
    # Who wrote the kernels, case aside. For a timing file, how PyTorch ran the problems.
    author: str
    is_timing: bool
    # A file of version 0 supersedes none of a later version.
    is_v0: bool
    project: str

    @property
    def slug(self) -> str:
        return make_slug(f"level {self.level} {self.author}", digest_of_json(list(self)))


class Facts(NamedTuple):
    """What is loaded beside each run."""

    protocol: str
    device: str
    project: str
    owner: str
    source: str
    machine: str
    interface: str
    version: str
    title: str
    workload: str
    dtypes: str
    variant: str


# The column of a run that each is read from.
FIELDS = Facts(
    protocol="group__protocol_id",
    device="device_id",
    project="project_slug",
    owner="owner",
    source="source_id",
    machine="machine",
    interface="implementation__interface",
    version="implementation__version",
    title="implementation__title",
    workload="group__workload__digest",
    dtypes="group__workload__dtypes",
    variant="group__workload__revision__variant",
)


def title_of(author: str, level: int) -> str:
    return f"{author} on KernelBench level {level}"


def identity_of(level: int, facts: Facts) -> Identity:
    is_timing = facts.interface != CANDIDATE_INTERFACE
    author = facts.interface if is_timing else facts.version.casefold()
    is_v0 = revision_of(facts.variant) == "v0"
    host = facts.machine if facts.source == UPSTREAM.slug else ""
    return Identity(level, facts.protocol, facts.device, host, author, is_timing, is_v0, facts.project)


def revision_of(variant: str) -> str:
    if variant.startswith(EARLIER):
        return "v0" if variant.removeprefix(EARLIER) <= f"{RESIZED_AT:%Y-%m-%d}" else "unknown"
    return "unknown" if variant == _UNKNOWN else "catalog"
