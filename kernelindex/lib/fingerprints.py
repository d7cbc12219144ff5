import hashlib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path


def fingerprint_of_code(packages: Iterable[str]) -> str:
    """A hash of the files themselves, since someone would forget to raise a version number."""
    digest = hashlib.sha256()
    for package in packages:
        for path in sorted(Path(str(files(package))).rglob("*")):
            if path.suffix in (".py", ".toml", ".txt", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()
