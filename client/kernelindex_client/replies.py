"""The site's replies, as its openapi.json describes them. `scripts/make-client-types` writes this file."""

from typing import Any, Literal, NotRequired, TypedDict


class ArgumentFacts(TypedDict):
    name: str
    dtype: str
    shape: str
    layout: str | None


class Asked(TypedDict):
    key: str
    label: str
    required: bool
    choices: list[str]


class AxisFacts(TypedDict):
    name: str
    role: str
    value: int | None
    constraint: str | None


class Named(TypedDict):
    name: str
    slug: str


class Caveat(TypedDict):
    code: str
    message: str


class CheckedProject(TypedDict):
    slug: str
    name: str
    url: str


class CheckedCase(TypedDict):
    name: str
    verdict: str
    note: str | None
    figure: float | None
    baseline: float | None
    unit: str
    figureText: str | None
    baselineText: str | None
    hostClock: bool
    change: float | None
    noise: float | None
    limit: float | None
    commits: int
    historyUrl: str | None


class FoundPrimitive(TypedDict):
    name: str
    slug: str
    url: str


class Pair(TypedDict):
    key: str
    value: str


class ComparedField(TypedDict):
    field: str
    material: bool
    values: list[str | None]
    differs: bool


class Install(TypedDict):
    kind: str
    command: str


class Licence(TypedDict):
    declared: str | None
    concluded: str | None


class Notice(TypedDict):
    code: str
    label: str
    message: str
    reason: str | None


class Credit(TypedDict):
    name: str
    kind: str
    url: str | None
    license: str | None
    attribution: str | None
    externalId: str | None
    observedAt: str | None


class Subjects(TypedDict):
    cohort: str | None
    operation: str | None
    projects: list[str]
    gpu: str | None
    models: list[str]


class Correctness(TypedDict):
    comparator: str
    maxAbsoluteError: float | None
    maxRelativeError: float | None
    matchedRatio: float | None
    passed: bool


class CountedNotice(TypedDict):
    code: str
    label: str
    runs: int


class Coverage(TypedDict):
    verified: int
    reproducible: int
    reported: int
    lastObservedAt: str | None


class Understood(TypedDict):
    term: str
    label: str
    operations: int


class DensePeak(TypedDict):
    dtype: str
    teraflops: float
    source: str


class Link(TypedDict):
    label: str
    url: str


class EvidenceFile(TypedDict):
    role: str
    digest: str
    mediaType: str
    sizeBytes: int | None
    uri: str
    availability: str


class FileInText(TypedDict):
    path: str
    start: int
    end: int


class Mismatch(TypedDict):
    field: str
    requested: str
    observed: str
    text: str


class Hardware(TypedDict):
    model: str
    architecture: str | None


class IgnoredSetting(TypedDict):
    key: str
    reason: str


class Trust(TypedDict):
    evidence: Literal["reported", "reproducible", "verified", "replicated"] | None
    summary: str


class SourceCode(TypedDict):
    fileName: str | None
    language: Literal["python", "cpp", "text"]
    content: NotRequired[str]
    license: str | None
    attribution: dict[str, str | None] | None


class Interval(TypedDict):
    low: int
    high: int


class WrittenWarning(TypedDict):
    at: str
    reason: str


class ListedModel(TypedDict):
    name: str
    slug: str
    huggingFaceId: str
    kind: Literal["dense", "moe", "mla"]
    architecture: str
    parameterCount: int


class MakerWins(TypedDict):
    maker: str
    cases: int
    contested: int
    lead: float | None
    warnings: dict[str, int]


class Measurement(TypedDict):
    metric: str
    statistic: str
    value: float
    unit: str
    sampleCount: int | None


class TaggedModel(TypedDict):
    model: str
    operations: int


class ServedModel(TypedDict):
    name: str
    slug: str
    parameterCount: int | None
    runs: int


class PlanTotal(TypedDict):
    exactSteps: int
    measuredNs: int | None
    floorNs: float | None
    coverage: float | None


