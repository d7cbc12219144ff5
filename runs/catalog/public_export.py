"""Keeps the export that the site offers current."""

import hashlib
import tempfile
from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from runs.catalog.export import write_export
from runs.models import Activity, CatalogState, PublicExport, Run

_PART_BYTES = 2**20
# A changed catalog is exported again after a minute, or later if that would take more than this share of the time.
_SHARE_OF_TIME = 0.02


def _version() -> int:
    """Grows with each write to the catalog or to its notes. Zero until the catalog has had one."""
    catalog, beside_it = (model.objects.values_list("version", flat=True).first() for model in (CatalogState, Activity))
    return catalog + (beside_it or 0) if catalog else 0


def is_due() -> bool:
    version = _version()
    good_enough = Q(catalog_version=version) | Q(next_at__gt=timezone.now())
    return bool(version) and not PublicExport.objects.latest_first().filter(good_enough).exists()


def make_public_export() -> None:
    began = timezone.now()
    # Made first, so that withholding a file, which deletes every export, stops this one too.
    export = PublicExport.objects.create(catalog_version=_version())
    # It has no name, so a killed worker leaves nothing behind.
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as file:
        write_export(file, Run.objects.all(), compressed=True)
        size, digest = file.tell(), hashlib.sha256()
        file.seek(0)
        while content := file.read(_PART_BYTES):
            if not PublicExport.objects.filter(id=export.id).exists():
                return
            digest.update(content)
            export.parts.create(content=content)
    now = timezone.now()
    next_at = now + max(timedelta(minutes=1), (now - began) / _SHARE_OF_TIME)
    PublicExport.objects.filter(id=export.id).update(sha256=digest.hexdigest(), size=size, next_at=next_at)
    # The one before stays, for whoever is downloading it.
    PublicExport.objects.exclude(
        id__in=list(PublicExport.objects.latest_first().values_list("id", flat=True)[:2])
    ).delete()
