"""The export that the site offers. It is in the database, since the worker that makes it may be on another machine."""

from typing import Self

from django.db import models

from kernelindex.lib.web.links import path_to


class PublicExportQuerySet(models.QuerySet["PublicExport"]):
    def latest_first(self) -> Self:
        return self.exclude(sha256="").order_by("-id")


class PublicExport(models.Model):
    # Empty until all its parts are stored.
    sha256 = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    catalog_version = models.BigIntegerField()
    next_at = models.DateTimeField(null=True)

    objects = PublicExportQuerySet.as_manager()

    def __str__(self) -> str:
        return f"catalog-{self.sha256}.jsonl.zst"

    def get_absolute_url(self) -> str:
        return path_to("export", self.sha256)


class ExportPart(models.Model):
    export = models.ForeignKey(PublicExport, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"part {self.id}"
