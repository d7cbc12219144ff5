from accounts.models import User


def lock_user(user_id: int) -> None:
    """Until the transaction ends, so that what one user sends, or what is done about it, takes turns."""
    list(User.objects.filter(id=user_id).select_for_update(no_key=True).values("id"))
