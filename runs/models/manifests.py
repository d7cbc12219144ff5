"""A table for each kind of manifest that runs share."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any, ClassVar, Self, TypeVar, cast

from django.db import models
from django.db.models.functions import Coalesce
from django.utils.functional import cached_property
from pydantic_core import from_json

from accounts.models import DELETED_ACCOUNT
from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.db.indexes import EqualityIndex
from kernelindex.lib.web.links import path_to
from runs.manifests.base import Manifest
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.implementation import ImplementationRevision, SoftwareProject
from runs.manifests.intake import parse_json
from runs.manifests.operation import OperationSpec
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.suite import AnyWorkload, WorkloadSuite
from runs.manifests.workload import WorkloadCase
from runs.models.catalog import Artifact, Credit, Device
from runs.models.history import WithHistory
from runs.models.packed_text import PackedTextField
from runs.policy.makers import credited_maker
from runs.policy.roofline import Floor, floor_of
from runs.policy.work import Work
from runs.vocabulary.primitives import PrimitiveCase

M = TypeVar("M", bound=Manifest)
# The owner of what the site's own sources have published.
SITE = ""
# The runs that count for an implementation and its project: not those that a submitter made of another's code.
FROM_ITS_DESCRIBER = models.Q(owner=SITE) | models.Q(owner=models.F("implementation__owner"))
# In canonical text, only the envelope of a suite has this.
SUITE_MARK = '"kind":"WorkloadSuite"'
_LONG_NUMBER = re.compile(r"[:,\[]-?[0-9]{16}")


def parsed_as(kind: type[M]) -> "cached_property[M]":
    return cached_property(lambda row: cast(M, parse_stored(kind, row.spec, row.metadata)))


@lru_cache(512)
def parse_stored(kind: type[Manifest], spec: str, metadata: str) -> Manifest:
    """Manifests are immutable, and many runs share the same few."""
    return parse_unshared(kind, spec, metadata)


def parse_unshared(kind: type[M], spec: str, metadata: str) -> M:
    """For a run's own, which would only push the shared ones out."""
    return kind.model_validate_json(f'{{"metadata":{metadata},{spec[1:]}')


def _load(text: str) -> Any:
    # Canonical text needs the strict parser only for a whole number beyond a double's precision.
    return parse_json(text, check_values=False) if _LONG_NUMBER.search(text) else from_json(text)


class StoredManifest(models.Model):
    manifest: "cached_property[Any]"

    digest = DigestField(primary_key=True)
    # The exact text that the digest covers. jsonb would respell large numbers. The large tables pack these two.
    spec = models.TextField()
    metadata = models.TextField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.digest

    @property
    def document(self) -> dict[str, Any]:
        identity, metadata = _load(self.spec), _load(self.metadata)
        return {
            "apiVersion": identity["apiVersion"],
            "kind": identity["kind"],
            "metadata": metadata,
            "spec": identity["spec"],
        }


class OwnedManifest(StoredManifest):
    """Its metadata is one voice's. `runs.catalog.voices` has the rule."""

    owner = models.TextField(blank=True)
    # The site's, but in a submitter's words, which release 9d333d0 kept for being first. An import replaces them.
    is_borrowed = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @cached_property
    def credit(self) -> str | None:
        return credit_of(self.owner)


class WordedManifest(OwnedManifest):
    """A digest has a row for each voice that words it."""

    # Whether each submitter has a row of their own even where they agree, and may change its words.
    is_personal: ClassVar[bool] = False

    # The digest, for the first row that has it.
    key = DigestField(primary_key=True)
    digest = DigestField()

    class Meta:
        abstract = True
        indexes = [models.Index(fields=["digest"], name="%(class)s_by_digest")]


W = TypeVar("W", bound=WordedManifest)


def shown_row(rows: Iterable[W], owner: str) -> W:
    """Of one digest's rows, the site's, or else the owner's. A submitter who has none has agreed with the first."""
    return min(rows, key=lambda row: (row.owner != SITE, row.owner != owner, row.key != row.digest))


