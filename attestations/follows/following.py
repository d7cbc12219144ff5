"""Beginning and ending follows."""

from django.db import transaction

from accounts.audit import require_good_standing
from accounts.locking import lock_user
from accounts.models import User
from attestations.follows.models import Follow, catalog_version
from attestations.follows.subjects import Subject

MOST_FOLLOWS = 50


class TooManyFollows(Exception):
    pass


@transaction.atomic
def follow(user: User, subject: Subject) -> bool:
    """False if they follow it already."""
    require_good_standing(user)
    # One user's requests take turns, so that each counts the follows before it.
    lock_user(user.id)
    named = {"kind": subject.kind, "slug": subject.slug, "gpu": subject.gpu}
    if user.follows.filter(**named).exists():
        return False
    if user.follows.count() >= MOST_FOLLOWS:
        raise TooManyFollows(f"You have {MOST_FOLLOWS} follows, the most allowed. End one on your account page first.")
    Follow.objects.create(user=user, told_version=catalog_version(), **named)
    return True


def unfollow(user_id: int, follow_id: int | None = None) -> None:
    """Without a `follow_id`, everything."""
    follows = Follow.objects.filter(user=user_id)
    (follows if follow_id is None else follows.filter(id=follow_id)).delete()
