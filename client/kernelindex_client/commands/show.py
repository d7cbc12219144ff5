"""Show one run: what was measured, how, its warnings, and where its code is."""

from argparse import ArgumentParser, Namespace

from kernelindex_client.client import Client
from kernelindex_client.commands import RUN_HELP, Outcome
from kernelindex_client.replies import Pair, RunDossier
from kernelindex_client.terminal import wording
from kernelindex_client.terminal.layout import blocks, facts, paragraph

EXAMPLES = """\
`kix search` prints the address of each run.

examples:
  kix show 019f58c6-0400-776c-8803-b30c61808e70
  kix show sha256:feb5d8bc3aef --json
"""
_MOST_LISTED = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help=RUN_HELP)


def run(arguments: Namespace, client: Client) -> Outcome:
    client = client.for_run(arguments.run)
    dossier = client.run(arguments.run)
    heading = [
        *paragraph(f"{dossier['implementation']['name']}: {dossier['operation']['name']}"),
        dossier["run"]["url"],
        dossier["run"]["digest"],
    ]
    lines = blocks(
        heading,
        wording.warnings_in_full(dossier["notices"]),
        _result(dossier, client),
        _method(dossier),
        _opinions(dossier),
        _code(dossier),
        _origin(dossier),
    )
    return Outcome(dossier, lines)


def _result(dossier: RunDossier, client: Client) -> list[str]:
    group, level, successor = dossier["cohort"], dossier["evidence"], dossier["lifecycle"]["supersededById"]
    leader = group["headRunId"] if group["headRunId"] != dossier["run"]["id"] else None
    return facts(
        [
            ("Figure", _figure(dossier)),
            ("Rank", wording.rank(dossier)),
            ("Leader", leader and client.permalink(leader)),
            ("Newer run", successor and client.permalink(successor)),
            ("Evidence", f"{level}: {wording.EVIDENCE[level]}" if level in wording.EVIDENCE else level),
            ("Correct", _correctness(dossier)),
            ("Floor", _floor(dossier)),
            ("Memory", dossier["peakMemoryBytes"] and f"{wording.memory(dossier['peakMemoryBytes'])} at its peak"),
        ]
    )


def _figure(dossier: RunDossier) -> str:
    primary = dossier["primary"]
    if primary is None:
        return "none"
    parts = [wording.figure(primary)]
    if primary["statistic"] != "unspecified":
        parts.append(primary["statistic"].replace("_", " "))
    if count := primary["sampleCount"]:
        parts.append("1 sample" if count == 1 else f"{count:,} samples")
    if interval := wording.interval(primary):
        parts.append(f"95% interval {interval}")
    if primary["higherIsBetter"]:
        parts.append("higher is better")
    return ", ".join(parts)


def _correctness(dossier: RunDossier) -> str:
    checked, status = dossier["correctness"], dossier["run"]["status"]
    if status != "passed":
        return f"it ended with {status.replace('_', ' ')}"
    if checked is None:
        return "no check of its output is recorded"
    errors = {"absolute": checked["maxAbsoluteError"], "relative": checked["maxRelativeError"]}
    largest = [f"largest {kind} error {error:.3g}" for kind, error in errors.items() if error is not None]
    return ", ".join([f"passed {checked['comparator']}", *largest])


def _floor(dossier: RunDossier) -> str | None:
    roofline = dossier["roofline"]
    if roofline is None:
        return None
    estimate = f"about {wording.latency(roofline['floorNs'])}, bound by {roofline['bound']}"
    in_cache = ", but its data fits in the cache" if roofline["fitsCache"] else ""
    return f"{estimate}; this run reaches {wording.share(roofline['fraction'])}{in_cache}"


def _method(dossier: RunDossier) -> list[str]:
    workload = dossier["workload"]
    return facts(
        [
            ("Workload", workload["label"]),
            ("Tensors", _pairs(workload["tensors"])),
            ("Machine", _pairs(dossier["environment"])),
            ("Method", _pairs(dossier["protocol"])),
        ]
    )


def _opinions(dossier: RunDossier) -> list[str]:
    """The newest reruns and notes."""
    reruns = [
        f"{each['verdict']}: {each['explanation']}" + _withdrawal(each["withdrawn"])
        for each in dossier.get("reruns", [])
    ]
    notes = [
        f"{each['author']}, {each['type'].replace('_', ' ')}: {each['body']}"
        for each in dossier.get("attestations", [])
    ]
    pairs = []
    for label, texts in (("Rerun", reruns), ("Note", notes)):
        pairs += [(label, text) for text in texts[:_MOST_LISTED]]
        if len(texts) > _MOST_LISTED:
            pairs.append((label, "More are on the run's page."))
    return facts(pairs)


def _withdrawal(reason: str | None) -> str:
    return f" Withdrawn: {reason}" if reason else ""


def _code(dossier: RunDossier) -> list[str]:
    to_code = dossier["howToGetIt"]
    if to_code["sourceDigest"]:
        start = ["To save its source:", f"  kix get {dossier['run']['url']}"]
    else:
        start = paragraph(f"The site does not have its source. {to_code['whyNoSourceText']}")
    return [*start, *wording.directions(to_code)]


def _origin(dossier: RunDossier) -> list[str]:
    provenance = dossier["provenance"]
    source, origin = provenance["source"], dossier["origin"]
    age = " (stale)" if dossier["lifecycle"]["stale"] else ""
    return facts(
        [
            ("Commit", origin and wording.commit(origin)),
            ("History", origin and origin["historyUrl"]),
            ("Observed", dossier["run"]["observedAt"][:10] + age),
            ("From", ", ".join(filter(None, [source["name"], source["license"]]))),
            ("Credit", source["attribution"]),
            ("Submitter", dossier.get("submittedBy")),
            ("Written by", dossier["implementation"]["writtenByModel"]),
            *(("Remark", remark) for remark in provenance["remarks"]),
        ]
    )


def _pairs(pairs: list[Pair]) -> str:
    return "; ".join(wording.pairs(pairs))
