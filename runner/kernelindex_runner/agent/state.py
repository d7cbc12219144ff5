"""The runner's folder: its key, its site, and the results that the site has not yet taken."""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelindex_runner.agent.signing import private_key
from kernelindex_runner.errors import RunnerError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


def default_folder() -> Path:
    if chosen := os.environ.get("KERNELINDEX_RUNNER_DIR"):
        return Path(chosen)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state") / "kernelindex-runner"


class State:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.enrolment = self.folder / "site.json"
        self.outbox = self.folder / "outbox"
        self.refused = self.folder / "refused"
        for each in (self.folder, self.outbox, self.refused):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)

    def key(self) -> "Ed25519PrivateKey":
        """Made on first use, and kept when the runner joins a site again."""
        path = self.folder / "key.json"
        if not path.exists():
            write_json(path, {"ed25519": secrets.token_hex(32)})
        try:
            return private_key(read_json(path)["ed25519"])
        except (KeyError, TypeError, ValueError):
            raise RunnerError(f"{path}: this is no runner's key; restore it from a backup") from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        with (self.folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise RunnerError(f"{self.folder}: another runner is at work in this folder") from None
            yield


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise RunnerError(f"{path}, line {error.lineno}, column {error.colno}: this is not whole JSON") from None
    except (ValueError, RecursionError):
        raise RunnerError(f"{path}: this is not JSON text") from None
    except OSError as error:
        raise RunnerError(f"{path}: {error.strerror}") from None


def write_json(path: Path, value: Any) -> None:
    """All of it or nothing, readable by this user alone, and on the disk when this returns."""
    draft = path.with_suffix(".partial")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump(value, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
