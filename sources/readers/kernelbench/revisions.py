"""What history tells: the commit that recorded each entry, and which text of its module was timed."""

from dataclasses import dataclass
from functools import cache

from sources.kit.git import Revision, TooLarge, Version
from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.checkout import Checkout
from sources.readers.kernelbench.module import MAX_MODULE_BYTES
from sources.readers.kernelbench.timings import MAX_TIMING_FILE_BYTES, Place, entry_text, parse_timings
from sources.readers.kernelbench.upstream import PUBLISHED_COMMIT, is_published

# An entry's place and its canonical text.
Written = tuple[Place, bytes]


def find_recordings(checkout: Checkout, path: str) -> dict[Written, Revision]:
    """For each entry, the newest commit that changed it or changed most entries of its file.

    The second half catches a problem that was timed again and happened to give the same figures.
    """

    @cache
    def entries_of(version: Version) -> frozenset[Written]:
        return _read_version(checkout, path, version)

    recordings: dict[Written, Revision] = {}
    # Each version is visited after all that replaced it, with the entries that they took over from it.
    untraced = {latest: set(entries_of(latest))} if (latest := checkout.latest_version(path)) else {}
    while untraced:
        version = max(untraced, key=lambda candidate: candidate.revision.depth)
        entries = untraced.pop(version)
        changed = entries_of(version).difference(*map(entries_of, version.replaces))
        recorded_here = entries if 2 * len(changed) > len(entries_of(version)) else entries & changed
        for entry in recorded_here:
            recordings[entry] = max(version.revision, recordings.get(entry, version.revision))
        for earlier in version.replaces:
            if inherited := (entries - recorded_here) & entries_of(earlier):
                untraced.setdefault(earlier, set()).update(inherited)
    return recordings


def _read_version(checkout: Checkout, path: str, version: Version) -> frozenset[Written]:
    # A version that cannot be read recorded nothing; it must not stop the import of a later one.
    try:
        content = checkout.blob(version.blob, path, MAX_TIMING_FILE_BYTES)
    except TooLarge:
        return frozenset()
    try:
        entries = parse_timings(content, path) if content else {}
    except ReadError:
        return frozenset()
    return frozenset((place, entry_text(entry)) for place, entry in entries.items())


@dataclass(frozen=True, kw_only=True)
class TimedModule:
    content: bytes
    # A commit that has these bytes, if one is known.
    commit: str | None
    # The imported tree has other bytes, or none.
    changed: bool = False
    # None for a change that is not committed.
    changed_in: str | None = None


def module_as_timed(checkout: Checkout, path: str, recorded: Revision | None) -> TimedModule:
    """The module as it was in the recording commit; without one, as it is now."""
    try:
        return _as_recorded(checkout, path, recorded) if recorded else _as_it_is(checkout, path)
    except TooLarge as error:
        raise BadResult(f"its module cannot be read: {error}") from None


def _as_recorded(checkout: Checkout, path: str, recorded: Revision) -> TimedModule:
    assert checkout.history
    timed = checkout.history.version(path, recorded)
    content = checkout.blob(timed.blob if timed else None, path, MAX_MODULE_BYTES)
    if not timed or content is None:
        raise BadResult(f"there is no module {path} in commit {recorded.sha[:7]}, which recorded it")
    latest = checkout.latest_version(path) or timed
    changed_in = _replacing_commit(timed, latest).sha if latest.blob != timed.blob else None
    return TimedModule(
        content=content,
        commit=PUBLISHED_COMMIT if is_published(path, content) else timed.revision.sha,
        changed=bool(changed_in) or _differs_on_disk(checkout, path, content),
        changed_in=changed_in,
    )


def _differs_on_disk(checkout: Checkout, path: str, content: bytes) -> bool:
    try:
        on_disk = checkout.on_disk(path, MAX_MODULE_BYTES)
    except TooLarge:
        return True
    return on_disk is not None and _with_lf(on_disk) != _with_lf(content)


def _as_it_is(checkout: Checkout, path: str) -> TimedModule:
    committed = checkout.committed(path, MAX_MODULE_BYTES)
    on_disk = checkout.on_disk(path, MAX_MODULE_BYTES)
    if committed is not None and (on_disk is None or _with_lf(on_disk) == _with_lf(committed)):
        version = checkout.latest_version(path)
        content, commit = committed, version.revision.sha if version else None
    elif on_disk is not None:
        content, commit = on_disk if is_published(path, on_disk) else _with_lf(on_disk), None
    else:
        raise BadResult(f"there is no module {path}")
    return TimedModule(content=content, commit=PUBLISHED_COMMIT if is_published(path, content) else commit)


def _with_lf(content: bytes) -> bytes:
    """Undo what git's autocrlf does to a checkout."""
    return content.replace(b"\r\n", b"\n")


def _replacing_commit(timed: Version, latest: Version) -> Revision:
    """The newest commit that replaced the timed text, on the way to the latest."""
    replacing = [
        version.revision
        for version in latest.lineage()
        if any(earlier.blob == timed.blob for earlier in version.replaces)
    ]
    return max(replacing, default=latest.revision)
