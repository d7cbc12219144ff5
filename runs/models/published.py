"""The published runs, counted, so that neither the feed nor the coverage has to read them."""

from django.db import models


class PublishedCount(models.Model):
    """What one source published on one UTC day, of one operation on one GPU. See runs.catalog.derive.published."""

    # A hash of the next four.
    id = models.BigIntegerField(primary_key=True)
    source = models.TextField()
    day = models.DateField()
    operation = models.TextField()
    device = models.TextField()

    last_published_at = models.DateTimeField()
    # Also those that are no longer listed.
    runs = models.IntegerField()
    # Those that set their group's first record.
    first_records = models.IntegerField()

    class Meta:
        indexes = [models.Index(fields=["day"], name="published_count_by_day")]

    def __str__(self) -> str:
        return f"of {self.operation} on {self.device}, from {self.source} on {self.day}"
