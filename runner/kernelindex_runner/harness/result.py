"""The result as it is filled in. Its form is result.schema.json."""

import re
import socket
import sys
from datetime import datetime, timezone
from pathlib import Path

from kernelindex_runner import __version__
from kernelindex_runner.harness.request import Request, SourceFile
from kernelindex_runner.wire import Json

_NO_TIMES: Json = {"interpreted": True, "samplesNs": [], "referenceSamplesNs": [], "supervisor": None}


class JobEnded(Exception):
    """The job is over early, with this status. `check` names the check that failed, if one did."""

    def __init__(self, status: str, cause: str, check: str | None = None) -> None:
        super().__init__(cause)
        self.status, self.cause, self.check = status, cause, check


class ResultBuilder:
    def __init__(self, request: Request, environment: Json, sandboxed: bool) -> None:
        self.checks: dict[str, Json] = {}
        self.fields: Json = {
            "format": "kernelindex.dev/runner-result/v1",
            "runnerVersion": __version__,
            "measuredAt": datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "problem": _file(request.problem),
            "implementation": {
                "compileMode": request.compile_mode,
                "candidate": _file(request.candidate) if request.candidate else None,
            },
            "inputs": [],
            "protocol": {
                **environment["protocol"],
                "warmups": request.warmups,
                "samples": request.samples,
                "castTo": request.cast_to,
                "tf32Matmul": request.tf32_matmul,
                "tf32Cudnn": request.tf32_cudnn,
                "sandbox": "bubblewrap" if sandboxed else "none",
            },
            "device": environment["device"],
            "software": environment["software"],
            "correctness": None,
            "samplesNs": [],
            "referenceSamplesNs": [],
            "supervisor": None,
            "calibration": None,
        }
        if request.setup:
            self.fields["setup"] = request.setup
        self.is_interpreted = request.is_interpreted

    def passed(self, name: str, detail: str) -> None:
        self._note(name, "passed", detail)

    def not_checkable(self, name: str, detail: str) -> None:
        self._note(name, "not_checkable", detail)

    def finished(self) -> Json:
        if self.is_interpreted:
            self.not_checkable("timing", "It ran under Triton's interpreter, so it was checked and not timed.")
        unknown = [check["detail"] for check in self.checks.values() if check["outcome"] == "not_checkable"]
        return self._with_status("incomplete_evidence" if unknown else "passed", " ".join(unknown))

    def ended(self, ending: JobEnded) -> Json:
        if self.is_interpreted and (limit := self._limit_of_the_interpreter(ending.status)):
            ending = JobEnded("runner_fault", f"{limit} {ending.cause}")
        if ending.check:
            self._note(ending.check, "failed", ending.cause)
        return self._with_status(ending.status, ending.cause)

    def _limit_of_the_interpreter(self, status: str) -> str:
        if status in ("compile_error", "runtime_error", "timeout"):
            return "It did not run under Triton's interpreter, which lacks much that a GPU has."
        if status == "incorrect_numerical" and any(each["dtype"] == "bf16" for each in self.fields["inputs"]):
            return "Triton's interpreter does not compute in bf16 as a GPU does, so only a GPU can tell if it is right."
        return ""

    def _note(self, name: str, outcome: str, detail: str) -> None:
        self.checks[name] = {"name": name, "outcome": outcome, "detail": publishable(detail, 500)}

    def _with_status(self, status: str, cause: str) -> Json:
        checks = list(self.checks.values())
        fields = self.fields | _NO_TIMES if self.is_interpreted else self.fields
        return {**fields, "status": status, "cause": publishable(cause, 2000), "checks": checks}


def publishable(text: str, length: int) -> str:
    """Text from a child, without this machine's names or anything that a terminal or a database would choke on."""
    for folder, label in ((sys.prefix, "<python>"), (sys.base_prefix, "<python>"), (str(Path.home()), "~")):
        if folder not in ("/", "/usr"):
            text = re.sub(rf"{re.escape(folder)}(?![\w-])", label, text)
    if host := socket.gethostname():
        text = re.sub(rf"(?<![\w-]){re.escape(host)}(?![\w-])", "<host>", text)
    text = "".join(character if character.isprintable() or character == "\n" else " " for character in text).strip()
    # A compiler's log names the step at its start and the cause at its end.
    return text if len(text) <= length else f"{text[: length // 2 - 3]} … {text[-(length // 2) :]}"


def _file(source: SourceFile) -> Json:
    return {"fileName": source.file_name, "digest": source.digest, "text": source.text}
