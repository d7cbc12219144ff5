"""What is stored beside the manifests."""

from typing import Self

from django.db import models

from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.web.links import path_to
from runs.manifests.provenance import SourceInfo
from runs.vocabulary.gpus import Gpu, find_gpu


class CatalogState(models.Model):
    """One row. Writers lock it, so that ranks are always derived from a settled catalog."""

    # How many runs the starter catalog brought, for as long as the catalog is only a sample.
    sample_size = models.PositiveIntegerField(default=0)
    # Goes up with every write.
    version = models.BigIntegerField(default=0)
    # A fingerprint of the code that last rebuilt the derived values.
    derived_by = models.TextField(blank=True)

    def __str__(self) -> str:
        return "the catalog"


class Activity(models.Model):
    """One row, which triggers count up when something changes that pages show beside the catalog."""

    version = models.BigIntegerField()

    def __str__(self) -> str:
        return f"activity {self.version}"


class Source(models.Model):
    slug = models.CharField(primary_key=True, max_length=100)
    name = models.TextField()
    kind = models.TextField()
    url = models.TextField(blank=True)
    licence = models.TextField(blank=True)
    credit = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def info(self) -> SourceInfo:
        return SourceInfo.model_validate({name: getattr(self, name) or None for name in SourceInfo.model_fields})


class Credit(models.Model):
    """The public name of whoever submitted runs. Empty once the account is deleted."""

    owner = models.CharField(primary_key=True, max_length=100)
    name = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Device(models.Model):
    """A model of GPU, or of CPU, that some run is from."""

    slug = models.CharField(primary_key=True, max_length=100)
    name = models.TextField()
    product = models.TextField()
    vendor = models.TextField()
    architecture = models.TextField()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return path_to("gpu", self.slug)

    @property
    def gpu(self) -> Gpu | None:
        return find_gpu(self.name)


class ArtifactQuerySet(models.QuerySet["Artifact"]):
    def available(self) -> Self:
        return self.filter(is_withheld=False, content__isnull=False)


class Artifact(models.Model):
    """The contents of a file that a manifest names by digest: source text, samples or a log."""

    digest = DigestField(primary_key=True)
    # None for a withheld file that an export did not bring. The row keeps it withheld if it arrives later.
    content = models.BinaryField(null=True)
    # Derived: some run that names it is withheld. Other runs with the same file must not give it away.
    is_withheld = models.BooleanField(default=False)

    objects = ArtifactQuerySet.as_manager()

    def __str__(self) -> str:
        return self.digest

    @property
    def data(self) -> bytes:
        return bytes(self.content or b"")

    @property
    def is_available(self) -> bool:
        return self.content is not None and not self.is_withheld

    @property
    def text(self) -> str:
        return self.data.decode("utf-8-sig", errors="replace")
