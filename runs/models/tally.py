"""The fastest known runs, added up, so that no page has to read every shape."""

from django.db import models

from runs.models.catalog import Device

SELECTION = ("primitive", "device_id", "dtype", "pass_name", "variant")
# The columns of FastestKnown that the shapes of one tally agree in.
AGREEING = (*SELECTION, "maker", "runner_up_maker", "implementation_key", "weak_claims", "bound", "fits_cache")
# Sums are whole numbers of billionths, so that adding a shape and taking it away again leaves no trace.
BILLION = 10**9


class Tally(models.Model):
    """runs.catalog.derive.tallies derives all of it."""

    # A hash of AGREEING.
    id = models.BigIntegerField(primary_key=True)
    primitive = models.TextField()
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_index=False)
    dtype = models.TextField(blank=True)
    pass_name = models.TextField()
    variant = models.TextField(blank=True)
    maker = models.TextField()
    runner_up_maker = models.TextField(blank=True)
    implementation_key = models.TextField()
    weak_claims = models.TextField(blank=True)
    bound = models.TextField(blank=True)
    fits_cache = models.BooleanField()

    shapes = models.IntegerField()
    contested = models.IntegerField()
    # The contested ones that several comparison groups measured.
    across_groups = models.IntegerField()
    sum_of_log_leads = models.BigIntegerField()
    sum_of_shares = models.BigIntegerField()
    # Zero where no floor is known.
    best_share = models.FloatField()
    last_sort_key = models.TextField()

    class Meta:
        verbose_name_plural = "tallies"
        indexes = [
            models.Index(fields=["device", "primitive", "dtype", "pass_name", "variant"], name="tally_by_selection")
        ]

    def __str__(self) -> str:
        return f"of {self.maker} in {self.primitive}/{self.pass_name}/{self.dtype}/{self.variant} on {self.device_id}"
