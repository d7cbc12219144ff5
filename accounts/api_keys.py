"""Bearer tokens for the API. Only a hash of each is stored."""

import hashlib
import secrets
from collections.abc import Collection

from django.utils import timezone

from accounts.audit import require_good_standing
from accounts.models import ApiKey, User
from kernelindex.lib.db.bookkeeping import bookkeeping

READ = "catalog:read"
WRITE = "submissions:write"
SCOPES = {READ: "Read the catalog", WRITE: "Publish in your name, such as notes on runs"}
MAX_KEYS = 20
_PREFIX_LENGTH = 11


def create_key(user: User, name: str, scopes: Collection[str]) -> str:
    """Returns the token, which cannot be read again."""
    require_good_standing(user)
    token = f"ki_{secrets.token_hex(28)}"
    user.api_keys.create(name=name, prefix=token[:_PREFIX_LENGTH], secret_hash=hash_token(token), scopes=sorted(scopes))
    return token


def revoke_key(user: User, key_id: int) -> bool:
    return bool(user.api_keys.filter(id=key_id, revoked_at=None).update(revoked_at=timezone.now()))


def revoke_all_keys(user: User) -> int:
    return user.api_keys.filter(revoked_at=None).update(revoked_at=timezone.now())


def find_key(token: str) -> ApiKey | None:
    keys = ApiKey.objects.filter(secret_hash=hash_token(token), revoked_at=None, user__is_active=True)
    key, today = keys.select_related("user").first(), timezone.now().date()
    # By the day, so that reading with a key does not write on every request.
    if key and key.last_used_on != today:
        with bookkeeping():
            ApiKey.objects.filter(id=key.id).update(last_used_on=today)
    return key


def hash_token(token: str) -> str:
    # A token is random and long, so a slow password hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
