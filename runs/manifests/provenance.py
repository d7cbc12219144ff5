"""Facts that are kept beside a run and are no part of its digest."""

from functools import cached_property, lru_cache
from typing import Annotated, Literal
from uuid import UUID

from packaging.version import Version
from pydantic import AfterValidator, AwareDatetime, Field

from runs.manifests.fields import CommitHash, Count, Flag, Part, Slug, Text100, Text200, Text500, Text2000

# The source of the runs that this site's own runners measured.
RERUN_SOURCE = "reruns"
# The reader of the TypeScript KernelIndex's export.
RELAYING_READER = "kernelindex/1"


@lru_cache(256)
def _normal_version(text: str) -> str:
    return str(Version(text))


VersionText = Annotated[Text100, AfterValidator(_normal_version)]


class SourceInfo(Part):
    """Who published a figure first, and on what terms."""

    slug: Slug
    name: Text200
    kind: Literal["upstream", "file"]
    url: Text2000 | None = None
    licence: Text200 | None = None
    credit: Text2000 | None = None


class Commit(Part):
    sha: CommitHash
    at: AwareDatetime
    # The longest path to a root commit. It orders two commits that were made in the same second.
    depth: Count = 0
    url: Text2000 | None = None


class Restatement(Part):
    """A file gave a superseded figure again."""

    observed_at: AwareDatetime
    at: AwareDatetime


class Former(Part):
    """What the TypeScript KernelIndex knew a run as."""

    id: UUID
    # Our id of the run that it replaced there.
    supersedes: UUID | None = None


class ProjectOrigin(Part):
    """Where in a project's repository a submitted result comes from."""

    # The slug of the project's page.
    project: Text100
    # As it was given: 7 to 64 hex digits.
    commit: Text100 | None = None
    branch: Text200
    # Whether that was the project's main branch at the time.
    is_main: Flag
    # The same for one benchmark case in every commit, and on every branch.
    case: Text100
    # When this commit was first sent on this branch. It orders commits, so that repeating an old job changes no order.
    commit_sent_at: AwareDatetime


class Provenance(Part):
    reader: Text100 | None = None
    # An opaque name for whoever may supersede the run, where that is not the source itself.
    owner: Text100 | None = None
    # When the owner sent it to the moderators.
    submitted_at: AwareDatetime | None = None
    # When they last sent it in another submission, while it was current.
    resent_at: AwareDatetime | None = None
    machine: Text200 | None = None
    # What a submitter has granted, where the source as a whole has no licence.
    licence: Text100 | None = None
    # The commit in which the figure was written down. None when its origin is unknown.
    recorded: Commit | None = None
    # The commit that was imported: what upstream said as of then.
    imported: Commit | None = None
    problem_changed: Flag = False
    problem_change_url: Text2000 | None = None
    # The file names no date, so `observedAt` is a stand-in and does not tell two runs apart.
    undated: Flag = False
    # For an upstream that tells its figures apart by version and not by date. Of two runs with one external id, the
    # one with the higher versions is the newer, as PEP 440 orders them.
    versions: tuple[VersionText, ...] | None = None
    restated: Restatement | None = None
    # The figure is in the source's format, but comes from a local copy and not from upstream.
    is_local: Flag = False
    # Whole sentences for the run page, such as which facts the importer stated by hand.
    remarks: tuple[Text500, ...] = ()
    former: Former | None = None
    origin: ProjectOrigin | None = None

    @cached_property
    def text(self) -> str:
        """As it is stored. A reader may give one provenance to many runs."""
        return self.model_dump_json(by_alias=True, exclude_defaults=True)

    @property
    def is_relayed(self) -> bool:
        """It came by way of the TypeScript KernelIndex, which also says what it supersedes."""
        return self.reader == RELAYING_READER

    @property
    def is_ready_made(self) -> bool:
        """Someone wrote the manifests themselves, and none of our readers did."""
        return (self.reader or "").startswith("manifests/")


EventKind = Literal[
    "retracted",
    "restored",
    "disputed",
    "dispute_closed",
    "withheld",
    "released",
    "warned",
    "warning_removed",
    "vanished",
    "reappeared",
    "cleared",
    "held_again",
    "self_moderated",
]


class Event(Part):
    """Something that happened to a run, or an operation, after it was published."""

    kind: EventKind
    at: AwareDatetime
    reason: Annotated[Text2000, Field(min_length=1)]
