"""Sending results to the site: as a reproduction of the run, or as a submission of the pair."""

import argparse
import json
import os
import re
import time
from uuid import UUID

from kernelindex_runner.agent.signing import without_source_text
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request
from kernelindex_runner.reproduce.addresses import site_address
from kernelindex_runner.reproduce.published import PublishedRun, not_understood
from kernelindex_runner.site import Site, is_unencrypted
from kernelindex_runner.terminal import one_line
from kernelindex_runner.wire import Json

SCOPE = "submissions:write"
MAX_COMMENT = 2000
MAX_MACHINE_NAME = 100
_READING_SECONDS = 300


def add_sharing_options(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument_group(
        "sharing", "Nothing is published without these. Set KERNELINDEX_KEY."
    ).add_argument
    option("--post", action="store_true", help="put the published code's result on the run's page, in your name")
    option("--comment", metavar="TEXT", help="your words to go with --post")
    option("--submit", action="store_true", help="send the published code's result and yours to the moderators")
    option("--machine", metavar="NAME", help="a public name for this machine, for --submit")
    option("--licence", "--license", metavar="SPDX", help="of the figures and of your kernel, for --submit")


def check_sharing_options(arguments: argparse.Namespace) -> None:
    if arguments.comment is not None and not arguments.post:
        raise RunnerError("--comment goes with --post.")
    if arguments.comment and len(arguments.comment) > MAX_COMMENT:
        raise RunnerError(f"--comment takes at most {MAX_COMMENT:,} characters.")
    if not arguments.submit:
        if arguments.machine or arguments.licence:
            raise RunnerError("--machine and --licence go with --submit.")
        return
    needed = {"--candidate FILE": arguments.candidate, "--machine NAME": arguments.machine}
    if missing := [option for option, value in (needed | {"--licence SPDX": arguments.licence}).items() if not value]:
        raise RunnerError(f"--submit also needs {' and '.join(missing)}.")
    if not (0 < len(arguments.machine.strip()) <= MAX_MACHINE_NAME and arguments.machine.isprintable()):
        raise RunnerError(f"--machine takes plain text of at most {MAX_MACHINE_NAME} characters.")


def check_against_the_run(arguments: argparse.Namespace, run: PublishedRun) -> None:
    allowed, licences = run.samples_for_posting, run.licences_for_submitting
    if arguments.post and arguments.samples not in allowed:
        raise RunnerError(f"--post needs from {allowed.start:,} to {allowed.stop - 1:,} samples.")
    if arguments.submit and not licences:
        raise RunnerError("--submit would publish the run's code again, and it has no licence that the site takes.")
    if arguments.submit and arguments.licence not in licences:
        raise RunnerError(f"--licence covers the published code too, and for this run can be: {', '.join(licences)}.")


def check_against_the_code(arguments: argparse.Namespace, requests: list[Request]) -> None:
    posts_no_time = arguments.post and requests[0].is_interpreted
    if posts_no_time or (arguments.submit and any(request.is_interpreted for request in requests)):
        raise RunnerError("On a CPU, a Triton kernel is checked and not timed, so there would be nothing to send.")
    if arguments.submit and len({request.candidate and request.candidate.digest for request in requests}) == 1:
        raise RunnerError(f"{arguments.candidate}: is the published code itself, so there is no pair to submit.")


def signed_in(site: Site, key: str) -> Site:
    """The site with the key, once it has said that the key may publish."""
    if not key:
        raise RunnerError(f"Set KERNELINDEX_KEY to a key with the scope {SCOPE}. Make one at {site.url}/account.")
    if not re.fullmatch(r"[!-~]{1,200}", key):
        raise RunnerError("KERNELINDEX_KEY holds something other than a key.")
    if (home := os.environ.get("KERNELINDEX_URL")) and site_address(home) != site.url:
        raise RunnerError(f"The key is for {site_address(home)}, by KERNELINDEX_URL, and is not sent to {site.url}.")
    if is_unencrypted(site.url) and not home:
        raise RunnerError(
            f"Over plain HTTP, anyone on the way can read the key. Use https, or set KERNELINDEX_URL={site.url}."
        )
    keyed = Site(site.url, key)
    me = keyed.get("me")
    if not (isinstance(me.get("scopes"), list) and SCOPE in me["scopes"]):
        raise RunnerError(f"This key lacks the scope {SCOPE}. Make another at {site.url}/account.")
    if me.get("suspended"):
        raise RunnerError(f"Your account is suspended. {site.url}/account says why.")
    return keyed


def post(site: Site, run: PublishedRun, result: Json, comment: str | None) -> str:
    # The site has the text, and it may be larger than a note can be.
    reply = site.post(f"runs/{run.reference}/reproductions", {"result": without_source_text(result), "body": comment})
    kind, explanation, url = (one_line(reply.get(name)) for name in ("type", "explanation", "url"))
    return f"Posted as “{kind.replace('_', ' ')}”. {explanation} It does not change the evidence level.\n  {url}"


def submit(site: Site, published: Json, own: Json, machine: str, licence: str) -> str:
    if not published["status"] == own["status"] == "passed":
        raise RunnerError("Nothing was submitted, since both must pass to be ranked.")
    files = [(name, json.dumps(result).encode()) for name, result in (("published.json", published), ("own.json", own))]
    draft = site.upload("submissions", files, {"machine": machine, "licence": licence})
    try:
        return _send_once_read(site, draft)
    except (KeyError, TypeError, ValueError) as error:
        raise not_understood(site, error) from None


def _send_once_read(site: Site, draft: Json) -> str:
    route, deadline = f"submissions/{UUID(str(draft['id']))}", time.monotonic() + _READING_SECONDS
    while draft["state"] == "reading" and time.monotonic() < deadline:
        time.sleep(1)
        draft = site.get(route)
    url = one_line(draft["url"])
    if draft["state"] != "ready" or draft["skipped"]:
        why = draft["skipped"][0]["reason"] if draft["skipped"] else draft["error"] or f"it is {draft['state']}"
        raise RunnerError(f"The submission was not sent: {one_line(why, 1000)}. Its draft is at {url}")
    rows = [
        one_line(f"rank {row['rank']} of {row['among']}: {row['implementation']}, {row['result']}")
        for row in draft["preview"]["rows"][:2]
    ]
    site.post(f"{route}/send", {"revision": draft["revision"]})
    return "\n  ".join(["Sent to the moderators. Until they decide, you can withdraw it on its page.", *rows, url])
