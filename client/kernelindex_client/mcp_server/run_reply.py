"""The evidence for one run."""

from kernelindex_client.mcp_server.reply import Json, Reply, directions, estimated_share
from kernelindex_client.replies import Measurement, RunDossier
from kernelindex_client.terminal import wording

_MOST_OPINIONS = 5


def run_reply(reply: Reply, dossier: RunDossier) -> str:
    group, life, workload, origin = dossier["cohort"], dossier["lifecycle"], dossier["workload"], dossier["provenance"]
    leader = group["headRunId"] if group["headRunId"] != dossier["run"]["id"] else None
    suite_cases = workload["suite"]["cases"] if workload["suite"] else []
    run = reply.run(dossier["run"]["id"], dossier, operation=dossier["operation"]["name"], workload=workload["label"])
    return reply.text(
        {
            **run,
            "evidenceMeans": wording.EVIDENCE.get(dossier["evidence"]),
            "status": dossier["run"]["status"],
            "correctness": dossier["correctness"] or "No check of its output is recorded.",
            "rank": wording.rank(dossier),
            "leaderOfGroup": leader and reply.permalink(leader),
            "supersededBy": life["supersededById"] and reply.permalink(life["supersededById"]),
            **_sampling(dossier),
            "measurements": [_measurement(each) for each in dossier["measurements"]],
            "peakMemory": dossier["peakMemoryBytes"] and wording.memory(dossier["peakMemoryBytes"]),
            "estimates": _estimates(dossier),
            "tensors": wording.pairs(workload["tensors"]),
            "casesOfSuite": [wording.axes(case["axes"]) for case in suite_cases],
            "method": wording.pairs(dossier["protocol"]),
            "environment": wording.pairs(dossier["environment"]),
            "observed": dossier["run"]["observedAt"][:10] + (" (not re-observed recently)" if life["stale"] else ""),
            "remarks": origin["remarks"],
            **_opinions(reply, dossier),
            "sourceOnSite": bool(dossier["howToGetIt"]["sourceDigest"]),
            "howToGetIt": directions(dossier["howToGetIt"]),
            "writtenByModel": dossier["implementation"]["writtenByModel"],
            "submittedBy": dossier.get("submittedBy"),
            "terms": wording.terms([origin["source"]]),
            "digest": dossier["run"]["digest"],
        }
    )


def _sampling(dossier: RunDossier) -> Json:
    if not (primary := dossier["primary"]):
        return {}
    return {
        "statistic": primary["statistic"],
        "higherIsBetter": primary["higherIsBetter"] or None,
        "samples": primary["sampleCount"],
        "interval95": wording.interval(primary),
    }


def _measurement(measured: Measurement) -> str:
    value, unit = measured["value"], measured["unit"]
    shown = wording.latency(value) if unit == "ns" else f"{value:.6g} {unit}"
    return f"{measured['metric']} {measured['statistic']}: {shown}"


def _estimates(dossier: RunDossier) -> Json:
    if not (roofline := dossier["roofline"]):
        return {}
    return {
        "floor": f"{wording.latency(roofline['floorNs'])}, bound by {roofline['bound']}",
        "shareOfFloor": estimated_share(roofline["fraction"], roofline["fitsCache"]),
    }


def _opinions(reply: Reply, dossier: RunDossier) -> Json:
    """The newest reruns and notes."""
    reruns, notes = dossier.get("reruns", []), dossier.get("attestations", [])
    return {
        "reruns": [
            {"verdict": each["verdict"], "withdrawn": each["withdrawn"], "see": reply.permalink(each["runId"])}
            for each in reruns[:_MOST_OPINIONS]
        ],
        "untrustedNotesByUsers": [
            {"type": each["type"], "by": each["author"], "says": each["body"]} for each in notes[:_MOST_OPINIONS]
        ],
        "moreRerunsAndNotesOnItsPage": max(len(reruns), len(notes)) > _MOST_OPINIONS or None,
    }
