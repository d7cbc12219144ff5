from django.contrib.auth.management.commands import createsuperuser

from runs.management.base import CatalogCommand


class Command(CatalogCommand, createsuperuser.Command):
    """Django's own, but it works on a fresh data directory too."""
