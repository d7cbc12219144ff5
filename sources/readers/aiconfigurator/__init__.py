"""NVIDIA aiconfigurator's tables: the kernels of vLLM, SGLang and TensorRT-LLM, timed on the same cases."""

from collections.abc import Collection

from runs.manifests.provenance import Provenance
from sources.kit.git import remote_head, without_credentials
from sources.kit.reader import NothingThere, Reader, ReadError, Reading, ReadRequest
from sources.kit.tree import Tree, open_tree
from sources.readers.aiconfigurator.entries import SOURCE
from sources.readers.aiconfigurator.layout import FOLDER, LAYOUT, SETTINGS, Scope, TableFile, tables_among
from sources.readers.aiconfigurator.protocols import UPSTREAM
from sources.readers.aiconfigurator.selection import is_selected
from sources.readers.aiconfigurator.tables import Tables


def read(request: ReadRequest) -> Reading:
    scope = Scope.of(request.settings)

    def choose(paths: Collection[str]) -> list[str]:
        return [file.path for file in scope.choose(tables_among(paths))]

    with open_tree(request, url=UPSTREAM, folder=FOLDER, choose=choose) as tree:
        files = _files_to_read(tree, scope, without_credentials(request.location))
        tables = Tables(scope)
        for done, file in enumerate(files, 1):
            tables.add(file, tree)
            request.progress("Reading tables", done, len(files))
    if not tables.waiting:
        raise ReadError(f"{tables.unreadable[0].item}: {tables.unreadable[0].reason}")

    def covers(external_id: str) -> bool:
        table, system, _, case_id, *_ = [*external_id.split("/"), "", "", ""]
        return scope.includes(table, system) and (scope.takes_every_case or is_selected(table, case_id))

    unread = {(file.series, str(file.version)) for file in set(tables_among(tree.paths)) - set(files)}

    def passes_over(external_id: str, provenance: Provenance) -> bool:
        series = "/".join(external_id.split("/")[:3])
        folder_version = provenance.versions[0] if provenance.versions else None
        return (series, folder_version) in unread

    return Reading(
        results=tables.results(),
        total=tables.total,
        revision=tree.commit.sha if tree.commit else "",
        is_whole=all(table.commit for table in tables.waiting),
        left_out=tables.left_out,
        covers=covers,
        passes_over=passes_over,
        may_read_ahead=True,
    )


def _files_to_read(tree: Tree, scope: Scope, location: str) -> list[TableFile]:
    files = tables_among(tree.paths)
    if not files:
        raise NothingThere(f"{location}: found no {FOLDER}/{LAYOUT}", tree.commit.sha if tree.commit else None)
    systems = {file.system for file in files}
    if unknown := scope.systems - systems:
        raise ReadError(
            f"--set system: {location} has no system {min(unknown)[:100]!r}; choose from {', '.join(sorted(systems))}"
        )
    if chosen := scope.choose(files):
        return chosen
    raise ReadError(f"--set table: {location} has no {' or '.join(sorted(scope.tables))} table for these systems")


READER = Reader(read=read, upstream=UPSTREAM, source=SOURCE, settings=SETTINGS, current_revision=remote_head)
