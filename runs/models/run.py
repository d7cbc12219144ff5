"""Runs, and what became of them."""

import json
from datetime import datetime
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.functional import cached_property

from kernelindex.lib.db.digests import DigestField
from kernelindex.lib.db.indexes import EqualityIndex
from kernelindex.lib.web.links import path_to
from runs.manifests.base import Metadata
from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.metrics import LATENCY, Metric, metric_from_code
from runs.manifests.provenance import Provenance
from runs.manifests.run import BenchmarkRun
from runs.models.catalog import Artifact, Device, Source
from runs.models.environment_words import EnvironmentWords
from runs.models.group import ComparisonGroup
from runs.models.history import WithHistory
from runs.models.manifests import SITE, Implementation, Operation, Project, StoredManifest, credit_of, parse_unshared
from runs.models.packed_text import PackedTextField
from runs.models.run_queries import LISTED, OF_A_PROJECT, OFF_MAIN, RunQuerySet
from runs.models.run_references import short_id
from runs.policy import caveats, evidence, rerun_doubts
from runs.policy.ranking import Contender, is_demoted
from runs.policy.roofline import Roofline

_HAS_SHARE = Q(floor_share__isnull=False)
_BROKE_A_RECORD = Q(beaten_figure__isnull=False)
_SUBMITTED_RECORD = Q(record_at__isnull=False) & ~Q(owner=SITE)
_RARE_FLAGS = ("is_retracted", "is_disputed", "problem_changed", "less_work", "noisy", "host_clock")


