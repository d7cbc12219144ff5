from typing import Self

from django.db import models

from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.web.links import path_to
from runs.manifests.metrics import LATENCY, Metric, metric_from_code
from runs.models.fastest_known import FastestKnown
from runs.models.manifests import Environment, Operation, Protocol, Workload
from runs.policy.roofline import Floor

# As `retrieval.groups_without_a_case` spells it, or no database would use the index.
_HAS_NO_CASE = models.Q(fastest_known=None) | models.Q(leader_id=None) | ~models.Q(metric_code=LATENCY.code)


class ComparisonGroupQuerySet(models.QuerySet["ComparisonGroup"]):
    def with_work(self) -> Self:
        """What its case and its floor need, without the manifests."""
        texts = [f"{table}__{column}" for table in ("workload", "environment") for column in ("spec", "metadata")]
        return self.select_related("workload", "environment").defer(*texts)


class ComparisonGroup(models.Model):
    """The runs that may be ranked together: one workload, protocol, environment, metric and statistic."""

    key = DigestField(primary_key=True)
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="groups", db_constraint=False, db_index=False)
    workload = models.ForeignKey(Workload, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    protocol = models.ForeignKey(Protocol, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    environment = models.ForeignKey(
        Environment, models.PROTECT, related_name="groups", db_constraint=False, db_index=False
    )
    metric_code = models.TextField(default=LATENCY.code)
    statistic = models.TextField()
    is_strict = models.BooleanField()
    # Then its runs may have timed only a launch. They have no floor, and cannot be a primitive's fastest known.
    is_host_clock = models.BooleanField(default=False)

    # Derived by runs.catalog.derive.
    listed_count = models.PositiveIntegerField(default=0)
    ranked_count = models.PositiveIntegerField(default=0)
    # The leader and the baseline are among its runs that may lead, so a group with ranks can have neither.
    leader_id = models.UUIDField(null=True)
    leading_figure = models.FloatField(null=True)
    baseline_id = models.UUIDField(null=True)
    baseline_figure = models.FloatField(null=True)
    # For search: its runs' sources and evidence levels.
    terms = models.TextField(blank=True)
    # Set if its workload is a primitive's case. That row exists only while one of its groups has a run that may lead.
    fastest_known = models.ForeignKey(
        FastestKnown, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="groups"
    )

    objects = ComparisonGroupQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["operation", "workload"], name="group_by_workload"),
            models.Index(fields=["environment"], name="group_by_environment"),
            models.Index(
                fields=["fastest_known"], name="group_by_fastest_known", condition=models.Q(fastest_known__isnull=False)
            ),
            models.Index(fields=["operation"], name="group_without_a_case", condition=_HAS_NO_CASE),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return f"{path_to('operation', self.operation_id)}?group={self.key}"

    @property
    def metric(self) -> Metric:
        return metric_from_code(self.metric_code)

    @property
    def floor(self) -> Floor | None:
        return None if self.is_host_clock else self.environment.floor_of(self.workload)
