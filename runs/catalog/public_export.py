"""Keeps the export and the flat table that the site offers current."""

import hashlib
import tempfile
from datetime import timedelta
from typing import BinaryIO

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from kernelindex.lib.web.stored_files import parts_of
from runs.catalog.export import write_export
from runs.catalog.flat_table import flat_table_edition, write_flat_table
from runs.models import Activity, CatalogState, ExportKind, PublicExport, Run

# A changed catalog is exported again after a minute, or later if that would take more than this share of the time.
_SHARE_OF_TIME = 0.02


def _version(kind: ExportKind) -> int:
    """Grows with each write to what such a file holds. Zero until the catalog has had one."""
    version = CatalogState.objects.values_list("version", flat=True).first() or 0
    if version and kind == ExportKind.MANIFESTS:
        # Only these hold the notes.
        version += Activity.objects.values_list("version", flat=True).first() or 0
    return version


def _edition(kind: ExportKind) -> str:
    return flat_table_edition() if kind == ExportKind.FLAT_TABLE else ""


def is_due(kind: ExportKind = ExportKind.MANIFESTS) -> bool:
    version = _version(kind)
    good_enough = Q(catalog_version=version) | Q(next_at__gt=timezone.now())
    stored = PublicExport.objects.latest_first(kind).filter(good_enough, edition=_edition(kind))
    return bool(version) and not stored.exists()


def make_public_export(kind: ExportKind = ExportKind.MANIFESTS) -> None:
    # Made first, so that withholding a file, which deletes every export, stops this one too.
    export = PublicExport.objects.create(kind=kind, edition=_edition(kind), catalog_version=_version(kind))
    # It has no name, so a killed worker leaves nothing behind.
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as file:
        duration = _write(kind, file)
        size, digest = file.tell(), hashlib.sha256()
        for content in parts_of(file):
            if not PublicExport.objects.filter(id=export.id).exists():
                return
            digest.update(content)
            export.parts.create(content=content)
    next_at = timezone.now() + max(timedelta(minutes=1), duration / _SHARE_OF_TIME)
    PublicExport.objects.filter(id=export.id).update(sha256=digest.hexdigest(), size=size, next_at=next_at)
    # The one before stays, for whoever is downloading it.
    kept = list(PublicExport.objects.latest_first(kind).values_list("id", flat=True)[:2])
    PublicExport.objects.filter(kind=kind).exclude(id__in=kept).delete()


def _write(kind: ExportKind, file: BinaryIO) -> timedelta:
    """Returns how long it took. Only this is timed, since storing the file may wait minutes for an import's lock."""
    began = timezone.now()
    if kind == ExportKind.FLAT_TABLE:
        write_flat_table(file)
    else:
        write_export(file, Run.objects.all(), compressed=True)
    return timezone.now() - began
