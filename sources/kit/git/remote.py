"""Downloads from a git URL: a mirror that is kept between imports, or a snapshot of some files of one commit."""

import fcntl
import hashlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sources.kit.git.process import PROTOCOLS, GitFailed, GitTimedOut, download, run_git
from sources.kit.git.repository import Repository
from sources.kit.reader import Progress, ReadError, ReadRequest, Unreachable

PROBE_TIMEOUT_SECONDS: float = 5
FETCH_TIMEOUT_SECONDS = 30 * 60

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://")
_SCP_STYLE = re.compile(r"\w[\w.-]*@\w[\w.-]*:")
_PROGRESS = re.compile(r"(Receiving objects|Resolving deltas): +\d+% \((\d+)/(\d+)\)")
# The server answered, and waiting will not change its answer.
_REFUSED = re.compile(r"not found|not appear to be a git|could not read Username|Authentication failed|error: 40[0-7]")
_DEFAULT_BRANCH = "refs/upstream/HEAD"
SNAPSHOT_TIMEOUT_SECONDS = 300

# From a repository and a commit to the blob id of each wanted file, by its name.
FindBlobs = Callable[[Repository, str], dict[str, str]]


def is_url(location: str) -> bool:
    return bool(_SCHEME.match(location) or _SCP_STYLE.match(location))


def without_credentials(text: str) -> str:
    """The text with user, password and query taken out of each URL in it."""
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", re.sub(r"://(?!/).*@", "://", text))


def remote_head(location: str) -> str | None:
    """The newest commit at a URL, in one request. None for a path, whose files may differ from any commit."""
    return (_probe(location) or None) if is_url(location) else None


def _probe(url: str) -> str:
    shown = without_credentials(url)
    scheme = _SCHEME.match(url)
    if not is_url(url) or not url.isprintable() or (scheme and scheme[1] not in PROTOCOLS):
        raise ReadError(f"{shown!r} is no git URL; use one of {', '.join(PROTOCOLS)}")
    try:
        listing = run_git(None, "ls-remote", "--", url, "HEAD", network=True, timeout=PROBE_TIMEOUT_SECONDS)
    except GitFailed as error:
        fault = ReadError if _REFUSED.search(str(error)) else Unreachable
        raise fault(f"{shown} cannot be reached: {without_credentials(str(error))}") from None
    refs = (line.partition("\t") for line in listing.decode(errors="replace").splitlines())
    return next((sha for sha, _, name in refs if name == "HEAD"), "")


def mirror(url: str, cache_dir: Path, progress: Progress) -> Repository:
    """Every branch and tag of the URL with full history, downloaded or brought up to date."""
    shown = without_credentials(url)
    progress(f"Contacting {shown}", 0, None)
    head = _probe(url)

    stem = re.sub(r"\W+", "-", shown.rstrip("/").removesuffix(".git").rpartition("/")[2])[:40]
    clone = cache_dir.absolute() / f"{stem}-{hashlib.sha256(shown.encode()).hexdigest()[:16]}.git"
    try:
        cache_dir.mkdir(parents=True, exist_ok=True)
        with clone.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            _clear_leftovers(clone)
            if clone.exists():
                _fetch(clone, url, bool(head), progress)
            else:
                # It takes its name only when it is whole.
                partial = Path(tempfile.mkdtemp(prefix=f"{clone.name}.partial-", dir=clone.parent))
                run_git(partial, "init", "--bare", "--quiet", "--template=")
                run_git(partial, "symbolic-ref", "HEAD", _DEFAULT_BRANCH)
                _fetch(partial, url, bool(head), progress)
                partial.rename(clone)
    except GitFailed as error:
        raise Unreachable(f"{shown} could not be downloaded: {without_credentials(str(error))}") from None
    except OSError as error:
        raise ReadError(f"{cache_dir}: cannot keep a clone there: {error.strerror}") from None
    return Repository(clone, name=shown)


def _clear_leftovers(clone: Path) -> None:
    """Remove what a killed import left. The caller holds the lock, so nothing of this is in use."""
    for partial in clone.parent.glob(f"{clone.name}.partial-*"):
        shutil.rmtree(partial, ignore_errors=True)
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
        for leftover in clone.glob(pattern):
            leftover.unlink()


def _fetch(git_dir: Path, url: str, has_head: bool, progress: Progress) -> None:
    def report(line: str) -> None:
        if match := _PROGRESS.match(line):
            progress(match[1], int(match[2]), int(match[3]))

    refspecs = ["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]
    if has_head:
        refspecs.append(f"+HEAD:{_DEFAULT_BRANCH}")
    # The URL is given each time and is no configured remote, so its credentials never reach the disk.
    download(
        git_dir,
        *("-c", "fetch.unpackLimit=1", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"),
        *("fetch", "--progress", "--prune", "--update-shallow", "--", url, *refspecs),
        on_line=report,
        timeout=FETCH_TIMEOUT_SECONDS,
    )


@contextmanager
def download_snapshot(request: ReadRequest, find_blobs: FindBlobs) -> Iterator[tuple[Repository, str]]:
    """A repository that has the wanted files, and the commit that was asked for."""
    url, shown = request.location, without_credentials(request.location)
    request.progress(f"Contacting {shown}", 0, None)
    # It checks the URL, and soon tells a passing fault from a lasting one.
    remote_head(url)
    with TemporaryDirectory(prefix="kernelindex-") as folder, Repository(Path(folder), name=shown) as repository:
        try:
            commit = _fetch_files(repository, url, "HEAD" if request.ref is None else request.ref, find_blobs)
        except GitTimedOut as error:
            raise Unreachable(f"{shown} could not be downloaded: {error}") from None
        except GitFailed:
            commit = None
        if commit:
            yield repository, commit
            return
    # No server hands out an abbreviated commit id, and some hand out nothing but whole histories.
    with mirror(url, request.cache_dir, request.progress) as repository:
        yield repository, repository.resolve(request.ref)


def _fetch_files(repository: Repository, url: str, ref: str, find_blobs: FindBlobs) -> str | None:
    def fetch(*options: str, wanted: list[str]) -> None:
        # The URL is not written to the configuration, so its credentials never reach the disk.
        run_git(
            repository.git_dir,
            *("-c", f"remote.origin.url={url}", "-c", "fetch.negotiationAlgorithm=noop"),
            *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", *options),
            *("--", "origin", *wanted),
            network=True,
            timeout=SNAPSHOT_TIMEOUT_SECONDS,
        )

    # Anything else would be read as a refspec or a pattern.
    if not ref or not ref.isprintable() or set(ref) & set(":*^+"):
        return None
    repository.git("init", "--bare", "--quiet", "--template=")
    fetch("--depth=1", wanted=[f"{ref}:refs/wanted"])
    commit = repository.resolve("refs/wanted")
    if blobs := find_blobs(repository, commit):
        fetch(wanted=list(blobs.values()))
    return commit
