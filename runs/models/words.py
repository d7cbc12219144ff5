from django.db import models

from runs.models.manifests import Operation


class OperationWords(models.Model):
    """What tables' filters read. Derived by runs.catalog.derive.index, with a space on both sides of each word."""

    operation = models.OneToOneField(Operation, models.PROTECT, primary_key=True, related_name="words")
    # The terms of its title and reference, as search spells them.
    names = models.TextField()
    # Each word of the text that a row of its runs or implementations shows.
    shown = models.TextField()

    class Meta:
        verbose_name = "word list"

    def __str__(self) -> str:
        return self.operation_id
