"""Reading files and history from git: a local clone, or a URL that is mirrored in a cache."""

from sources.kit.git.history import History, Revision, Version
from sources.kit.git.remote import is_url, mirror, remote_head, without_credentials
from sources.kit.git.repository import Repository, TooLarge

__all__ = [
    "History", "Repository", "Revision", "TooLarge", "Version", "is_url", "mirror", "remote_head", "without_credentials"
]  # fmt: skip
