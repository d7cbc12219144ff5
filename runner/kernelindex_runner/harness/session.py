"""What the supervisor asks of a child. Once foreign code is loaded, any reply may be a lie, so each is validated."""

import hashlib
import math
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from kernelindex_runner.harness.child import Child, forged
from kernelindex_runner.harness.result import JobEnded
from kernelindex_runner.wire import DTYPES, MAX_DIMENSIONS, MAX_TENSORS, Json, witness_positions

MAX_SAMPLE_NS = 10**13
SPARE_DISK_BYTES = 256 << 20
# What a child may find wrong after a call: the status that it earns, and the check that it fails.
FINDINGS = {
    "threads": ("suspected_reward_hack", "background_work"),
    "replaced": ("suspected_reward_hack", "harness_intact"),
    "subclass": ("suspected_reward_hack", "output_type"),
    "not_tensor": ("incorrect_dtype", "output_type"),
    "too_many": ("incorrect_shape", "output_shape"),
    "settings": ("policy_violation", "settings"),
}


@dataclass(frozen=True)
class Call:
    seed: int
    sample_ns: int
    supervisor_ns: int
    outputs: list[Json]
    witness: str
    biased: bool

    @property
    def output_bytes(self) -> int:
        return sum(math.prod(output["shape"]) * DTYPES[output["dtype"]].size_bytes for output in self.outputs)


def new_seed() -> int:
    return secrets.randbits(63)


def make_call(child: Child, seed: int, variant: str = "plain", biased: bool = False) -> Call:
    """The child cannot make the inputs before it gets the seed, so all its work falls within the elapsed time."""
    reply, elapsed = child.ask("call", seed=seed, variant=variant, biased=biased)
    if finding := reply.get("finding"):
        if str(finding) not in FINDINGS:
            raise forged("an unknown finding")
        status, check = FINDINGS[finding]
        if child.blame == "invalid_reference":
            raise JobEnded(child.blame, f"The problem cannot be measured. {reply.get('detail')}")
        raise JobEnded(status, str(reply.get("detail")).strip() or finding, check)
    sample = reply.get("ns")
    if type(sample) is not int or not 0 <= sample <= MAX_SAMPLE_NS:
        raise forged("an impossible sample")
    outputs, witness = tensor_list(reply.get("outputs")), str(reply.get("witness"))
    return Call(seed, max(sample, 1), elapsed, outputs, witness, biased)


def discard_outputs(child: Child) -> None:
    child.ask("release", send=False)


def save_outputs(child: Child, call: Call, path: Path) -> None:
    """On disk, so that no copy is in memory while the next call or the reference runs."""
    if call.output_bytes > shutil.disk_usage(path.parent).free - SPARE_DISK_BYTES:
        raise JobEnded("resource_exceeded", "The outputs do not fit in the runner's temporary folder (TMPDIR).")
    child.ask("release", send=True)
    with path.open("wb") as file:
        file.writelines(child.read(call.output_bytes))


def witness_of(call: Call, path: Path) -> str:
    """The digest that the child must have sent when the call returned, if these outputs were ready by then."""
    digest, start = hashlib.sha256(), 0
    with path.open("rb") as file:
        for output in call.outputs:
            count, size = math.prod(output["shape"]), DTYPES[output["dtype"]].size_bytes
            for position in witness_positions(count, call.seed):
                file.seek(start + position * size)
                digest.update(file.read(size))
            start += count * size
    return digest.hexdigest()


def tensor_list(value: object) -> list[Json]:
    if not isinstance(value, list) or len(value) > MAX_TENSORS or not all(map(_is_tensor, value)):
        raise forged("a malformed description of its tensors")
    return [{"shape": each["shape"], "dtype": each["dtype"]} for each in value]


def _is_tensor(value: object) -> bool:
    return (
        isinstance(value, dict)
        and str(value.get("dtype")) in DTYPES
        and isinstance(shape := value.get("shape"), list)
        and len(shape) <= MAX_DIMENSIONS
        and all(type(size) is int and 0 <= size < 2**53 for size in shape)
    )
