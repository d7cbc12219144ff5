import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".kernelindex-draft-"
_IN_USE = ".in-use"
# Its input ends when this process does, however that ends.
_REMOVE_AFTERWARDS = ["/bin/sh", "-c", 'read -r nothing; command -p rm -rf -- "$0"']


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields where to write a draft. It takes the place of `path` whole or, after an error, not at all."""
    with scratch_folder(path.parent) as folder:
        draft = folder / "draft"
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Goes even if this process is killed. After a power cut, it goes when the next one is made beside it."""
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(dir=parent, prefix=_PREFIX))
    with (
        subprocess.Popen([*_REMOVE_AFTERWARDS, folder], stdin=subprocess.PIPE, start_new_session=True),
        (folder / f"{_IN_USE}.new").open("w") as lock,
    ):
        # Named only once it is held. Some network file systems have no locks.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
            Path(lock.name).rename(folder / _IN_USE)
        yield folder


def _remove_abandoned(parent: Path) -> None:
    for path in list(parent.glob(f"{_PREFIX}*/{_IN_USE}")):
        with suppress(OSError), path.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path.parent)
