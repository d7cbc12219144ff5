"""Brings a database in line with the code that is running."""

import sys

from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from background.locks import exclusive
from kernelindex.lib.fingerprints import fingerprint_of_code
from runs.catalog.derive.rebuild import recompute_ranks, recompute_totals
from runs.hooks import DERIVING_PACKAGES
from runs.models import CatalogState, Run


def upgrade_database() -> None:
    """Only reads if there is nothing to do. Of processes that start together, one works and the others wait for it."""
    # Taken before connecting: of two processes switching a new SQLite file to WAL, one fails without waiting.
    with exclusive("migrations"):
        if _has_pending_migrations():
            call_command("migrate", interactive=False, verbosity=0)
        else:
            # As `migrate` ends: with triggers, permissions and derived values, which can change without a migration.
            emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def derive_again_if_outdated() -> None:
    """Rebuilds the derived values if other code, or another GPU table, has derived them."""
    fingerprint = fingerprint_of_code(DERIVING_PACKAGES)
    if _has_pending_migrations() or CatalogState.objects.filter(derived_by=fingerprint).exists():
        return
    if Run.objects.exists():
        print("KernelIndex has changed, so ranks and the search index are being rebuilt.", file=sys.stderr, flush=True)
        try:
            recompute_ranks()
        except ValueError as error:
            # The site, `verify_catalog` and `backup` must still start. The next start tries again.
            print(f"That failed on damaged data; run verify_catalog. {error}", file=sys.stderr)
            # A migration may have added these tables empty, and pages would then miss every sound run too.
            recompute_totals()
            return
    CatalogState.objects.update_or_create(id=1, defaults={"derived_by": fingerprint})


def _has_pending_migrations() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
