"""What search reads, and what counts come from. runs.catalog.derive.index keeps it in step with the listed runs."""

from django.db import models

from runs.models.manifests import Operation

# Every operation with a listed run has this term.
EVERYTHING = "all:"


class OperationTerm(models.Model):
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="terms", db_index=False)
    term = models.TextField()
    distance = models.PositiveSmallIntegerField()
    # Only for a device, a source, a project, a primitive's selection and EVERYTHING.
    runs = models.PositiveIntegerField(default=0)
    groups = models.PositiveIntegerField(default=0)
    last_observed_at = models.DateTimeField(null=True)
    # Only for a project.
    implementations = models.PositiveIntegerField(default=0)
    # How often its listed groups give the term. It tells a write that the last is gone, without reading the others.
    mentions = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["operation", "term"], name="term_once")]
        indexes = [models.Index(fields=["term", "distance", "operation"], name="operations_by_term")]

    def __str__(self) -> str:
        return f"{self.operation_id} {self.term}"


class Term(models.Model):
    """The totals over its operations."""

    text = models.TextField(primary_key=True)
    kind = models.TextField()
    operations = models.PositiveIntegerField(default=0)
    runs = models.PositiveIntegerField(default=0)
    groups = models.PositiveIntegerField(default=0)
    last_observed_at = models.DateTimeField(null=True)
    implementations = models.PositiveIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["kind"], name="term_by_kind")]

    def __str__(self) -> str:
        return self.text

    @property
    def value(self) -> str:
        return self.text.partition(":")[2]


class MeasuredShapes(models.Model):
    """The shapes in FastestKnown of one primitive, GPU, pass, dtype and variant. See runs.catalog.derive.shapes."""

    # Such as `gemm/forward/fp8/block-scales/nvidia-b200`.
    selection = models.TextField(primary_key=True)
    primitive = models.TextField()
    # A ShapeTree.
    tree_json = models.TextField()

    class Meta:
        verbose_name = "shape list"

    def __str__(self) -> str:
        return self.selection


def totals_of(text: str) -> Term:
    return Term.objects.filter(text=text).first() or Term(text)


def totals_by_value(kind: str) -> dict[str, Term]:
    return {term.value: term for term in Term.objects.filter(kind=kind)}


def pairs_of(kind: str) -> dict[str, list[str]]:
    """For terms like `source-device:liger/nvidia-b200`, the second halves by the first."""
    pairs: dict[str, list[str]] = {}
    for value in sorted(totals_by_value(kind)):
        first, _, second = value.partition("/")
        pairs.setdefault(first, []).append(second)
    return pairs
