"""Reads an export of a catalog, or bare manifests from elsewhere."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain

from runs.manifests.entry import Entry, Skipped
from sources.kit import answers
from sources.kit.files import check_result_count
from sources.kit.folders import path_of
from sources.kit.privacy import skipped
from sources.kit.reader import Reader, Reading, ReadRequest
from sources.readers.manifests.assembly import Assembly
from sources.readers.manifests.documents import manifest_files
from sources.readers.manifests.loading import load_file
from sources.readers.manifests.spool import Spool
from sources.readers.manifests.uploads import check_limits, store_attachments

_QUESTIONS = (replace(answers.MACHINE, is_required=False),)
_API_VERSION = re.compile(r"""apiVersion["']?\s{0,20}:\s{0,20}(?:&\S{1,60} )?["']?kernelindex\.dev""")


def read(request: ReadRequest) -> Reading:
    root, is_upload = path_of(request), request.is_upload
    answers.require(request, _QUESTIONS)
    paths = manifest_files(root, by_suffix=not is_upload)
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
                if isinstance(result, Skipped):
                    result = skipped(result.item.removeprefix(folder), result.reason)
                yield result

    return Reading(results=results(), total=total)


READER = Reader(
    read=read,
    title="KernelIndex manifests",
    settings=("machine",),
    ask=lambda request: _QUESTIONS,
    recognises=lambda start: bool(_API_VERSION.search(start.text)),
    takes_several_files=True,
)