class PlanMemory(TypedDict):
    weightsBytes: int
    cacheBytes: int
    fits: bool | None
    suggestedTp: int


class Unplanned(TypedDict):
    name: str
    layers: int | None


class WorkloadFacts(TypedDict):
    id: str
    digest: str
    label: str
    axes: dict[str, int]
    dtypes: list[str]
    toleranceSummary: str


class PlaceInGroup(TypedDict):
    comparisonKey: str
    profile: Literal["source_native", "strict_exact"]
    rank: int | None
    rankedRuns: int
    eligible: bool
    ineligibleReasons: list[str]
    mayLead: bool
    headRunId: str | None


class PrimitiveHeading(TypedDict):
    slug: str
    title: str
    summary: str
    axes: list[str]
    url: str


PrimitiveCase = TypedDict(
    "PrimitiveCase",
    {
        "slug": str,
        "pass": str,
        "axes": dict[str, int],
        "dtype": str | None,
        "variant": str | None,
    },
)


class ProjectStats(TypedDict):
    implementations: int
    runs: int
    hardware: list[str]
    lastObservedAt: str | None


class RunOrigin(TypedDict):
    project: str
    commit: str | None
    branch: str
    isMain: bool
    case: str
    historyUrl: str


class Roofline(TypedDict):
    flops: int
    bytes: int
    floorNs: float
    bound: Literal["compute", "memory"]
    fraction: float
    fitsCache: bool


class RunHeading(TypedDict):
    id: str
    digest: str
    status: str
    observedAt: str
    publishedAt: str
    url: str


class RunImplementation(TypedDict):
    name: str
    slug: str
    revision: str | None
    writtenByModel: str | None


class RunEvent(TypedDict):
    at: str
    reason: str
    kind: str


class SourceRow(TypedDict):
    name: str
    slug: str
    kind: str
    url: str | None
    license: str | None
    credit: str | None
    runs: int
    indexed: int
    breadth: int
    hardware: int
    lastFetched: str | None


class SubmittedFor(TypedDict):
    slug: str
    name: str
    url: str
    commit: str | None
    branch: str
    isMain: bool
    mainBranch: str


class Semantics(TypedDict):
    inputs: list[ArgumentFacts]
    outputs: list[ArgumentFacts]
    axes: list[AxisFacts]
    expression: str | None
    determinism: str
    constraints: list[str]


PrimitiveSelection = TypedDict(
    "PrimitiveSelection",
    {
        "gpu": Named,
        "dtype": str | None,
        "pass": str,
        "variant": str | None,
        "shapes": int,
        "contested": int,
    },
)


class ShapeLeader(TypedDict):
    maker: str
    cases: int
    contested: int
    lead: float | None
    warnings: dict[str, int]
    implementation: Named


class Checked(TypedDict):
    verdict: str
    summary: str
    project: CheckedProject
    threshold: float
    counts: dict[str, int]
    cases: list[CheckedCase]
    missing: list[str]
    skipped: list[dict[str, str]]


class Cohort(TypedDict):
    comparisonKey: str
    profile: Literal["source_native", "strict_exact"]
    description: str
    facts: list[Pair]


class RunWorkload(TypedDict):
    id: str
    digest: str
    label: str
    axes: dict[str, int]
    tensors: list[Pair]
    tolerance: list[Pair]
    suite: dict[str, Any] | None


class Usage(TypedDict):
    install: Install | None
    invocationExample: None
    requirements: list[dict[str, str]]


class Point(TypedDict):
    x: int
    value: float
    workloadId: str
    notices: list[Notice]


class ShapeRun(TypedDict):
    runId: str
    comparisonKey: str
    maker: str
    implementation: Named
    source: str
    latencyNs: int | None
    peakMemoryBytes: int | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    notices: list[Notice]


class StepKernel(TypedDict):
    runId: str
    implementation: Named
    maker: str
    latencyNs: int
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    notices: list[Notice]


