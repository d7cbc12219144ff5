"""Which commit wrote which version of a file, across merges."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from sources.kit.git.repository import Repository


@dataclass(frozen=True, order=True)
class Revision:
    """A commit. Newer ones sort last: by committer time, then by depth."""

    at: datetime
    # The longest path to a root commit.
    depth: int
    sha: str
    parents: tuple[str, ...] = field(compare=False)


@dataclass(frozen=True, eq=False)
class Version:
    """A file as one commit wrote it. `blob` is None where the commit deleted it."""

    blob: str | None
    revision: Revision
    replaces: tuple["Version", ...] = field(repr=False)

    def lineage(self) -> Iterator["Version"]:
        """This version and all that led to it, in no particular order."""
        seen, waiting = {self}, [self]
        while waiting:
            version = waiting.pop()
            yield version
            waiting += [earlier for earlier in version.replaces if earlier not in seen]
            seen.update(version.replaces)


class History:
    """All ancestors of one commit, and what each changed under some paths. It costs a few git calls."""

    def __init__(self, repository: Repository, tip: str, *paths: str) -> None:
        self._revisions = _read_revisions(repository, tip)
        self._changes = _read_changes(repository, self._revisions, paths)
        self._versions: dict[str, dict[str, Version]] = {}
        self.unpushed = _read_unpushed(repository, tip)
        self.tip = self._revisions[tip]

    def version(self, path: str, at: Revision) -> Version | None:
        """The file as this commit has it; None if it had never existed."""
        if path not in self._versions:
            self._versions[path] = self._trace(path)
        return self._versions[path].get(at.sha)

    def descendants(self, sha: str) -> set[str]:
        """The commit and all that build on it; empty if it is not in this history."""
        found: set[str] = set()
        for revision in self._revisions.values():
            if revision.sha == sha or found.intersection(revision.parents):
                found.add(revision.sha)
        return found

    def _trace(self, path: str) -> dict[str, Version]:
        changes = self._changes.get(path, {})
        versions: dict[str, Version] = {}
        for sha, revision in self._revisions.items():
            first = versions.get(revision.parents[0]) if revision.parents else None
            if sha not in changes and len(revision.parents) < 2:
                if first:
                    versions[sha] = first
                continue
            inherited = tuple(dict.fromkeys(versions[p] for p in revision.parents if p in versions))
            blob = changes.get(sha, first.blob if first else None)
            # A merge that takes the file from one side wrote nothing.
            if same := [version for version in inherited if version.blob == blob]:
                versions[sha] = max(same, key=lambda version: version.revision)
            elif blob or inherited:
                versions[sha] = Version(blob, revision, inherited)
        return versions


def _read_unpushed(repository: Repository, tip: str) -> set[str]:
    """The commits that a clone has added to what it was cloned from."""
    if not repository.git("for-each-ref", "--count=1", "refs/remotes"):
        return set()
    return set(repository.git("rev-list", tip, "--not", "--remotes").decode().split())


def _read_revisions(repository: Repository, tip: str) -> dict[str, Revision]:
    """Parents come before their children."""
    revisions: dict[str, Revision] = {}
    listing = repository.git("rev-list", "--topo-order", "--reverse", "--timestamp", "--parents", tip, "--")
    for line in listing.decode().splitlines():
        seconds, sha, *parents = line.split()
        depth = max((revisions[parent].depth + 1 for parent in parents), default=0)
        revisions[sha] = Revision(datetime.fromtimestamp(int(seconds), UTC), depth, sha, tuple(parents))
    return revisions


def _read_changes(
    repository: Repository, revisions: dict[str, Revision], paths: tuple[str, ...]
) -> dict[str, dict[str, str | None]]:
    """By path, then by commit: the new blob wherever it differs from the first parent's."""
    pairs = "".join(" ".join((sha, *revision.parents[:1])) + "\n" for sha, revision in revisions.items())
    output = repository.git(
        "diff-tree", "--stdin", "-r", "-z", "--root", "--no-renames", "--", *paths, stdin=pairs.encode()
    )
    changes: dict[str, dict[str, str | None]] = {}
    fields, sha = iter(output.split(b"\0")[:-1]), ""
    for item in fields:
        if item.startswith(b":"):
            _old_mode, mode, _old_blob, blob, _status = item.decode().split()
            is_file = mode not in ("000000", "160000")
            changes.setdefault(os.fsdecode(next(fields)), {})[sha] = blob if is_file else None
        else:
            sha = item.decode()
    return changes
