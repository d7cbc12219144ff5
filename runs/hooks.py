"""Where the apps above take part in publishing and verifying, so that this one never imports them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from uuid import UUID

from kernelindex.lib.db.changes import Change
from runs.manifests.notes import PublicNote
from runs.models import Run

# By source. Each is called inside the write that has published runs of that source.
AFTER_PUBLISHING: dict[str, Callable[[], object]] = {}
# Each gives, a batch at a time, the changes that its app's derived rows need. They come before the ranks.
DERIVATIONS: list[Callable[[], Iterable[Iterable[Change]]]] = []
# Each takes the keys of groups that are about to be ranked, and gives changes to the runs that rest on theirs.
BEFORE_RANKING: list[Callable[[Collection[str]], Iterable[Change]]] = []
# These two are called inside a write, and never by a rebuild: with runs that have just been stored, and with the
# changes that ranking has just made to runs, groups or fastest known. A new group and its runs come as inserts.
AFTER_STORING: list[Callable[[Sequence[Run]], object]] = []
AFTER_RANKING: list[Callable[[Sequence[Change]], object]] = []
# When a file in one of these changes, the next start rebuilds the catalog.
DERIVING_PACKAGES = [
    f"runs.{folder}" for folder in ("catalog", "display", "manifests", "models", "policy", "search", "vocabulary")
]
# Each gives a line for every fault in its app's rows that no rebuild can repair.
CATALOG_CHECKS: list[Callable[[], Iterable[str]]] = []
# Each takes the ids of runs, and gives how many public notes each has.
NOTE_COUNTERS: list[Callable[[list[UUID]], Mapping[UUID, int]]] = []
# The same for the notes themselves, which an export carries; and what stores them when one is restored.
NOTE_READERS: list[Callable[[list[UUID]], Mapping[UUID, list[PublicNote]]]] = []
NOTE_STORES: list[Callable[[Mapping[UUID, Sequence[PublicNote]]], None]] = []
# Each takes the ids of runs, and gives the id of the user who has a stake in each, such as its submitter.
PARTY_FINDERS: list[Callable[[list[UUID]], Mapping[UUID, int]]] = []
# Each takes the id of a submitted run, and gives the name that its preview showed for the implementation, if it can.
TITLE_FINDERS: list[Callable[[UUID], str | None]] = []
