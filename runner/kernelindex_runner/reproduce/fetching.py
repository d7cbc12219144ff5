"""From a published run's terms to what the harness is asked."""

from pathlib import Path
from typing import Any

from kernelindex_runner.errors import RunnerError
from kernelindex_runner.harness import Request
from kernelindex_runner.reproduce.published import PublishedRun, not_understood
from kernelindex_runner.site import Site
from kernelindex_runner.source_files import MAX_BYTES
from kernelindex_runner.terminal import one_line
from kernelindex_runner.terms import request_from, with_candidate
from kernelindex_runner.wire import MAX_TENSOR_BYTES


def requests_for(site: Site, run: PublishedRun, own_file: Path | None, options: dict[str, Any]) -> list[Request]:
    """The published code's, and then that of the user's own file, if they gave one."""
    try:
        published = _published_request(site, run, options)
        return [published, with_candidate(published, own_file)] if own_file else [published]
    except (KeyError, TypeError, AttributeError) as error:
        raise not_understood(site, error) from None
    except RunnerError as error:
        # It may quote the terms.
        raise RunnerError(one_line(error, 1000)) from None


def _published_request(site: Site, run: PublishedRun, options: dict[str, Any]) -> Request:
    files = {role: run.terms[role] for role in ("problem", "candidate") if run.terms[role]}
    texts = {file["digest"]: _text(site, file["digest"]) for file in files.values()}
    named = {role: file | {"fileName": one_line(file["fileName"], 150)} for role, file in files.items()}
    return request_from(
        run.terms | named, texts, lambda digest: site.file("tensors", digest, MAX_TENSOR_BYTES), **options
    )


def _text(site: Site, digest: str) -> str:
    try:
        return site.file("artifacts", digest, MAX_BYTES).decode()
    except UnicodeDecodeError:
        raise RunnerError(f"The file {digest} is not UTF-8 text, so the runner cannot load it.") from None
