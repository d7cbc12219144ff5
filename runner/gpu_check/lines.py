"""What each part is given, and what it gives back."""

import time
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any, Literal

from kernelindex_runner.harness import Request, SourceFile

KERNELS = Path(__file__).parent / "kernels"


@dataclass(frozen=True)
class Host:
    device: str
    has_sandbox: bool
    jobs: int
    # By time.monotonic, which all of a machine's processes share.
    deadline: float
    tests_matching: str

    def is_out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def request(self, problem: SourceFile, **options: Any) -> Request:
        # All the code is this checkout's own, so a missing sandbox is reported and no reason to stop.
        return Request(problem, device=self.device, allow_unsandboxed=True, **options)


@dataclass(frozen=True)
class Line:
    # "missing" is a fact about the host that does not stop the check.
    outcome: Literal["ok", "FAILED", "missing", "skipped", "not run"]
    name: str
    detail: str = ""

    def __str__(self) -> str:
        return f"  {self.outcome:<9}{self.name:<44} {indent(self.detail, ' ' * 11).lstrip()}".rstrip()


def kernel_file(name: str, **constants: object) -> SourceFile:
    """One of the files in kernels/, with other values for its constants."""
    settings = "".join(f"{constant} = {value!r}\n" for constant, value in constants.items())
    return SourceFile(f"{name}.py", (KERNELS / f"{name}.py").read_text(encoding="utf-8") + settings)