class Origin(TypedDict):
    source: Credit | None
    authors: list[str]
    submittedBy: str | None
    importedAt: str | None


class RunProvenance(TypedDict):
    source: Credit
    externalId: str | None
    formerId: str | None
    parserVersion: str | None
    snapshotDigest: None
    machine: str | None
    recordedAt: str | None
    recordedIn: str | None
    remarks: list[str]


class CorrectionEntry(TypedDict):
    kind: Literal["correction"]
    at: str
    match: Subjects
    runId: str
    action: Literal["retracted", "superseded"]
    reason: str | None
    supersededBy: str | None
    operation: Named
    implementation: Named


class ImportEntry(TypedDict):
    kind: Literal["import"]
    at: str
    match: Subjects
    source: Named
    runs: int
    firstRecords: int
    operations: int
    hardware: list[str]


class LeadingMaker(TypedDict):
    maker: str
    shapes: int
    contested: int
    lead: float | None
    floorFraction: float | None
    peakMemoryBytes: int | None
    notices: list[CountedNotice]


class Specification(TypedDict):
    peakGigabytesPerSecond: int | None
    bandwidthSource: str | None
    l2Bytes: int | None
    l3Bytes: int | None
    cacheSource: str | None
    densePeaks: list[DensePeak]
    note: str | None


class Directions(TypedDict):
    usable: bool
    install: Install | None
    importLine: str | None
    links: list[Link]
    notes: list[str]
    sourceDigest: str | None
    whyNoSourceText: str | None


class Primary(TypedDict):
    metric: str
    unit: str
    higherIsBetter: bool
    statistic: str
    value: float
    sampleCount: int | None
    uncertainty: Interval | None


class Lifecycle(TypedDict):
    supersedesId: str | None
    supersededById: str | None
    supersededByCommit: str | None
    retracted: WrittenWarning | None
    disputed: WrittenWarning | None
    withheld: WrittenWarning | None
    vanished: WrittenWarning | None
    heldForReview: bool
    stale: bool
    confirmedAt: str | None


class Match(TypedDict):
    name: str
    slug: str
    family: str
    aliases: list[str]
    runs: int
    lastObservedAt: str | None
    warnings: list[WrittenWarning]


class OperationFacts(TypedDict):
    name: str
    slug: str
    id: str
    family: str
    aliases: list[str]
    equivalents: list[Named]
    models: list[str]
    semanticDigest: str
    summary: str
    supersededById: None
    warnings: list[WrittenWarning]


class OperationRow(TypedDict):
    name: str
    slug: str
    family: str
    tags: list[str]
    workloads: int
    runs: int
    warnings: list[WrittenWarning]


class PrimitiveRow(TypedDict):
    slug: str
    title: str
    summary: str
    axes: list[str]
    url: str
    shapes: int
    cases: int
    contested: int
    gpus: list[Named]
    sources: list[Named]
    leaders: list[MakerWins]


class ModelCoverage(TypedDict):
    listed: list[ListedModel]
    kernel: list[TaggedModel]
    serving: list[ServedModel]
    generatedAt: str


class SourceList(TypedDict):
    sources: list[SourceRow]
    generatedAt: str


class SubmissionState(TypedDict):
    id: str
    url: str
    state: str
    revision: int
    format: str | None
    progress: str | None
    error: str | None
    questions: list[Asked]
    answers: dict[str, str]
    preview: dict[str, Any] | None
    skipped: list[dict[str, str]]
    reason: str | None
    ignoredSettings: list[IgnoredSetting]
    project: SubmittedFor | None
    waitsBecause: str | None
    underTrust: bool


class Series(TypedDict):
    implementation: Named
    points: list[Point]


class Shape(TypedDict):
    axes: dict[str, int]
    fastest: ShapeRun
    runnerUp: ShapeRun | None
    lead: float | None
    groups: int
    roofline: Roofline | None
    url: str