def credit_of(owner: str) -> str | None:
    """The submitter's public name."""
    if owner == SITE:
        return None
    return credits_by_owner({owner})[owner]


def credits_by_owner(owners: set[str]) -> dict[str, str]:
    """The same for several submitters, in one query."""
    names = dict(Credit.objects.filter(owner__in=owners).values_list("owner", "name"))
    return {owner: names.get(owner) or DELETED_ACCOUNT for owner in owners}


def submitter_name() -> models.Case:
    """The same for an annotation, and empty for the site."""
    name = Credit.objects.filter(owner=models.OuterRef("owner")).exclude(name="").values("name")
    known = Coalesce(models.Subquery(name), models.Value(DELETED_ACCOUNT), output_field=models.TextField())
    return models.Case(models.When(owner=SITE, then=models.Value("")), default=known, output_field=models.TextField())


class Project(WordedManifest):
    manifest = parsed_as(SoftwareProject)
    is_personal = True

    slug = models.CharField(max_length=100, unique=True)
    name = models.TextField()

    def get_absolute_url(self) -> str:
        return path_to("project", self.slug)


class OperationQuerySet(models.QuerySet["Operation"]):
    def listed(self) -> Self:
        return self.filter(run_count__gt=0)

    def with_term(self, term: str) -> Self:
        return self.filter(terms__term=term)


