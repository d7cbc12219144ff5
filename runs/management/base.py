"""The base of every command that reads or writes the catalog."""

from typing import Any

from django.core.management import BaseCommand

from runs.catalog.upgrade import upgrade_database


class CatalogCommand(BaseCommand):
    """Finds the database up to date, even on a fresh data directory or after an upgrade."""

    # The other checks load every view, which is a third of a short command's time. `manage.py check` runs them all.
    requires_system_checks = ["models"]

    def execute(self, *args: Any, **options: Any) -> str | None:
        upgrade_database()
        return super().execute(*args, **options)
