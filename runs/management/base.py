"""The base of every command that reads or writes the catalog."""

from typing import Any

from django.core.management import BaseCommand, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from background.locks import exclusive


class CatalogCommand(BaseCommand):
    """Finds the database migrated, even on a fresh data directory."""

    def execute(self, *args: Any, **options: Any) -> str | None:
        apply_pending_migrations()
        return super().execute(*args, **options)


def apply_pending_migrations() -> None:
    """Prints nothing. Of processes that start together, one migrates and the others wait for it."""
    # Taken before connecting: of two processes switching a new SQLite file to WAL, one fails without waiting.
    with exclusive("migrations"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)
