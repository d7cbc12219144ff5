"""What a runner is told, and what it signs. docs/operators/reruns.md describes the format."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field

from runs.manifests.fields import Count, Digest, Flag, Magnitude, Part, PositiveCount, Text, Text100
from runs.manifests.intake import parse_json
from runs.manifests.parse import parse_part
from runs.manifests.runner_result import CompileMode, File, Precision, Result, Setup

PublicKey = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
Signature = Annotated[str, Field(pattern=r"^[0-9a-f]{128}$")]


class Host(Part):
    """What changes a time on one model of GPU, and no manifest records."""

    cpu: Text | None
    power_limit_watts: Magnitude | None

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(cpu=result.software.cpu, power_limit_watts=result.device.power_limit_watts)


class Terms(Part):
    id: Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]
    nonce: Text100
    run: Digest
    device: Literal["cpu", "cuda"]
    problem: File
    candidate: File | None
    compile_mode: CompileMode | None
    cast_to: Precision | None
    tolerances: dict[Precision, Magnitude]
    tf32_matmul: Flag
    tf32_cudnn: Flag
    warmups: Count
    samples: PositiveCount
    time_limit_seconds: Magnitude
    lease_seconds: Magnitude
    peak_bytes_per_second: PositiveCount | None
    reads_all_inputs: Flag
    # Signed with the rest, so that a verdict can be checked after the settings have changed.
    band_percent: Count
    drift_percent: Count
    # Below this, the timer of runners before 0.2 refutes nothing. Jobs of earlier releases had no such limit.
    short_kernel_ns: Count = 0
    # The run's, where the runner measured it.
    host: Host | None = None
    # The first kind has none, and its terms stay as runners before 0.2 know them.
    setup: Setup | None = Field(default=None, exclude_if=lambda setup: setup is None)

    def were_followed_by(self, result: Result) -> bool:
        code, how = result.implementation, result.protocol
        done = (result.problem, code.candidate, code.compile_mode, how.cast_to, result.setup)
        asked = (self.problem, self.candidate, self.compile_mode, self.cast_to, self.setup)
        # The interpreter makes only the calls that are checked.
        calls = bool(result.interpreted) or (how.warmups, how.samples) == (self.warmups, self.samples)
        switches = (how.tf32_matmul, how.tf32_cudnn) == (self.tf32_matmul, self.tf32_cudnn)
        return done == asked and calls and switches


class Payload(Part):
    job: Terms
    result: Result


class SignedResult(Part):
    format: Literal["kernelindex.dev/signed-result/v1"]
    payload: Text
    public_key: PublicKey
    signature: Signature

    @property
    def is_intact(self) -> bool:
        return is_signed(self.public_key, self.signature, self.format, self.payload)

    @cached_property
    def contents(self) -> Payload:
        """Raises ValueError."""
        return parse_part(Payload, parse_json(self.payload))

    def as_file(self) -> bytes:
        return self.model_dump_json(by_alias=True).encode()


def is_signed(public_key: str, signature: str, purpose: str, text: str) -> bool:
    # Imported here, since it takes 6 MB that a site without runners need not spend.
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    try:
        key.verify(bytes.fromhex(signature), f"{purpose}\n{text}".encode())
    except InvalidSignature:
        return False
    return True
