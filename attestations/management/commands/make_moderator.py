from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.models import User
from attestations.moderators import make_moderator
from runs.management.base import CatalogCommand


class Command(CatalogCommand):
    help = "Put a user into the Moderators group, and let them enter the admin."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USERNAME")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username__iexact=username).first()
        if user is None:
            raise CommandError(f"there is no user {username!r}; they sign up on the site first")
        make_moderator(user)
        self.stdout.write(f"{user.username} is a moderator, and finds the reports under /admin/.")
