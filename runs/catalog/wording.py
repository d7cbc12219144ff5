"""The rows that entries would be shown with, by the rule in `voices`. It only reads: publishing stores its answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from django.db.models import QuerySet

from kernelindex.lib.db import bulk
from kernelindex.lib.db.changes import Columns
from kernelindex.lib.db.keyed import Among, KeyedQuery, rows_by_key
from runs.catalog import rows, voices
from runs.catalog.workload_columns import workload_columns
from runs.manifests.base import Manifest
from runs.manifests.entry import Entry
from runs.manifests.identity import make_slug
from runs.manifests.operation import SLUG_LABEL, OperationSpec
from runs.manifests.provenance import RERUN_SOURCE
from runs.models import Implementation, Operation, OperationRevision, Project, Run, Workload
from runs.models.manifests import SITE, WordedManifest, shown_row
from runs.vocabulary.mappings import case_of, stated
from runs.vocabulary.models.tags import tagged_models, with_more_models

R = TypeVar("R", bound=WordedManifest)
Row = WordedManifest | Operation
_BY_DIGEST = {
    OperationRevision: KeyedQuery(
        lambda: OperationRevision.objects.filter(Among("digest")).select_related("operation")
    ),
    Workload: KeyedQuery(lambda: Workload.objects.filter(Among("digest"))),
    Implementation: KeyedQuery(lambda: Implementation.objects.filter(Among("digest")).select_related("project")),
    Project: KeyedQuery(lambda: Project.objects.filter(Among("digest"))),
}


@dataclass(frozen=True)
class Shown:
    workload: Workload
    implementation: Implementation

    @property
    def operation(self) -> Operation:
        return self.workload.revision.operation


def owner_of(entry: Entry) -> str:
    return entry.provenance.owner or SITE


def speaks_for_the_site(entry: Entry) -> bool:
    """A rerun only repeats the words of the run that it measured again."""
    return owner_of(entry) == SITE and entry.source.slug != RERUN_SOURCE


def _is_new_submission(entry: Entry) -> bool:
    """An entry of an export was published before, so it renames and moves nothing."""
    return owner_of(entry) != SITE and not entry.published_at


def _may_join_its_sender(implementation: Implementation, entry: Entry) -> bool:
    """A kernel stays with its first project, and a branch moves none that is published."""
    if implementation.is_baseline or implementation.project_id:
        return False
    return implementation._state.adding or not entry.is_off_main


class Wording:
    """Chooses a row for each manifest of each entry. `_choose_row` has the cases, and `of` gives the answer.

    `parents` are the rows that a row points to, by field. A workload and an implementation have a `revision`.
    """

    def __init__(self, entries: list[Entry]) -> None:
        # Unsaved rows, each after those that it names.
        self.added: list[Row] = []
        # Stored rows with new words, in the order in which to save them.
        self.reworded: list[WordedManifest] = []
        # The digests of the operations in which the site's words replace a submitter's, for other runs than these too.
        self.overruled: set[str] = set()
        # By model and digest: the stored rows, and those added since.
        self._rows = _stored_rows(entries)
        operations = {id(entry.operation): entry.operation for entry in entries}
        self._pages = rows_by_key(Operation, {rows.operation_slug(each) for each in operations.values()})
        # By digest and owner, so that an owner's first words for a manifest hold for all these entries.
        self._chosen: dict[tuple[str, str], Any] = {}
        self._shown = {id(entry): self._show(entry) for entry in sorted(entries, key=_turn_to_speak)}

    def of(self, entry: Entry) -> Shown:
        return self._shown[id(entry)]

    def _show(self, entry: Entry) -> Shown:
        revision = self._row_for(OperationRevision, entry.operation, entry)
        workload = self._row_for(Workload, entry.workload, entry, revision=revision)
        workload.revision = shown_row(self._rows[OperationRevision][revision.digest], workload.owner)
        implementation = self._row_for(Implementation, entry.implementation, entry, revision=revision)
        if entry.sender:
            # Its history needs a page, even if it only times others' code.
            self._row_for(Project, entry.sender, entry)
        self._list_under_project(implementation, entry)
        return Shown(workload, implementation)

    def _row_for(self, model: type[R], manifest: Manifest, entry: Entry, **parents: OperationRevision) -> R:
        existing = self._rows[model][manifest.digest]
        if existing and entry.source.slug == RERUN_SOURCE:
            return cast(R, self._without_statement(_row_for_rerun(existing, manifest), entry, parents))
        key = (manifest.digest, owner_of(entry))
        if key not in self._chosen:
            self._chosen[key] = self._choose_row(model, manifest, entry, parents)
        return cast(R, self._chosen[key])

    def _without_statement(self, row: WordedManifest, entry: Entry, parents: Columns) -> WordedManifest:
        if not (isinstance(row, Workload) and row.owner != SITE and stated.statement_in(row.manifest)):
            return row
        plain = Workload(key=voices.own_key(row.digest, voices.RERUNS), owner=voices.RERUNS)
        return self._add(plain, stated.without_statement(row.manifest), entry, parents)

    def _choose_row(self, model: type[R], manifest: Manifest, entry: Entry, parents: Columns) -> R:
        owner, existing = owner_of(entry), self._rows[model][manifest.digest]
        if not existing:
            return self._add(bulk.new_row(model, {"key": manifest.digest, "owner": owner}), manifest, entry, parents)
        row: R = shown_row(existing, owner)
        if owner == SITE:
            if row.owner != SITE or row.is_borrowed:
                self._take_over(row, manifest, entry, parents)
            elif isinstance(row, OperationRevision):
                self._retag(row, manifest, entry, parents)
        elif self._needs_own_row(row, manifest, owner, parents):
            return self._add(model(key=voices.own_key(manifest.digest, owner), owner=owner), manifest, entry, parents)
        elif entry.is_off_main:
            # The main branch's runs share the row.
            return row
        elif row.owner == owner and row.is_personal and _is_new_submission(entry):
            self._rename(row, manifest, entry, parents)
        if isinstance(row, Workload) and row.owner == owner and not entry.published_at:
            self._restate(row, entry, parents)
        return row

    def _needs_own_row(self, shown: WordedManifest, manifest: Manifest, owner: str, parents: Columns) -> bool:
        """Submitters who word an operation or a workload alike share its row, and so meet on one page."""
        if shown.owner in (SITE, owner):
            return False
        if shown.is_personal:
            return True
        has_same_parents = all(getattr(shown, f"{name}_id") == row.key for name, row in parents.items())
        if has_same_parents and shown.metadata == manifest.metadata.text:
            return False
        # Someone who has published under the shared row stays with it.
        path = "group__workload" if isinstance(shown, Workload) else "group__workload__revision"
        return not Run.objects.filter(owner=owner, **{path: shown.key}).exists()

    def _add(self, row: R, manifest: Manifest, entry: Entry, parents: Columns) -> R:
        self._fill(row, manifest, entry, parents)
        self._rows[type(row)][manifest.digest].append(row)
        self.added.append(row)
        return row

    def _reword(self, row: WordedManifest, manifest: Manifest, entry: Entry, parents: Columns) -> None:
        self._fill(row, manifest, entry, parents)
        self.reworded.append(row)

    def _take_over(self, row: WordedManifest, manifest: Manifest, entry: Entry, parents: Columns) -> None:
        """The row passes to the site. Another submitter's row gives up the address that the site needs."""
        sites_slug = make_slug(manifest.metadata.name, manifest.digest)
        for other in self._siblings_of(row, manifest):
            if other.is_personal and other.slug == sites_slug:
                name = voices.tagged(other.manifest.metadata.name, other.owner)
                self._reword(other, voices.with_metadata(other.manifest, name=name), entry, parents)
        row.owner, row.is_borrowed = SITE, False
        if isinstance(row, Implementation):
            row.project = None
        self._reword(row, manifest, entry, parents)
        self.overruled.add(entry.operation.digest)

    def _retag(self, row: OperationRevision, manifest: Manifest, entry: Entry, parents: Columns) -> None:
        """A source adds models to an operation as they come out. Its other words stay as they were first published."""
        if given := tagged_models(manifest.metadata.labels):
            stored = row.manifest.metadata.labels
            labels = with_more_models(stored, given)
            if labels != stored:
                self._reword(row, voices.with_metadata(row.manifest, labels=labels), entry, parents)

    def _rename(self, row: WordedManifest, manifest: Manifest, entry: Entry, parents: Columns) -> None:
        """Its `name` stays, since its address is made of that."""
        name = row.manifest.metadata.name
        if name != manifest.metadata.name:
            manifest = voices.with_metadata(manifest, name=name, title=manifest.title)
        if _words(manifest) != _words(row.manifest):
            self._reword(row, manifest, entry, parents)

    def _restate(self, row: Workload, entry: Entry, parents: Columns) -> None:
        """Its owner may add or correct its primitive, unless that would relabel another's run or another source's."""
        case, runs = stated.case_of(entry.workload, entry.operation), Run.objects.filter(group__workload=row.key)
        if case is None and stated.statement_in(row.manifest) and _are_all_from_branches(runs, row.owner):
            # Only a branch has stated it, which does not speak for these runs.
            self._reword(row, stated.without_statement(row.manifest), entry, parents)
        # What a source's mapping knows of a workload comes before any statement.
        if case is None or case.key == row.case_key or case != case_of(entry.workload, entry.operation):
            return
        if not runs.exclude(owner=row.owner, source=entry.source.slug).exists():
            self._reword(row, stated.with_statement(row.manifest, case), entry, parents)

    def _siblings_of(self, row: WordedManifest, manifest: Manifest) -> list[Any]:
        """The other voices' rows for the same manifest."""
        return [other for other in self._rows[type(row)][manifest.digest] if other is not row]

    def _fill(self, row: WordedManifest, manifest: Any, entry: Entry, parents: Columns) -> None:
        """Sets the row's columns from the manifest, under an address that is free."""
        if isinstance(row, OperationRevision):
            manifest, row.operation = self._find_page(manifest, entry)
            columns = rows.revision_columns(manifest)
        elif isinstance(row, Workload):
            columns = workload_columns(manifest, parents["revision"].manifest)
        else:
            taken = {other.slug for other in self._siblings_of(row, manifest)}
            manifest = voices.under_free_name(manifest, row.owner, taken)
            columns = (rows.project_columns if isinstance(row, Project) else rows.implementation_columns)(manifest)
        for name, value in (rows.stored_text(manifest) | columns | parents).items():
            setattr(row, name, value)
        row.manifest = manifest

    def _find_page(self, operation: OperationSpec, entry: Entry) -> tuple[OperationSpec, Operation]:
        """A submitter moves aside from a page that another has described otherwise, by a label on the operation."""
        slug, columns, owner = rows.operation_slug(operation), rows.operation_columns(operation), owner_of(entry)
        page = self._pages.get(slug)
        if page is None:
            page = self._pages[slug] = Operation(slug=slug, **columns)
            self.added.append(page)
        if all(getattr(page, name) == value for name, value in columns.items()):
            return operation, page
        describers = set(OperationRevision.objects.filter(operation=slug).values_list("owner", flat=True))
        if owner == SITE and SITE not in describers and not page._state.adding:
            self.overruled.add(operation.digest)
        elif _is_new_submission(entry) and describers and describers.isdisjoint({SITE, owner}):
            own_slug = voices.tagged(slug, owner)
            self._pages |= rows_by_key(Operation, [own_slug])
            labels = (operation.metadata.labels or {}) | {SLUG_LABEL: own_slug}
            return self._find_page(voices.with_metadata(operation, labels=labels), entry)
        return operation, page

    def _list_under_project(self, implementation: Implementation, entry: Entry) -> None:
        """Only the voice that describes an implementation says whose it is, and only of a project of its own."""
        owner = owner_of(entry)
        if entry.sender and _is_new_submission(entry) and not _may_join_its_sender(implementation, entry):
            return
        if not entry.project or implementation.owner != owner:
            return
        if implementation.project_id and not _is_new_submission(entry):
            return
        if owner != SITE and voices.passes_for_one_of(entry.project, self._sites_marks):
            return
        project = self._row_for(Project, entry.project, entry)
        if project.owner != owner:
            return
        if project.key != implementation.project_id and not implementation._state.adding:
            self.reworded.append(implementation)
        implementation.project = project

    @cached_property
    def _sites_marks(self) -> set[str]:
        return voices.marks_of_the_sites_projects()


