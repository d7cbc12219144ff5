"""Reads the listed runs a batch at a time, with all that the table says of them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kernelindex.lib.batches import in_batches
from runs.models import (
    ComparisonGroup,
    Device,
    Environment,
    FastestKnown,
    Implementation,
    Operation,
    Run,
    Source,
    Workload,
)
from runs.models.manifests import credits_by_owner
from runs.vocabulary.primitives import PASSES, PrimitiveCase

_PASS_CALLED = {words: name for name, words in PASSES.items()}


@dataclass
class Row:
    run: Run
    group: ComparisonGroup
    workload: Workload
    implementation: Implementation
    submitted_by: str | None
    is_fastest_known: bool

    @cached_property
    def case(self) -> PrimitiveCase | None:
        return self.workload.primitive_case

    @property
    def case_key(self) -> str | None:
        """Only where the site itself sets runs of several groups side by side."""
        return None if self.group.fastest_known_id is None else self.workload.case_key

    @property
    def workload_axes(self) -> list[tuple[str, int]]:
        return list(json.loads(self.workload.axes_json).items())

    @property
    def tensor_dtypes(self) -> list[str] | None:
        return self.workload.dtypes.split("/") if self.workload.dtypes else None

    @property
    def dtype(self) -> str | None:
        if self.case:
            return self.case.dtype
        return None if "/" in self.workload.dtypes else self.workload.dtypes

    @property
    def language(self) -> str | None:
        """A manifest has to name one, so readers write "unknown"."""
        language = self.implementation.manifest.spec.callable.language
        return None if language == "unknown" else language

    @property
    def pass_name(self) -> str | None:
        if self.case:
            return self.case.pass_name
        return _PASS_CALLED.get(self.workload.revision.variant.partition(",")[0])


def listed_rows(*, names_submitters: bool) -> Iterator[list[Row]]:
    """In the order of their ids, which is that of observation."""
    sources, devices = Source.objects.in_bulk(), Device.objects.in_bulk()
    for runs in in_batches(Run.objects.listed().defer("spec", "metadata")):
        # Not one join, which would build each shared row again for every run that names it.
        groups = _groups({run.group_id for run in runs})
        operations = Operation.objects.in_bulk({run.operation_id for run in runs})
        implementations = Implementation.objects.select_related("project").in_bulk(
            {run.implementation_id for run in runs}
        )
        cases = FastestKnown.objects.filter(id__in={group.fastest_known_id for group in groups.values()})
        fastest_known = set(cases.values_list("best_id", flat=True))
        names = credits_by_owner({run.owner for run in runs if run.owner}) if names_submitters else {}
        for run in runs:
            run.group, run.implementation = groups[run.group_id], implementations[run.implementation_id]
            run.operation, run.source = operations[run.operation_id], sources[run.source_id]
            run.device = devices[run.device_id]
        yield [
            Row(
                run=run,
                group=run.group,
                workload=run.group.workload,
                implementation=run.implementation,
                submitted_by=names.get(run.owner),
                is_fastest_known=run.id in fastest_known,
            )
            for run in runs
        ]


def _groups(keys: set[str]) -> dict[str, ComparisonGroup]:
    groups = ComparisonGroup.objects.defer("terms").in_bulk(keys)
    texts = ("spec", "metadata", "terms", "revision__spec", "revision__metadata")
    workloads = Workload.objects.select_related("revision").defer(*texts)
    workloads_by_key = workloads.in_bulk({group.workload_id for group in groups.values()})
    environments = Environment.objects.in_bulk({group.environment_id for group in groups.values()})
    for group in groups.values():
        group.workload, group.environment = workloads_by_key[group.workload_id], environments[group.environment_id]
    return groups
