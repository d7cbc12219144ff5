"""A submission's files, through the reader of their format."""

import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from runs.manifests.entry import Entry, Skipped
from sources.imports.options import Order, printable
from sources.kit import answers
from sources.kit.privacy import names_a_home
from sources.models import Submission, Submitter
from sources.readers.base import Progress, Question, ReadError, ReadRequest
from sources.readers.recognition import recognise
from sources.registry import READERS
from sources.submissions.attribution import Adoption

LICENCE = Question(
    "licence",
    "Licence",
    "For the figures, and for any source that you attach. You must have the right to give it.",
    tuple((name, name) for name in ("CC-BY-4.0", "CC0-1.0", "MIT", "Apache-2.0", "BSD-3-Clause")),
)


@dataclass(frozen=True)
class Opened:
    submission: Submission
    format: str
    request: ReadRequest

    def questions(self) -> list[Question]:
        own = [question for question in READERS[self.format].ask(self.request) if question.key != answers.MACHINE.key]
        return sorted([*own, answers.MACHINE, LICENCE], key=lambda question: not question.is_required)

    def results(self) -> Iterator[Entry | Skipped]:
        request, reader, user = self.request, READERS[self.format], self.submission.user
        answers.require(request, [answers.MACHINE, LICENCE])
        if any(map(names_a_home, request.settings.values())):
            raise ReadError("One of your answers names a home directory, and answers are published.")
        adoption = Adoption(
            owner=Submitter.objects.get_or_create(user=user, defaults={"owner": secrets.token_hex(16)})[0].owner,
            username=user.username,
            machine=answers.stated(request, answers.MACHINE.key),
            licence=answers.stated(request, LICENCE.key),
            now=request.now,
            is_ready_made=self.format == "manifests",
            find_manifest=request.find_manifest,
        )
        taken = {key: value for key, value in request.settings.items() if key in reader.settings}
        reading = reader.read(replace(request, settings=taken))
        for done, result in enumerate(reading.results, 1):
            request.progress("Reading results", done, reading.total)
            if isinstance(result, Skipped):
                yield Skipped(_for_its_sender(result.item, request), _for_its_sender(result.reason, request))
            else:
                yield adoption.adopt(result)


@contextmanager
def opened(submission: Submission, progress: Progress) -> Iterator[Opened]:
    """A ReadError from inside comes out in words for the sender: without our folders, or the command's options."""
    with tempfile.TemporaryDirectory(prefix="kernelindex-upload-") as temporary:
        folder, kernels = Path(temporary) / "upload", {}
        folder.mkdir()
        for file in submission.files.iterator(chunk_size=1):
            if file.is_kernel:
                kernels[file.name] = bytes(file.content)
            else:
                (folder / file.name).write_bytes(file.content)
        paths = list(folder.iterdir())
        location = paths[0] if len(paths) == 1 else folder
        order = Order("", str(location), submission.answers, attachments=kernels)
        request = replace(order.request(progress), is_upload=True, now=submission.created_at)
        try:
            yield Opened(submission, recognise(location), request)
        except ReadError as error:
            raise ReadError(_for_its_sender(str(error), request)) from None


def _for_its_sender(text: str, request: ReadRequest) -> str:
    folder = re.match(r".*?kernelindex-upload-[^/]+/upload", request.location)
    assert folder
    text = text.replace(f"{folder[0]}/", "").replace(folder[0], "the upload")
    return printable(re.sub(r"--set (\w+)", r"\1", text))[:2000]