class Run(StoredManifest, WithHistory):
    manifest = cached_property(lambda run: parse_unshared(BenchmarkRun, run.spec, run.metadata))
    # Only `with_source_flag`.
    has_source: bool

    id = models.UUIDField(primary_key=True)
    digest = DigestField()
    spec = PackedTextField()
    metadata = PackedTextField()
    group = models.ForeignKey(ComparisonGroup, models.PROTECT, related_name="runs", db_constraint=False, db_index=False)
    operation = models.ForeignKey(Operation, models.PROTECT, related_name="runs", db_constraint=False, db_index=False)
    implementation = models.ForeignKey(
        Implementation, models.PROTECT, related_name="runs", db_constraint=False, db_index=False
    )
    source = models.ForeignKey(Source, models.PROTECT, related_name="runs", db_constraint=False, db_index=False)
    published_at = models.DateTimeField()
    provenance_json = PackedTextField()
    # Set where its environment has other metadata than the stored one.
    environment_words = models.ForeignKey(
        EnvironmentWords, models.PROTECT, null=True, related_name="+", db_constraint=False, db_index=False
    )

    # Copied out of the manifests and the provenance by runs.catalog.rows.
    device = models.ForeignKey(Device, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    owner = models.TextField(blank=True)
    external_id = models.TextField(blank=True)
    machine = models.TextField(blank=True)
    status = models.TextField()
    observed_at = models.DateTimeField()
    # The primary measurement, in the unit of its metric.
    figure = models.FloatField(null=True)
    metric_code = models.TextField(default=LATENCY.code)
    # The same figure, if it is a latency.
    latency_ns = models.BigIntegerField(null=True)
    low_ns = models.BigIntegerField(null=True)
    high_ns = models.BigIntegerField(null=True)
    min_ns = models.BigIntegerField(null=True)
    max_ns = models.BigIntegerField(null=True)
    p20_ns = models.BigIntegerField(null=True)
    p80_ns = models.BigIntegerField(null=True)
    sample_count = models.BigIntegerField(null=True)
    peak_memory_bytes = models.BigIntegerField(null=True)
    samples_file = models.ForeignKey(
        Artifact, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    logs_file = models.ForeignKey(
        Artifact, models.DO_NOTHING, null=True, db_constraint=False, db_index=False, related_name="+"
    )
    undated_key = DigestField(blank=True)
    # Its id on the TypeScript site, and our id of the run that it replaced there.
    former_id = models.UUIDField(null=True)
    stated_predecessor = models.UUIDField(null=True)
    # Only for a result that a project sent: see `ProjectOrigin`.
    project_slug = models.TextField(blank=True)
    commit = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    is_off_main = models.BooleanField(default=False)
    history_key = models.TextField(blank=True)
    commit_sent_at = models.DateTimeField(null=True)
    problem_changed = models.BooleanField()
    less_work = models.BooleanField(default=False)
    noisy = models.BooleanField()
    spread_unknown = models.BooleanField()
    faster_than_possible = models.BooleanField()
    host_clock = models.BooleanField(default=False)

    # Derived by runs.catalog.derive. Nobody sets these.
    supersedes = models.UUIDField(null=True)
    superseded_by = models.UUIDField(null=True)
    is_retracted = models.BooleanField(default=False)
    is_disputed = models.BooleanField(default=False)
    is_withheld = models.BooleanField(default=False)
    is_vanished = models.BooleanField(default=False)
    is_cleared = models.BooleanField(default=False)
    # For a rerun: codes of runs.policy.rerun_doubts with spaces between, and the reasons that people gave for them.
    doubt_codes = models.TextField(blank=True)
    doubt_reasons_json = models.TextField(blank=True)
    original_superseded_at = models.DateTimeField(null=True)
    rank = models.PositiveIntegerField(null=True)
    # The row in the group's table, unranked runs last. Unlike a rank it is never shared, so a page can ask for
    # a fixed number of rows.
    position = models.PositiveIntegerField(null=True)
    too_close_to_call = models.BooleanField(default=False)
    # The floor over its latency, for sorting. Only a ranked run has it.
    floor_share = models.FloatField(null=True)
    fits_cache = models.BooleanField(default=False)
    record_at = models.DateTimeField(null=True)
    # The figure of the record that this one broke.
    beaten_figure = models.FloatField(null=True)
    # The holder need not have set a record: the lead passes to it when a faster run is superseded.
    holds_record = models.BooleanField(default=False)
    holder_since = models.DateTimeField(null=True)
    evidence = models.TextField(default="reported")
    confirmed_at = models.DateTimeField(null=True)

    objects = RunQuerySet.as_manager()

    class Meta:
        permissions = [("moderate_run", "Can dispute, retract, restore, withhold and warn of runs")]
        constraints = [models.UniqueConstraint(fields=["digest"], name="run_digest")]
        indexes = [
            models.Index(fields=["group", "position"], name="run_by_group"),
            models.Index(fields=["operation", "id"], name="run_by_operation"),
            models.Index(fields=["source", "id"], name="run_by_source"),
            models.Index(fields=["device", "id"], name="run_by_device"),
            models.Index(fields=["record_at", "id"], name="run_records", condition=Q(record_at__isnull=False)),
            models.Index(fields=["holder_since", "id"], name="run_holders", condition=Q(holder_since__isnull=False)),
            # Few runs have the same share, so the database sorts those by id as it reads them.
            models.Index(fields=["floor_share"], name="run_by_floor_share", condition=_HAS_SHARE),
            models.Index(fields=["source", "floor_share"], name="run_by_source_and_share", condition=_HAS_SHARE),
            models.Index(fields=["device", "floor_share"], name="run_by_device_and_share", condition=_HAS_SHARE),
            models.Index(fields=["implementation", "superseded_by"], name="run_by_implementation"),
            # With the last three, an implementation's best runs and its records are found without reading any run.
            models.Index(
                fields=["implementation", "id", "owner", "rank", "holder_since"], name="run_listed", condition=LISTED
            ),
            models.Index(fields=["published_at"], name="run_by_publication"),
            # For the feeds.
            models.Index(fields=["published_at", "record_at"], name="run_breakers", condition=_BROKE_A_RECORD),
            models.Index(fields=["published_at"], name="run_successors", condition=Q(supersedes__isnull=False)),
            models.Index(fields=["operation", "record_at"], name="run_submitted_records", condition=_SUBMITTED_RECORD),
            EqualityIndex(fields=["external_id"], name="run_by_external_id"),
            models.Index(fields=["id"], name="run_withheld", condition=Q(is_withheld=True)),
            models.Index(fields=["id"], name="run_impossible", condition=Q(faster_than_possible=True)),
            # A list that is filtered by something rare would otherwise read every run.
            *(models.Index(fields=["id"], name=f"run_{flag}", condition=Q(**{flag: True})) for flag in _RARE_FLAGS),
            models.Index(fields=["status", "id"], name="run_failed", condition=~Q(status="passed")),
            models.Index(fields=["evidence", "id"], name="run_checked", condition=~Q(evidence="reported")),
            models.Index(fields=["former_id"], name="run_by_former_id", condition=Q(former_id__isnull=False)),
            models.Index(fields=["samples_file"], name="run_by_samples", condition=Q(samples_file__isnull=False)),
            models.Index(fields=["logs_file"], name="run_by_logs", condition=Q(logs_file__isnull=False)),
            models.Index(
                fields=["project_slug", "history_key", "commit_sent_at"], name="run_by_case", condition=OF_A_PROJECT
            ),
            models.Index(fields=["project_slug", "commit"], name="run_by_commit", condition=OF_A_PROJECT),
            models.Index(
                fields=["project_slug", "branch", "history_key", "commit_sent_at"],
                name="run_by_branch",
                condition=OFF_MAIN,
            ),
            # With these two, a project's cases and branches are listed without reading its past commits.
            # `superseded_by` is always null in them. Without it as a key, SQLite sees no reason to prefer them.
            models.Index(
                fields=["project_slug", "superseded_by", "history_key"],
                name="run_latest_on_main",
                condition=OF_A_PROJECT & Q(is_off_main=False, superseded_by=None),
            ),
            models.Index(
                fields=["project_slug", "superseded_by", "branch", "history_key", "commit_sent_at", "is_retracted"],
                name="run_latest_off_main",
                condition=OFF_MAIN & Q(superseded_by=None),
            ),
        ]

    def __str__(self) -> str:
        return f"run {self.id}"

    def get_absolute_url(self) -> str:
        return path_to("run", self.id)

    @property
    def short_id(self) -> str:
        return short_id(self.id)

    @property
    def title(self) -> str:
        return " · ".join(dict.fromkeys([self.operation.title, self.implementation.title]))

    @cached_property
    def provenance(self) -> Provenance:
        return Provenance.model_validate_json(self.provenance_json)

    @cached_property
    def credit(self) -> str | None:
        """Who submitted it, if anyone did."""
        return credit_of(self.owner)

    @cached_property
    def sender(self) -> Project | None:
        """The project that sent it. Its implementation may be another's, as a baseline is."""
        return Project.objects.filter(slug=self.project_slug).first() if self.project_slug else None

    @cached_property
    def later_commit(self) -> str:
        """The commit that superseded it. Empty if none did, as when its own commit was sent again."""
        if not (self.project_slug and self.superseded_by):
            return ""
        others = Run.objects.filter(id=self.superseded_by).exclude(commit=self.commit)
        return others.values_list("commit", flat=True).first() or ""

    @property
    def metric(self) -> Metric:
        return metric_from_code(self.metric_code)

    @property
    def caveat_codes(self) -> list[str]:
        return [code for code in caveats.MESSAGES if getattr(self, code)]

    @property
    def is_stale(self) -> bool:
        return evidence.is_stale(max(self.observed_at, self.confirmed_at or self.observed_at), timezone.now())

    @property
    def spread(self) -> tuple[int, int] | None:
        """The widest range of its samples that the source gives."""
        for low, high in ((self.min_ns, self.max_ns), (self.p20_ns, self.p80_ns)):
            if low is not None and high is not None:
                return low, high
        return None

    @property
    def is_listed(self) -> bool:
        return not self.is_retracted and not self.is_off_main and self.superseded_by is None

    @property
    def is_held(self) -> bool:
        return self.faster_than_possible and not self.is_cleared

    @property
    def speed_up(self) -> float | None:
        return self.speed_up_over(self.group.baseline_figure) if self.rank else None

    @property
    def share_of_leading_speed(self) -> float | None:
        return self.speed_up_over(self.group.leading_figure) if self.rank else None

    @property
    def record_gain(self) -> float | None:
        return self.speed_up_over(self.beaten_figure)

    def speed_up_over(self, other: float | None) -> float | None:
        """`other` is a figure from its own group."""
        return self.metric.speed_up(self.figure, other) if self.figure and other else None

    @property
    def where(self) -> str:
        gpu = self.group.environment.gpu
        return f"{gpu} at {self.machine}" if self.machine else gpu

    @cached_property
    def roofline(self) -> Roofline | None:
        """A run that failed did not do the work."""
        workload, floor = self.group.workload, self.group.floor
        if not (floor and workload.work and self.latency_ns and self.status == "passed"):
            return None
        return Roofline(workload.work, floor, self.latency_ns)

    @property
    def doubts(self) -> list[str]:
        return self.doubt_codes.split()

    @cached_property
    def doubt_reasons(self) -> dict[str, str]:
        return dict(json.loads(self.doubt_reasons_json)) if self.doubt_reasons_json else {}

    @property
    def reasons_unranked(self) -> list[str]:
        reasons = []
        if self.status != "passed":
            reasons.append(f"STATUS_{self.status.upper()}")
        if self.is_retracted:
            reasons.append("RETRACTED")
        if self.superseded_by is not None:
            reasons.append("SUPERSEDED")
        if self.is_off_main:
            reasons.append("OFF_MAIN_BRANCH")
        if self.figure is None:
            reasons.append("MISSING_PRIMARY_METRIC")
        if self.is_held:
            reasons.append("HELD_FOR_REVIEW")
        return reasons + [code.upper() for code in self.doubts if code in rerun_doubts.VOIDING]

    @property
    def counts_in_history(self) -> bool:
        """A superseded figure was good in its day. Any other reason not to lead says that it never was."""
        # A project replaces its figures with every commit, and would set records by noise alone.
        if self.project_slug:
            return False
        is_sound = not self.less_work and set(self.doubts).isdisjoint(rerun_doubts.UNSOUND)
        return is_sound and set(self.reasons_unranked) <= {"SUPERSEDED"}

    @property
    def may_lead(self) -> bool:
        """Whether it may be called the fastest, anywhere."""
        return not self.reasons_unranked and not self._is_demoted

    @property
    def _is_demoted(self) -> bool:
        return is_demoted(self.less_work, self.doubts)

    @property
    def counts_from(self) -> datetime:
        """A submitter states the date, so a record of theirs counts from its approval."""
        return self.published_at if self.owner else self.observed_at

    @cached_property
    def environment(self) -> ExecutionEnvironment:
        shared: ExecutionEnvironment = self.group.environment.manifest
        own = self.environment_metadata
        return shared.model_copy(update={"metadata": own}) if own else shared

    @property
    def environment_metadata(self) -> Metadata | None:
        """Only where it is not the stored environment's."""
        return Metadata.model_validate_json(self.environment_words.metadata) if self.environment_words else None

    def as_contender(self, superseded_at: datetime | None = None) -> Contender:
        assert self.figure is not None
        interval = None if self.low_ns is None or self.high_ns is None else (self.low_ns, self.high_ns)
        return Contender(
            digest=self.digest,
            time=self.metric.time_of(self.figure),
            interval=interval,
            observed_at=self.counts_from,
            superseded_at=superseded_at or self.original_superseded_at,
            is_one_sample=self.sample_count == 1,
            may_lead=not self._is_demoted,
        )

    def shown_manifests(self) -> dict[str, Any]:
        environment = self.group.environment.document | {"metadata": self.environment.metadata.to_json()}
        return {"run": self.document, "protocol": self.group.protocol.document, "environment": environment}

    def to_entry(self) -> Entry:
        """The run as it was published. Load it `with_manifests`."""
        group, project = self.group, self.implementation.project
        return Entry(
            run=self.manifest,
            operation=group.workload.revision.manifest,
            workload=group.workload.manifest,
            implementation=self.implementation.manifest,
            protocol=group.protocol.manifest,
            environment=self.environment,
            source=self.source.info,
            project=project.manifest if project else None,
            provenance=self.provenance,
        )