def _stored_rows(entries: list[Entry]) -> dict[Any, dict[str, list[Any]]]:
    digests = {
        OperationRevision: {entry.operation.digest for entry in entries},
        Workload: {entry.workload.digest for entry in entries},
        Implementation: {entry.implementation.digest for entry in entries},
        Project: {each.digest for entry in entries for each in (entry.project, entry.sender) if each},
    }
    return {model: voices.rows_by_digest(with_digests(digests[model])) for model, with_digests in _BY_DIGEST.items()}


def _are_all_from_branches(runs: QuerySet[Run], owner: str) -> bool:
    return not runs.exclude(owner=owner, is_off_main=True).exists() and runs.exists()


def _turn_to_speak(entry: Entry) -> int:
    """The site's sources first, then submitters, and last the reruns, which repeat the words of either."""
    if speaks_for_the_site(entry):
        return 0
    return 1 if owner_of(entry) != SITE else 2


def _row_for_rerun(existing: list[R], manifest: Manifest) -> R:
    """The row of the run that it measured again, known by the name that it repeats."""
    first = shown_row(existing, voices.RERUNS)
    if first.owner == SITE or not first.is_personal:
        return first
    return next((row for row in existing if row.manifest.metadata.name == manifest.metadata.name), first)


def _words(manifest: Manifest) -> object:
    """Its metadata with the title spelled out, since a title that is left out equals the name."""
    return voices.with_metadata(manifest, title=manifest.title).metadata
