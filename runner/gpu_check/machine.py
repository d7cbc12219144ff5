from collections.abc import Iterator

from gpu_check.lines import Host, Line
from kernelindex_runner import __version__
from kernelindex_runner.doctor import examine
from kernelindex_runner.harness.environment import describe_environment


def describe(host: Host) -> str:
    seen = describe_environment(host.device)
    versions = ", ".join(f"{name} {version}" for name, version in seen["software"].items() if version)
    sandbox = "in the sandbox" if host.has_sandbox else "WITHOUT A SANDBOX"
    return f"kernelindex-runner {__version__} on {seen['device']['name']}, {sandbox}\n{versions}"


def doctor(host: Host) -> Iterator[Line]:
    for finding in examine(host.device, allow_unsandboxed=True, should_stop=host.is_out_of_time):
        if finding.outcome == "failed":
            detail = f"{finding.detail}\nRemedy: {finding.remedy}"
            yield Line("FAILED" if finding.is_required else "missing", finding.name, detail)
        else:
            yield Line("ok" if finding.outcome == "passed" else "skipped", finding.name, finding.detail)
