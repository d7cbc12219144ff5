"""`kernelindex-runner reproduce`."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from kernelindex_runner.harness import describe_device, measure_together, sandbox_problem
from kernelindex_runner.measuring_options import add_measuring_options, measuring_options
from kernelindex_runner.reproduce import answers, sharing
from kernelindex_runner.reproduce.addresses import run_address
from kernelindex_runner.reproduce.fetching import requests_for
from kernelindex_runner.reproduce.published import PublishedRun, fetch_run, introduction
from kernelindex_runner.result_files import check_result_path, write_result
from kernelindex_runner.site import Site
from kernelindex_runner.summary import summarize
from kernelindex_runner.terminal import progress_line
from kernelindex_runner.wire import Json


def add_command(subparsers: Any) -> None:
    parser = subparsers.add_parser("reproduce", help="measure a published run here, and a kernel of your own beside it")
    parser.set_defaults(run=run)
    option = parser.add_argument
    option("url", metavar="RUN_URL", help="the address of a run, or its id if KERNELINDEX_URL is set")
    option("--candidate", type=Path, metavar="FILE", help="your own kernel, to time beside the published one")
    option(
        "--out",
        type=Path,
        metavar="FILE",
        help="for the published code's result, with yours beside it as NAME.candidate.json; default: RUN.result.json",
    )
    add_measuring_options(parser)
    sharing.add_sharing_options(parser)


def run(arguments: argparse.Namespace) -> int:
    # Taken out, so that no process that this one starts inherits it.
    key = os.environ.pop("KERNELINDEX_KEY", "").strip()
    address = run_address(arguments.url, os.environ.get("KERNELINDEX_URL", ""))
    sharing.check_sharing_options(arguments)
    paths = _result_paths(arguments, address.reference)
    site = Site(address.site)
    published = fetch_run(site, address.reference)
    sharing.check_against_the_run(arguments, published)
    keyed_site = sharing.signed_in(site, key) if arguments.post or arguments.submit else site

    if published.device_kind == "cpu" and not arguments.device:
        arguments.device = "cpu"
    requests = requests_for(site, published, arguments.candidate, measuring_options(arguments))
    sharing.check_against_the_code(arguments, requests)
    device = describe_device(requests[0].device)
    published = replace(published, is_same_device=fetch_run(site, address.reference, device).is_same_device)
    if not published.is_same_device:
        # The terms give the peak of the run's own GPU, which honest code outruns on a faster one.
        requests = [replace(request, peak_bytes_per_second=None) for request in requests]
    print(introduction(published, site), *_cautions(arguments, published, device), "", sep="\n", flush=True)

    with progress_line() as progress:
        results = measure_together(requests, progress)
    for heading, path, result in zip(("Published", "Yours"), paths, results, strict=False):
        print(f"{heading}: {summarize(result)}")
        write_result(path, result)
        print(f"Wrote {path}\n")
    print(answers.against_the_published_figure(published, results[0]), flush=True)
    if arguments.candidate:
        print(answers.am_i_faster(*results), flush=True)
    if arguments.post:
        print(sharing.post(keyed_site, published, results[0], arguments.comment), flush=True)
    if arguments.submit:
        print(sharing.submit(keyed_site, results[0], results[1], arguments.machine, arguments.licence))
    return 0 if all(result["status"] == "passed" for result in results) else 1


def _result_paths(arguments: argparse.Namespace, reference: str) -> list[Path]:
    out: Path = arguments.out or Path(f"{reference.removeprefix('sha256:')[:36]}.result.json")
    check_result_path(out, [arguments.candidate])
    if not arguments.candidate:
        return [out]
    own = out.with_name(f"{out.name.removesuffix('.json')}.candidate.json")
    check_result_path(own, [arguments.candidate])
    return [out, own]


def _cautions(arguments: argparse.Namespace, published: PublishedRun, device: Json) -> list[str]:
    cautions = [] if published.is_same_device else [answers.other_device(published, device["name"])]
    if arguments.allow_unsandboxed and sandbox_problem():
        cautions.append("Warning: there is no sandbox. This code can do all that you can, and read your keys.")
    return cautions
