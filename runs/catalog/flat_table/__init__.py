"""`runs.parquet`: a row for each listed run. docs/users/flat-table.md describes it."""

import hashlib
from pathlib import Path
from typing import IO

from django.conf import settings

from kernelindex.lib.files import replacing
from runs.catalog.flat_table.columns import COLUMNS, SCHEMA_VERSION
from runs.catalog.flat_table.rows import listed_rows
from runs.catalog.transactions import snapshot


def flat_table_edition() -> str:
    """Changes when the same catalog would give other columns or other permalinks."""
    facts = [str(SCHEMA_VERSION), settings.SITE_URL, *(column.name for column in COLUMNS)]
    return hashlib.sha256(" ".join(facts).encode()).hexdigest()


def export_flat_table(path: Path) -> int:
    """Write the whole file or leave the old one. Returns the number of runs."""
    with replacing(path) as draft, draft.open("wb") as file:
        return write_flat_table(file)


def write_flat_table(file: IO[bytes], *, names_submitters: bool = True) -> int:
    """All listed runs, as one consistent reading. Returns their number.

    A file that is kept for good must not name submitters, since a deleted account loses its credit.
    """
    # Web processes import this module, and must stay without pyarrow.
    from runs.catalog.flat_table.parquet import write_parquet

    metadata = {"kernelindex.schema_version": str(SCHEMA_VERSION), "kernelindex.site": settings.SITE_URL}
    with snapshot():
        return write_parquet(file, listed_rows(names_submitters=names_submitters), metadata)
