"""From the rows of one case to their run."""

import math
from functools import lru_cache
from typing import NamedTuple

from runs.manifests.entry import Entry
from runs.manifests.environment import ExecutionEnvironment
from runs.manifests.fields import to_nanoseconds
from runs.manifests.implementation import EntryPoint, ImplementationRevision
from runs.manifests.protocol import BenchmarkProtocol
from runs.manifests.provenance import Commit, Provenance, SourceInfo
from runs.manifests.run import Latency, Measurement, Timing
from runs.vocabulary.gpus import hardware_named
from sources.kit import build
from sources.kit.reader import BadResult
from sources.readers.aiconfigurator.layout import TableFile, version_or_none
from sources.readers.aiconfigurator.names import DEVICE_ALIASES, DEVICE_FACTS, FRAMEWORKS, stand_in_date
from sources.readers.aiconfigurator.protocols import UPSTREAM, protocol_of
from sources.readers.aiconfigurator.results import Result
from sources.readers.aiconfigurator.work import Variant, operation_of, variant_of, workload_of

SOURCE = SourceInfo(
    slug="aiconfigurator",
    name="NVIDIA aiconfigurator",
    kind="upstream",
    url=UPSTREAM,
    licence="Apache-2.0",
    credit="Copyright NVIDIA Corporation and affiliates. "
    f"Used under the Apache License 2.0: {UPSTREAM}/blob/main/LICENSE",
)
_PROJECTS = {key: build.project(framework.name, framework.repository) for key, framework in FRAMEWORKS.items()}
_NO_COMMIT = "This figure was imported from a file outside git history. It is not known to be upstream's."


class _Shared(NamedTuple):
    """What a table's runs of one kernel and one operation have in common."""

    title: str
    implementation: ImplementationRevision
    protocol: BenchmarkProtocol
    observed_at: str
    provenance: Provenance


def entry_of(result: Result, file: TableFile, commit: Commit | None) -> Entry:
    variant = variant_of(file, result.kernel, result.case)
    shared = _shared(file, commit, variant, result.kernel, result.version, result.device, len(result.milliseconds))
    return build.entry(
        name=shared.implementation.metadata.name,
        title=shared.title,
        operation=operation_of(variant),
        workload=workload_of(variant, result.case),
        implementation=shared.implementation,
        protocol=shared.protocol,
        environment=_environment(result.device),
        project=_PROJECTS[file.framework],
        source=SOURCE,
        benchmark=file.kind.table,
        external_id=result.external_id,
        observed_at=shared.observed_at,
        timing=timing_of(result.milliseconds),
        measurements=_power(result.watts),
        provenance=shared.provenance,
    )


@lru_cache(1024)
def _shared(
    file: TableFile, commit: Commit | None, variant: Variant, kernel: str, version: str, device: str, repeats: int
) -> _Shared:
    observed_at, provenance = _origin(file, commit, version, kernel, repeats)
    return _Shared(
        title=f"{file.kind.title} · {FRAMEWORKS[file.framework].name} {version} · {kernel}",
        implementation=_implementation(variant, file.framework, version, kernel),
        protocol=protocol_of(file, device, kernel, dict(variant.settings)),
        observed_at=observed_at,
        provenance=provenance,
    )


def timing_of(milliseconds: list[float]) -> Timing:
    """Repeats are averaged in whole nanoseconds, so that their order cannot matter."""
    figures = [to_nanoseconds(figure, "ms") for figure in milliseconds]
    if len(figures) == 1:
        return build.timing("mean", figures[0])
    count = len(figures)
    latency = Latency(mean=(2 * sum(figures) + count) // (2 * count), minimum=min(figures), maximum=max(figures))
    return Timing(primary_statistic="mean", samples=count, latency_ns=latency)


def _power(watts: list[float]) -> list[Measurement]:
    if not watts:
        return []
    return [Measurement(metric="power", unit="watts", statistic="mean", value=round(math.fsum(watts) / len(watts), 1))]


@lru_cache(256)
def _origin(file: TableFile, commit: Commit | None, version: str, kernel: str, repeats: int) -> tuple[str, Provenance]:
    assert file.version
    if version_or_none(version) is None:
        raise BadResult(f"its version, {version[:50]!r}, is no PEP 440 version")
    dated_version, day = stand_in_date(file.framework, file.version)
    remarks = [
        f"The date of this measurement is unknown. {day} stands in for it: on that day upstream first published "
        f"timings of {FRAMEWORKS[file.framework].name} {dated_version}.",
        f"From the table {file.name}, which names the kernel {kernel}.",
    ]
    if repeats > 1:
        remarks.append(f"The table has {repeats} rows for this case. The figure is their mean.")
    if not commit:
        remarks.append(_NO_COMMIT)
    provenance = Provenance(
        reader="aiconfigurator/1",
        imported=commit,
        undated=True,
        # The folder's comes first, since a build from source can call itself 0.1.dev19262.
        versions=(str(file.version), version),
        remarks=tuple(remarks),
    )
    return f"{day}T00:00:00.000Z", provenance


@lru_cache(1024)
def _implementation(variant: Variant, framework: str, version: str, kernel: str) -> ImplementationRevision:
    known = FRAMEWORKS[framework]
    # With spaces, a long name can break between lines.
    words = kernel.removeprefix(framework).replace("_", " ").strip()
    title = f"{known.name} {version}" + ("" if words in ("", "default") else f" · {words}")
    return build.implementation(
        build.metadata(known.name, variant.kind.slug, kernel, title=title[:200]),
        operation_of(variant),
        EntryPoint(language="python", symbol=kernel),
        repository=known.repository,
        version=version,
        licence="Apache-2.0",
        is_licence_checked=False,
    )


@lru_cache
def _environment(device: str) -> ExecutionEnvironment:
    """It names no software, since that would keep the frameworks apart."""
    name = DEVICE_ALIASES.get(device, device)
    hardware = hardware_named(name).model_copy(update=DEVICE_FACTS.get(name))
    title = f"aiconfigurator host · {hardware.name.removeprefix('NVIDIA ')}"
    return build.environment(build.metadata("aiconfigurator", hardware.name, title=title), hardware)
