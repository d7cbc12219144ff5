"""One import: the files of a folder or a Hub dataset, converted in the name of this source."""

from runs.manifests.provenance import Provenance
from sources.kit.hub import HubDataset, is_address
from sources.readers.base import ReadError, Reading, ReadRequest
from sources.readers.flashinfer.conversion import convert
from sources.readers.flashinfer.layout import files_in_folder
from sources.readers.flashinfer.upstream import SOURCE

READER_VERSION = "flashinfer/1"


def read(request: ReadRequest) -> Reading:
    if is_address(request.location):
        commit, files = HubDataset.at(request.location).download(request.ref, request.cache_dir, request.progress)
    elif request.ref:
        raise ReadError(f"--ref {request.ref}: a folder is read as it is; only a dataset's address has revisions")
    else:
        commit, files = None, files_in_folder(request.location)
    provenance = Provenance(reader=READER_VERSION, imported=commit, is_local=commit is None)
    results = convert(files, SOURCE, provenance, request.progress)
    return Reading(
        results=results, total=len(results), revision=commit.sha if commit else "", is_whole=commit is not None
    )


def current_revision(location: str) -> str | None:
    return HubDataset.at(location).newest_revision() if is_address(location) else None