class MeasuredCase(TypedDict):
    axes: dict[str, int]
    dtype: str | None
    variant: str | None
    fastest: StepKernel
    runnerUp: StepKernel | None
    lead: float | None
    fraction: float | None
    fitsCache: bool


class HardwareRow(TypedDict):
    slug: str
    model: str
    vendor: str
    architecture: str
    peakGigabytesPerSecond: int | None
    specification: Specification | None
    kernelRuns: int
    servingRuns: int
    operations: int
    families: int
    lastObservedAt: str | None


class RunSource(TypedDict):
    runId: str
    url: str
    implementation: Named
    project: Named
    operation: Named
    language: str
    files: list[FileInText]
    license: Licence
    authors: list[str]
    submittedBy: str | None
    credit: Credit
    howToGetIt: Directions
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    notices: list[Notice]


class Beaten(TypedDict):
    runId: str
    implementation: Named
    value: Primary


class ComparedRun(TypedDict):
    runId: str
    comparisonKey: str
    implementation: Named
    project: Named
    operation: Named
    primary: Primary | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    rank: int | None
    tiedWithPrevious: bool
    install: Install | None
    sourceAvailable: bool
    license: Licence
    mayLead: bool
    notices: list[Notice]
    digest: str
    workloadLabel: str
    hardware: str
    status: str
    eligible: bool
    ineligibleReasons: list[str]
    observedAt: str


class FoundRun(TypedDict):
    runId: str
    url: str
    implementation: Named
    maker: str
    operation: Named
    workloadSummary: str
    gpu: str
    comparisonKey: str
    primary: Primary | None
    floorFraction: float | None
    peakMemoryBytes: int | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    mismatches: list[Mismatch]
    notices: list[Notice]


class Head(TypedDict):
    runId: str
    implementation: Named
    primary: Primary
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    notices: list[Notice]


class ImplementationSummary(TypedDict):
    name: str
    slug: str
    project: Named
    operation: Named
    language: str
    framework: str | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    bestPrimary: Primary | None
    sourceAvailable: bool
    installable: bool
    license: Licence
    notices: list[Notice]


class KernelToStudy(TypedDict):
    runId: str
    comparisonKey: str
    implementation: Named
    project: Named
    operation: Named
    primary: Primary | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    rank: int | None
    tiedWithPrevious: bool
    install: Install | None
    sourceAvailable: bool
    license: Licence
    mayLead: bool
    notices: list[Notice]
    url: str
    maker: str
    workloadSummary: str
    gpu: str
    relation: Literal["primitive", "name", "family", "related_family", "words"]
    why: str
    differences: list[str]
    standing: str
    access: Literal["stored", "file", "dataset", "project"]
    isReference: bool
    languages: list[str]
    howToGetIt: Directions
    source: Credit


class RecordChange(TypedDict):
    at: str
    runId: str
    implementation: Named
    value: Primary
    previousValue: Primary | None
    improvementPct: float | None
    notices: list[Notice]


class Result(TypedDict):
    runId: str
    comparisonKey: str
    implementation: Named
    project: Named
    operation: Named
    primary: Primary | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    rank: int | None
    tiedWithPrevious: bool
    install: Install | None
    sourceAvailable: bool
    license: Licence
    mayLead: bool
    notices: list[Notice]
    revision: str | None
    origin: RunOrigin | None
    workloadSummary: str
    hardware: Hardware
    framework: str | None
    language: str
    speedUp: float | None
    floorFraction: float | None
    fitsCache: bool
    peakMemoryBytes: int | None
    solScore: None
    baseline: bool
    match: Literal["exact", "compatible"]
    mismatches: list[Mismatch]
    cohortSize: int
    installable: bool
    lastTestedAt: str
    indexedAt: str
    stale: bool
    disputed: bool
    caveats: list[str]
    attestations: int