class Operation(WithHistory):
    """What a visitor calls an operation: one page for all revisions and variants of its spec."""

    slug = models.CharField(primary_key=True, max_length=100)
    title = models.TextField()
    family = models.CharField(max_length=100)
    # How its source refers to it, such as level1/71.
    reference = models.TextField(blank=True)
    sort_key = models.TextField()

    # Derived by runs.catalog.derive, from its listed runs.
    run_count = models.PositiveIntegerField(default=0)
    group_count = models.PositiveIntegerField(default=0)
    workload_count = models.PositiveIntegerField(default=0)

    objects = OperationQuerySet.as_manager()

    class Meta:
        permissions = [("warn_operation", "Can put a warning on an operation")]
        indexes = [
            models.Index(fields=["sort_key", "slug"], name="operation_order"),
            models.Index(fields=["run_count", "slug"], name="operation_by_size"),
            models.Index(fields=["family", "sort_key", "slug"], name="operation_by_family"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return path_to("operation", self.slug)


class OperationRevision(WordedManifest):
    manifest = parsed_as(OperationSpec)

    operation = models.ForeignKey(Operation, models.PROTECT, related_name="revisions")
    # The problem's module, named by digest like an implementation's source file.
    reference_file = models.ForeignKey(Artifact, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    # The pass and settings in words, where a source times several.
    variant = models.TextField(blank=True)

    def get_absolute_url(self) -> str:
        return path_to("operation", self.operation_id)


class Workload(WordedManifest):
    spec = PackedTextField()
    metadata = PackedTextField()
    revision = models.ForeignKey(
        OperationRevision, models.PROTECT, related_name="+", db_constraint=False, db_index=False
    )
    label = models.TextField()
    sort_key = models.TextField()
    axes_json = models.TextField()
    swept_axis = models.TextField(blank=True)
    shapes = models.TextField(blank=True)
    dtypes = models.TextField(blank=True)
    terms = models.TextField()
    # Each is empty where it is unknown.
    case_key = models.TextField(blank=True, default="")
    work_json = models.TextField(blank=True, default="")

    class Meta:
        indexes = [
            EqualityIndex(fields=["digest"], name="workload_by_digest"),
            models.Index(fields=["axes_json"], name="workload_by_axes"),
        ]

    @cached_property
    def primitive_case(self) -> PrimitiveCase | None:
        """A damaged column reads as an empty one, so that `verify_catalog` gets to list it."""
        with suppress(ValueError, KeyError):
            return PrimitiveCase.from_key(self.case_key)
        return None

    @cached_property
    def work(self) -> Work | None:
        """Without its formulas, which `work_of` gives."""
        with suppress(ValueError, TypeError):
            return Work.from_json(self.work_json)
        return None

    @property
    def is_suite(self) -> bool:
        return SUITE_MARK in self.spec

    @cached_property
    def manifest(self) -> AnyWorkload:
        kind = WorkloadSuite if self.is_suite else WorkloadCase
        return cast(AnyWorkload, parse_stored(kind, self.spec, self.metadata))


class ImplementationQuerySet(models.QuerySet["Implementation"]):
    def listed(self) -> Self:
        runs = self.model._meta.get_field("runs").related_model.objects  # type: ignore[union-attr]
        # With EXISTS, PostgreSQL may choose to read every run once.
        a_run = runs.listed().filter(implementation=models.OuterRef("pk")).order_by("-id").values("id")[:1]
        return self.alias(a_run=models.Subquery(a_run)).filter(a_run__isnull=False)


class Implementation(WordedManifest):
    manifest = parsed_as(ImplementationRevision)
    is_personal = True

    spec = PackedTextField()
    metadata = PackedTextField()
    slug = models.CharField(max_length=100, unique=True)
    title = models.TextField()
    sort_key = models.TextField(default="")
    project = models.ForeignKey(Project, models.PROTECT, null=True, related_name="implementations", db_index=False)
    revision = models.ForeignKey(OperationRevision, models.PROTECT, related_name="+", db_index=False)
    # Its project's version or commit.
    version = models.TextField(blank=True)
    is_baseline = models.BooleanField()
    interface = models.TextField(blank=True)
    # The language model that wrote it, where the source says so.
    written_by_model = models.TextField(blank=True)
    maker = models.TextField(default="")
    # Named by digest whether or not the file is stored. Read it through select_related, which gives None if not.
    source_file = models.ForeignKey(Artifact, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    # What its submitter has granted for its figures and its source text.
    granted_licence = models.TextField(blank=True)

    objects = ImplementationQuerySet.as_manager()

    class Meta:
        indexes = [
            *WordedManifest.Meta.indexes,
            models.Index(fields=["sort_key", "slug"], name="implementation_order"),
            models.Index(fields=["project", "sort_key", "slug"], name="implementation_by_project"),
        ]

    def get_absolute_url(self) -> str:
        return path_to("implementation", self.slug)

    @property
    def credited_maker(self) -> str:
        return credited_maker(self.maker, is_submitted=self.owner != SITE)

    @property
    def authors(self) -> list[str]:
        return [name for author in self.manifest.metadata.authors or () if (name := author.name or author.github)]

    @property
    def declared_licence(self) -> str | None:
        """Of the code, which a submitter's grant covers only where they name its source."""
        return self.manifest.spec.licensing.declared or (self.source_file_id and self.granted_licence) or None

    @property
    def licence(self) -> str | None:
        return self.manifest.spec.licensing.concluded or self.declared_licence


class Protocol(StoredManifest):
    manifest = parsed_as(BenchmarkProtocol)


class Environment(OwnedManifest):
    manifest = parsed_as(ExecutionEnvironment)

    product = models.TextField()
    gpu = models.TextField()
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_index=False)
    model_key = models.TextField()
    terms = models.TextField()
    is_complete = models.BooleanField()
    gpu_count = models.PositiveIntegerField(default=1)

    def floor_of(self, workload: Workload) -> Floor | None:
        """Nothing says how work was split over several GPUs."""
        return floor_of(workload.work, self.gpu) if workload.work and self.gpu_count == 1 else None


# In an order in which each names only those before it.
SHARED_MANIFESTS: tuple[type[StoredManifest], ...] = (
    Project,
    OperationRevision,
    Workload,
    Implementation,
    Protocol,
    Environment,
)


def find_stored(digest: str, owner: str = SITE) -> StoredManifest | None:
    for model in SHARED_MANIFESTS:
        if rows := list(model._default_manager.filter(digest=digest)):
            return shown_row(cast(list[WordedManifest], rows), owner) if len(rows) > 1 else rows[0]
    return None


def find_manifest(digest: str, owner: str = SITE) -> Manifest | None:
    return cast(Manifest, row.manifest) if (row := find_stored(digest, owner)) else None
