"""`kernelindex-runner doctor`."""

import argparse
from pathlib import Path
from textwrap import indent
from typing import Any

from kernelindex_runner.doctor.trials import Finding, can_take_jobs, examine
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import default_device
from kernelindex_runner.harness.request import DEVICES

MARGIN = " " * 24


def add_command(subparsers: Any) -> None:
    parser = subparsers.add_parser("doctor", help="try all that a job needs, and name the remedy for what is missing")
    parser.add_argument("--device", choices=DEVICES, help="default: cuda if the machine has a GPU, else cpu")
    parser.add_argument("--allow-unsandboxed", action="store_true", help="do not require the sandbox, as with work")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    findings = []
    for finding in examine(arguments.device or _likely_device(), allow_unsandboxed=arguments.allow_unsandboxed):
        print(describe(finding), flush=True)
        findings.append(finding)
    print(f"\n{conclusion(findings)}")
    return 0 if can_take_jobs(findings) else 1


def describe(finding: Finding) -> str:
    failed = "FAILED" if finding.is_required else "missing"
    label = {"passed": "ok", "skipped": "skipped", "failed": failed}[finding.outcome]
    text = f"{finding.detail}\nRemedy: {finding.remedy}" if finding.remedy else finding.detail
    return f"{label:<9}{finding.name:<15}{indent(text, MARGIN).lstrip()}"


def conclusion(findings: list[Finding]) -> str:
    failed = [finding for finding in findings if finding.outcome == "failed"]
    if required := [finding.name for finding in failed if finding.is_required]:
        return f"This machine cannot take jobs: every job needs the {' and the '.join(required)}."
    sentences = ["This machine can take jobs."]
    if narrowing := [finding.name for finding in failed if finding.name != "sandbox"]:
        sentences.append(f"Those that need what is missing ({', '.join(narrowing)}) end inconclusive.")
    if any(finding.name == "sandbox" for finding in failed):
        sentences.append("With no sandbox, a job can do all that this user can.")
    return " ".join(sentences)


def _likely_device() -> str:
    # A GPU that PyTorch cannot use is the very fault to report.
    if Path("/dev/nvidiactl").exists():
        return "cuda"
    try:
        return default_device()
    except RunnerError:
        return "cpu"