class RunRow(TypedDict):
    id: str
    digest: str
    operation: str
    implementation: str
    hardware: str
    gpu: str
    status: str
    primary: Primary | None
    floorFraction: float | None
    fitsCache: bool
    peakMemoryBytes: int | None
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    sourceAvailable: bool
    source: str
    origin: RunOrigin | None
    observedAt: str
    externalId: str | None
    comparisonKey: str
    rank: int | None
    caveats: list[str]
    disputed: bool
    notices: list[Notice]


class RunDossier(TypedDict):
    illustrative: bool
    run: RunHeading
    evidence: Literal["reported", "reproducible", "verified", "replicated"]
    lifecycle: Lifecycle
    primary: Primary | None
    peakMemoryBytes: int | None
    primitive: PrimitiveCase | None
    roofline: Roofline | None
    sourceNativeMetrics: dict[str, float] | None
    cohort: PlaceInGroup
    implementation: RunImplementation
    howToGetIt: Directions
    project: Named
    origin: RunOrigin | None
    operation: Named
    workload: RunWorkload
    correctness: Correctness | None
    measurements: list[Measurement]
    protocol: list[Pair]
    environment: list[Pair]
    artifacts: list[EvidenceFile]
    provenance: RunProvenance
    caveats: list[Caveat]
    warnings: list[WrittenWarning]
    notices: list[Notice]
    history: list[RunEvent]
    manifest: dict[str, dict[str, Any]]
    attestations: NotRequired[list[dict[str, Any]]]
    submittedBy: NotRequired[str | None]
    reruns: NotRequired[list[dict[str, Any]]]
    evaluation: NotRequired[str | None]


class OperationPage(TypedDict):
    nextCursor: str | None
    generatedAt: str
    operations: list[OperationRow]


class PrimitiveList(TypedDict):
    primitives: list[PrimitiveRow]
    generatedAt: str


class Sweep(TypedDict):
    axis: str
    unit: str
    metricLabel: str
    environmentLabel: str
    series: list[Series]
    overflow: int


class PrimitiveAnswer(TypedDict):
    nextCursor: str | None
    generatedAt: str
    primitive: PrimitiveHeading
    selection: PrimitiveSelection | None
    selections: list[PrimitiveSelection]
    leaders: list[ShapeLeader]
    shapes: list[Shape]
    attributions: list[str]


PlanStep = TypedDict(
    "PlanStep",
    {
        "name": str,
        "primitive": str,
        "axes": dict[str, int],
        "dtype": str,
        "pass": str,
        "variant": str | None,
        "count": int,
        "match": Literal["exact", "nearest", "none"],
        "best": str | None,
        "differences": list[str],
        "measured": MeasuredCase | None,
        "floorNs": float | None,
    },
)


class HardwareList(TypedDict):
    hardware: list[HardwareRow]
    generatedAt: str


class RecordEntry(TypedDict):
    kind: Literal["record"]
    at: str
    match: Subjects
    runId: str
    operation: Named
    workloadId: str
    workloadSummary: str
    hardware: str
    implementation: Named
    project: Named
    value: Primary
    previous: Beaten
    improvementPct: float | None
    cohortKey: str
    notices: list[Notice]


class Comparison(TypedDict):
    illustrative: bool
    runs: list[ComparedRun]
    comparable: bool
    profile: Literal["source_native", "strict_exact"] | None
    comparisonKey: str | None
    fields: list[ComparedField]
    firstMaterialMismatch: str | None
    explanation: str
    missingIds: list[str]
    sources: list[Credit]
    policyVersion: str


class Alternative(TypedDict):
    query: str
    subject: str
    summary: str
    lacks: list[str]
    best: FoundRun | None


class CohortOption(TypedDict):
    key: str
    label: str
    runs: int
    head: Head | None


class FoundCohort(TypedDict):
    key: str
    label: str
    runs: int
    head: Head | None
    differences: list[str]


class FoundStep(TypedDict):
    name: str
    primitive: str
    axes: dict[str, int]
    count: int
    match: str
    differences: list[str]
    best: Head | None
    floorFraction: float | None


class Neighbour(TypedDict):
    workloadId: str
    label: str
    value: int
    runs: int
    head: Head | None
    cohortKey: str
    query: str


