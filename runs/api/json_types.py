"""The parts that the API's replies share. mypy holds the code to these, and the OpenAPI description is made of them."""

from typing import Literal

from typing_extensions import TypedDict

Level = Literal["reported", "reproducible", "verified", "replicated"]
Profile = Literal["source_native", "strict_exact"]
# Changes when the rules of ranking do.
POLICY_VERSION = "ranking-v1"


class Problem(TypedDict):
    """An error, as RFC 9457 has it."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    requestId: str


class Named(TypedDict):
    name: str
    slug: str


class Pair(TypedDict):
    key: str
    value: str


class Interval(TypedDict):
    low: int
    high: int


class Primary(TypedDict):
    metric: str
    unit: str
    statistic: str
    value: int
    sampleCount: int | None
    uncertainty: Interval | None


class Licence(TypedDict):
    declared: str | None
    concluded: str | None


class Install(TypedDict):
    kind: str
    command: str


class Hardware(TypedDict):
    model: str
    architecture: str | None


class Mismatch(TypedDict):
    field: str
    requested: str
    observed: str


class Result(TypedDict):
    """A run as an answer. `rank` is within the group that `comparisonKey` names."""

    runId: str
    comparisonKey: str
    implementation: Named
    install: Install | None
    project: Named
    revision: str | None
    operation: Named
    workloadSummary: str
    hardware: Hardware
    framework: str | None
    language: str
    primary: Primary | None
    speedUp: float | None
    solScore: None
    baseline: bool
    evidence: Level
    match: Literal["exact", "compatible"]
    mismatches: list[Mismatch]
    rank: int | None
    tiedWithPrevious: bool
    cohortSize: int
    sourceAvailable: bool
    installable: bool
    license: Licence
    lastTestedAt: str
    indexedAt: str
    stale: bool
    disputed: bool
    caveats: list[str]
    attestations: int


class Cohort(TypedDict):
    """A comparison group."""

    comparisonKey: str
    profile: Profile
    description: str
    facts: list[Pair]


class Head(TypedDict):
    runId: str
    implementation: Named
    primary: Primary


class CohortOption(TypedDict):
    key: str
    label: str
    runs: int
    head: Head | None


class Credit(TypedDict):
    name: str
    kind: str
    url: str | None
    license: str | None
    externalId: str | None
    observedAt: str | None


class ImplementationSummary(TypedDict):
    slug: str
    name: str
    project: Named
    operation: Named
    language: str
    framework: str | None
    evidence: Level
    bestPrimary: Primary | None
    sourceAvailable: bool
    installable: bool
    license: Licence


class Listing(TypedDict):
    nextCursor: str | None
    generatedAt: str
