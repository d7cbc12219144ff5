from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator


class ResetTokens(PasswordResetTokenGenerator):
    """Django's link ends with a new password or a sign-in. This one also ends when the confirmed addresses change."""

    key_salt = "password reset"

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        confirmed = user.emailaddress_set.filter(verified=True).values_list("email", flat=True)
        return "|".join([super()._make_hash_value(user, timestamp), *sorted(confirmed)])
