"""`enroll`, `work` and `verify`."""

import argparse
import logging
import signal
import statistics
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kernelindex_runner.agent.client import Client
from kernelindex_runner.agent.signing import ENROLMENT_FORMAT, open_signed, public_key_of, signature_of
from kernelindex_runner.agent.state import State, default_folder, read_json, write_json
from kernelindex_runner.agent.worker import Worker, log
from kernelindex_runner.doctor import require_working_machine
from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import describe_device
from kernelindex_runner.harness.request import DEVICES
from kernelindex_runner.measuring_options import byte_count
from kernelindex_runner.site import is_unencrypted


def add_commands(subparsers: Any) -> None:
    enroll = subparsers.add_parser("enroll", help="join a site with a one-time token")
    enroll.add_argument("url", metavar="URL", help="the site's address")
    enroll.add_argument("token", metavar="TOKEN", help="from Runners in the site's admin")
    enroll.add_argument("--device", choices=DEVICES, help="default: cuda if there is one")
    enroll.set_defaults(run=_enroll)

    work = subparsers.add_parser("work", help="take the site's jobs until stopped")
    work.add_argument("--allow-unsandboxed", action="store_true", help="run jobs even where bubblewrap cannot")
    work.add_argument(
        "--memory-limit",
        type=byte_count,
        metavar="SIZE",
        help="host memory for a job, such as 8G; default: 80%% of what is available",
    )
    work.set_defaults(run=_work)

    for command in (enroll, work):
        command.add_argument("--state-dir", type=Path, default=default_folder(), help="default: %(default)s")

    verify = subparsers.add_parser("verify", help="check the signature of a downloaded result, offline")
    verify.add_argument("file", type=Path, metavar="FILE")
    verify.add_argument("--key", help="the public key that must have signed it, from the site's list of runners")
    verify.set_defaults(run=_verify)


def _enroll(arguments: argparse.Namespace) -> int:
    url = arguments.url.strip().rstrip("/")
    if not url.startswith(("http://", "https://")):
        raise RunnerError(f"{url!r} is no site address such as https://kernels.example.org")
    state, token = _state_in(arguments.state_dir), arguments.token.strip()
    key, device = state.key(), _device_to_offer(arguments.device)
    # Only this key can make the secret, and it makes the same one if enrolling has to be repeated.
    client = Client(url, secret=signature_of(key, "kernelindex.dev/runner-secret/v1", token))
    proof = signature_of(key, ENROLMENT_FORMAT, token)
    reply = client.post("enroll", {"token": token, "publicKey": public_key_of(key), "proof": proof, "device": device})
    write_json(state.enrolment, {"url": url, "secret": client.secret, "device": device["kind"]})
    print(f"Enrolled at {url} as {reply.get('name')!r}, for {device['name']}. Next: kernelindex-runner work")
    if is_unencrypted(url):
        print("Warning: over plain HTTP, anyone on the way can read this runner's secret and send it jobs.")
    return 0


def _device_to_offer(kind: str | None) -> dict[str, Any]:
    try:
        return describe_device(kind or "cuda")
    except RunnerError:
        if kind:
            raise
        return describe_device("cpu")


def _work(arguments: argparse.Namespace) -> int:
    state = _state_in(arguments.state_dir)
    if not state.enrolment.exists():
        raise RunnerError(f"no runner is enrolled in {state.folder}; run kernelindex-runner enroll URL TOKEN first")
    site = read_json(state.enrolment)
    if not (isinstance(site, dict) and all(isinstance(site.get(name), str) for name in ("url", "secret", "device"))):
        raise RunnerError(f"{state.enrolment}: its url, secret or device is missing; restore it, or enroll again")
    if arguments.memory_limit == 0:
        raise RunnerError("The memory limit must be above zero.")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", stream=sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with state.locked():
        try:
            require_working_machine(site["device"], arguments.allow_unsandboxed, arguments.memory_limit)
            client, device = Client(site["url"], site["secret"]), describe_device(site["device"])
            log.info("Working for %s on %s", client.url, device["name"])
            Worker(state, client, device, arguments.allow_unsandboxed, arguments.memory_limit).work()
        except KeyboardInterrupt:
            log.info("Stopped")
        except OSError as error:
            raise RunnerError(f"{error.filename or state.folder}: {error.strerror}") from None
    return 0


def _state_in(folder: Path) -> State:
    _require_cryptography()
    try:
        return State(folder)
    except OSError as error:
        raise RunnerError(f"{folder}: {error.strerror}") from None


def _require_cryptography() -> None:
    if not find_spec("cryptography"):
        raise RunnerError(f"keys and signatures need a package: {sys.executable} -m pip install cryptography")


def _verify(arguments: argparse.Namespace) -> int:
    _require_cryptography()
    signed = read_json(arguments.file)
    try:
        payload = open_signed(signed)
        run, result = payload["job"]["run"], payload["result"]
        facts = [f"Rerun of {run!r}", f"on {result['device']['name']!r}: {result['status']!r}"]
        if samples := result["samplesNs"]:
            facts.append(f"{len(samples)} samples, median {statistics.median(samples) / 1e6:.4g} ms")
    except (KeyError, TypeError):
        raise RunnerError(f"{arguments.file}: what was signed is no job with its result") from None
    except RunnerError as error:
        raise RunnerError(f"{arguments.file}: {error}") from None
    if arguments.key is not None and arguments.key.strip().lower() != signed["publicKey"]:
        raise RunnerError(f"{arguments.file}: it was signed by another key, {signed['publicKey']}")
    print(f"The signature holds, for the key {signed['publicKey']}.", *facts, sep="\n")
    return 0
