"""The runner's result. Tests hold this to the JSON Schema that the runner ships."""

from typing import Annotated, Final, Literal, Self

from pydantic import Field, JsonValue, model_validator

from runs.manifests.fields import (
    Count,
    Digest,
    Flag,
    Instant,
    Magnitude,
    Part,
    PositiveCount,
    Ratio,
    Text,
    Text200,
    Text500,
    Text2000,
    Token,
)
from runs.manifests.identity import digest_of_bytes

RESULT_FORMAT: Final = "kernelindex.dev/runner-result/v1"
# The kind of rerun that every runner knows, and that has no `Setup`.
FIRST_KIND: Final = "pytorch_module"

Short = Annotated[Text, Field(min_length=1, max_length=100)]
Line = Annotated[Text, Field(min_length=1, max_length=150)]
Samples = Annotated[list[Annotated[Count, Field(le=10**13)]], Field(max_length=10_000)]
CompileMode = Literal["default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"]
Precision = Literal["fp32", "fp16", "bf16"]


class File(Part):
    file_name: Annotated[Text, Field(min_length=1, max_length=200)]
    digest: Digest
    text: Annotated[Text, Field(min_length=1, max_length=1_000_000)] | None = None

    @model_validator(mode="after")
    def _is_what_its_digest_says(self) -> Self:
        if self.text and digest_of_bytes(self.text.encode()) != self.digest:
            raise ValueError("the text does not have this digest; was it edited after it was measured?")
        return self


class Code(Part):
    compile_mode: CompileMode | None
    candidate: File | None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.compile_mode and self.candidate:
            raise ValueError("it has both a compileMode and a candidate")
        return self


class CalledFunction(Part):
    path: Text500
    symbol: Text200


class PublishedTolerance(Part):
    """The share `matched_ratio` of each output's values is within `absolute + relative * |expected|`."""

    absolute: Magnitude
    relative: Magnitude
    matched_ratio: Ratio


class Setup(Part):
    """What a runner needs beside the problem's and the candidate's text, where those do not make their own inputs."""

    kind: Token
    workload: Digest
    entry_point: CalledFunction
    # The recorded inputs' raw values.
    tensors: list[Digest]
    # An output that misses the site's tolerance and meets this one is not called wrong.
    published_tolerance: PublishedTolerance
    # Only the kind's own modules read these.
    details: dict[str, JsonValue]


class Input(Part):
    shape: Annotated[list[Count], Field(max_length=16)]
    dtype: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,29}$")]


class Procedure(Part):
    timer: Literal["cuda_events_queued", "cuda_events", "monotonic_clock"]
    cache_policy: Literal["l2_overwritten", "untouched"]
    warmups: Count
    samples: PositiveCount
    cast_to: Precision | None
    tf32_matmul: Flag
    tf32_cudnn: Flag
    cpu_threads: PositiveCount
    sandbox: Literal["bubblewrap", "none"]


class Device(Part):
    kind: Literal["cpu", "cuda"]
    name: Line
    uuid: Short
    memory_bytes: Count | None
    power_limit_watts: Magnitude | None
    clocks_mhz: tuple[Count, Count] | None


class Versions(Part):
    torch: Short
    python: Short
    os: Line
    cpu: Line
    driver: Short | None
    cuda: Short | None
    cudnn: Short | None
    triton: Short | None


class Check(Part):
    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,49}$")]
    outcome: Literal["passed", "failed", "not_checkable"]
    detail: Annotated[Text, Field(min_length=1, max_length=500)]


class Accuracy(Part):
    tolerance: Magnitude
    max_absolute_error: Magnitude | None
    calls_checked: Count


class Supervisor(Part):
    samples_ns: Samples
    empty_call_ns: Count
    confirms_samples: Flag = Field(alias="bearsOut")


class Calibration(Part):
    before_ns: PositiveCount
    after_ns: PositiveCount

    @property
    def drift_percent(self) -> float:
        return 100 * abs(self.after_ns - self.before_ns) / self.before_ns


class Result(Part):
    format: Literal["kernelindex.dev/runner-result/v1"]
    runner_version: Annotated[Text, Field(min_length=1, max_length=50)]
    measured_at: Instant
    problem: File
    implementation: Code
    inputs: Annotated[list[Input], Field(max_length=64)]
    protocol: Procedure
    device: Device
    software: Versions
    status: Literal[
        "passed",
        "incomplete_evidence",
        "incorrect_shape",
        "incorrect_dtype",
        "incorrect_numerical",
        "compile_error",
        "runtime_error",
        "timeout",
        "policy_violation",
        "suspected_reward_hack",
        "resource_exceeded",
        "invalid_reference",
        "runner_fault",
    ]
    cause: Text2000
    checks: Annotated[list[Check], Field(max_length=50)]
    correctness: Accuracy | None
    samples_ns: Samples
    reference_samples_ns: Samples
    supervisor: Supervisor | None
    calibration: Calibration | None
    # Runners before 0.2 leave these out.
    reference_interleaved: Literal[True] | None = None
    empty_sample_ns: Count | None = None
    setup: Setup | None = None
    # It ran under Triton's interpreter.
    interpreted: Literal[True] | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.interpreted and (self.samples_ns or self.reference_samples_ns or self.supervisor):
            raise ValueError("it holds times, although it ran under Triton's interpreter")
        if self.status == "passed":
            if len(self.samples_ns) != self.protocol.samples:
                raise ValueError(f"samplesNs holds {len(self.samples_ns)} of its {self.protocol.samples} samples")
            if any(check.outcome != "passed" for check in self.checks):
                raise ValueError("its status is passed, although a check did not pass")
        return self

    @property
    def is_timed(self) -> bool:
        """The samples of a run that failed a check say nothing about its speed."""
        return self.status in ("passed", "incomplete_evidence") and bool(self.samples_ns)

    @property
    def files(self) -> list[File]:
        return list(filter(None, [self.problem, self.implementation.candidate]))

    def without_source_text(self) -> bytes:
        """The texts are stored apart, where they can be withheld."""
        texts = {"problem": {"text"}, "implementation": {"candidate": {"text"}}}
        # A field that the runner left out stays out, or an earlier result's digest would change.
        return self.model_dump_json(by_alias=True, exclude=texts, exclude_unset=True).encode()  # type: ignore[arg-type]