class SimilarKernels(TypedDict):
    query: str
    understood: list[str]
    notes: list[str]
    kernels: list[KernelToStudy]
    generatedAt: str


class Groups(TypedDict):
    exact: list[Result]
    compatible: list[Result]
    supportedUnmeasured: list[Result]
    reported: list[Result]


class ImplementationDossier(TypedDict):
    illustrative: bool
    implementation: dict[str, str | None]
    project: dict[str, str | None]
    usage: Usage
    howToGetIt: Directions
    interface: dict[str, str | None]
    support: dict[str, list[str]]
    source: dict[str, str | bool | None]
    license: dict[str, str | None]
    trust: Trust
    standing: dict[str, int]
    bestResults: list[Result]
    limitations: list[str]
    provenance: Origin
    sourceCode: SourceCode | None
    truncated: bool


class Record(TypedDict):
    cohortKey: str
    operation: Named
    workloadId: str
    workloadSummary: str
    hardware: str
    environmentSummary: str
    current: Result
    since: str
    indexedAt: str
    history: list[RecordChange]


class RunPage(TypedDict):
    nextCursor: str | None
    generatedAt: str
    runs: list[RunRow]


class ModelPlan(TypedDict):
    model: Named | None
    architecture: str
    gpu: Named
    phase: str
    batch: int
    length: int
    tp: int
    ep: int
    steps: list[PlanStep]
    total: PlanTotal
    memory: PlanMemory
    unplanned: list[Unplanned]
    leftOut: list[str]
    notes: list[str]
    attributions: list[str]
    generatedAt: str


class FeedDay(TypedDict):
    date: str
    entries: list[RecordEntry | ImportEntry | CorrectionEntry]


class OperationDossier(TypedDict):
    illustrative: bool
    operation: OperationFacts
    semantics: Semantics
    workloads: list[WorkloadFacts]
    selectedWorkloadId: str | None
    cohortOptions: list[CohortOption]
    cohort: Cohort | None
    records: list[Result]
    sweep: Sweep | None
    implementations: list[ImplementationSummary]
    coverage: Coverage
    sources: list[Credit]
    truncated: bool


class FoundModel(TypedDict):
    name: str
    slug: str
    url: str
    gpu: str
    phase: str
    batch: int
    length: int
    tp: int
    otherModels: list[Named]
    steps: list[FoundStep]


class Nearest(TypedDict):
    axis: str
    requested: int
    below: Neighbour | None
    above: Neighbour | None


class ProjectDossier(TypedDict):
    illustrative: bool
    project: dict[str, Any]
    stats: ProjectStats
    records: list[Record]
    implementations: list[ImplementationSummary]
    claim: dict[str, str | None]
    sources: list[Credit]
    truncated: bool


class RecordPage(TypedDict):
    nextCursor: str | None
    generatedAt: str
    records: list[Record]


class Changes(TypedDict):
    illustrative: bool
    days: list[FeedDay]
    truncated: bool
    generatedAt: str


class Claim(TypedDict):
    kind: Literal["case", "leaders", "plan", "operations", "none"]
    isExact: bool
    lacks: list[str]
    subject: str
    summary: str
    notes: list[str]
    best: FoundRun | None
    nearestContested: list[FoundRun]
    leaders: list[LeadingMaker]
    primitive: FoundPrimitive | None
    model: FoundModel | None
    operations: list[Named]
    alternatives: list[Alternative]


class Decision(TypedDict):
    query: str
    answer: Claim | None
    interpretation: str
    filters: list[Understood]
    mode: Literal["exact", "browse", "none"]
    operation: Named | None
    policyVersion: str
    cohort: Cohort | None
    cohortOptions: list[FoundCohort]
    bestVerified: Result | None
    bestDeployable: Result | None
    groups: Groups
    overflow: dict[str, int]
    matches: list[Match] | None
    nearest: Nearest | None
    sources: list[Credit]
    generatedAt: str
