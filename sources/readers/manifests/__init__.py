"""Reads an export of a catalog, or bare manifests from elsewhere."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path

from runs.manifests.entry import Entry, Skipped
from sources.kit import answers
from sources.readers.base import Reader, ReadError, Reading, ReadRequest
from sources.readers.files import check_result_count
from sources.readers.manifests.assembly import Assembly
from sources.readers.manifests.documents import files_at
from sources.readers.manifests.loading import load_file
from sources.readers.manifests.spool import Spool
from sources.readers.manifests.uploads import check_limits, store_attachments
from sources.readers.own_files import skipped

_QUESTIONS = (replace(answers.MACHINE, is_required=False),)


def read(request: ReadRequest) -> Reading:
    if request.ref:
        raise ReadError("--ref names a commit, and manifests are read from a file or folder")
    answers.require(request, _QUESTIONS)
    paths, is_upload = files_at(request.location, whatever_their_names=request.is_upload), request.is_upload
    root = Path(request.location).expanduser()
    if is_upload:
        check_limits(paths)
    spool = Spool()
    try:
        invalid = [each for path in paths for each in load_file(path, spool, request.progress, is_upload=is_upload)]
        total = len(invalid) + spool.count("BenchmarkRun")
        if is_upload:
            check_result_count(total, root)
        store_attachments(request, spool)
    except BaseException:
        spool.close()
        raise
    folder = f"{root if root.is_dir() else root.parent}{os.sep}"

    def results() -> Iterator[Entry | Skipped]:
        with closing(spool):
            assembly = Assembly(spool, request.find_manifest, answers.stated(request, "machine") or None)
            for result in chain(invalid, assembly.results()):
                yield (
                    skipped(result.item.removeprefix(folder), result.reason) if isinstance(result, Skipped) else result
                )

    return Reading(results=results(), total=total)


READER = Reader(read=read, title="KernelIndex manifests", settings=("machine",), ask=lambda request: _QUESTIONS)
