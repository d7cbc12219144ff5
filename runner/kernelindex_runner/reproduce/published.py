"""A run as its site describes it for measuring. All its text is made safe to print here."""

from dataclasses import dataclass
from urllib.parse import urlencode

from kernelindex_runner.site import Site, SiteError
from kernelindex_runner.terminal import one_line
from kernelindex_runner.wire import Json

_MOST_LISTED = 10


@dataclass(frozen=True)
class PublishedRun:
    # As the user named it: the site's own words never enter an address.
    reference: str
    operation: str
    implementation: str
    hardware: str
    device_kind: str
    statistic: str
    latency_ns: float | None
    warnings: list[str]
    # Who the code and the problem are from.
    code_origin: str
    problem_origin: str
    # None until the site has been told this machine's device.
    is_same_device: bool | None
    terms: Json
    samples_for_posting: range
    licences_for_submitting: list[str]


def fetch_run(site: Site, reference: str, device: Json | None = None) -> PublishedRun:
    query = "?" + urlencode({"deviceKind": device["kind"], "deviceName": device["name"]}) if device else ""
    try:
        reply = site.get(f"runs/{reference}/reproduction{query}")
    except SiteError as error:
        if error.code == "not_found":
            # An unknown run fails here too, with the site's own words.
            site.get(f"runs/{reference}")
            raise SiteError(f"{site.url} has this run, but must be upgraded before it can be reproduced.") from None
        raise
    try:
        return _read(reference, reply)
    except (KeyError, TypeError, ValueError, OverflowError) as error:
        raise not_understood(site, error) from None


def not_understood(site: Site, error: Exception) -> SiteError:
    cause = one_line(f"{error} is missing" if isinstance(error, KeyError) else error)
    return SiteError(f"{site.url} sent a reply that this runner does not understand ({cause}). Try a newer runner.")


def _read(reference: str, reply: Json) -> PublishedRun:
    return PublishedRun(
        reference=reference,
        operation=one_line(reply["operation"]),
        implementation=one_line(reply["implementation"]),
        hardware=one_line(reply["hardware"]),
        device_kind=one_line(reply["terms"]["device"]),
        statistic=one_line(reply["statistic"]),
        latency_ns=None if reply["latencyNs"] is None else float(reply["latencyNs"]),
        warnings=[one_line(warning) for warning in reply["warnings"][:_MOST_LISTED]],
        code_origin=one_line(reply["codeOrigin"], 600),
        problem_origin=one_line(reply["problemOrigin"], 600),
        is_same_device=None if reply["isSameDevice"] is None else reply["isSameDevice"] is True,
        terms=dict(reply["terms"]),
        samples_for_posting=range(reply["posting"]["minSamples"], reply["posting"]["maxSamples"] + 1),
        licences_for_submitting=[one_line(name) for name in reply["submitting"]["licences"][:_MOST_LISTED]],
    )


def introduction(run: PublishedRun, site: Site) -> str:
    rows = [
        ("run", f"{site.url}/runs/{run.reference}"),
        ("problem", f"{run.operation}. {run.problem_origin}"),
        ("code", f"{run.implementation}. {run.code_origin}"),
        *(("warning", warning) for warning in run.warnings),
    ]
    lines = [f"  {name:<10}{value}" for name, value in rows]
    return "\n".join(["About to run code that others wrote. The site describes it so:", *lines])
