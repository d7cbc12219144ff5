"""All that an evaluation's page, files, JSON and citation show, read at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from django.http import Http404

from runs.catalog.transactions import snapshot
from runs.models import Device, Project, Run, Source
from runs.models.manifests import credit_of
from sources.evaluations.headings import Heading, find_heading, load_evaluation
from sources.evaluations.identity import REVISIONS
from sources.evaluations.pages.history import History
from sources.evaluations.pages.scored import Place, Scored, places_of
from sources.evaluations.published import Evaluation
from sources.leaderboards.figures import partial_in_words
from sources.leaderboards.finding import kernelbench_boards


def heading_or_404(slug: str) -> Heading:
    if heading := find_heading(slug):
        return heading
    raise Http404("This catalog has no such evaluation. A published one is never removed, so check the address.")


@dataclass(frozen=True, kw_only=True)
class ShownEvaluation:
    evaluation: Evaluation
    device: Device
    source: Source
    # The submitter's public name. None if the site's operator imported it.
    submitter: str | None
    # The project that sent it.
    project: Project | None
    # What its submitter granted with its newest run.
    licence: str | None
    history: History
    places: Sequence[Place]
    # None if it is on no leaderboard.
    scored: Scored | None

    @classmethod
    def find(cls, slug: str) -> Self:
        with snapshot():
            heading = heading_or_404(slug)
            identity, runs = heading.identity, Run.objects.filter(heading.condition)
            evaluation, history = load_evaluation(heading), History.of(runs)
            places = places_of(slug, kernelbench_boards(identity.level, identity.device)) if history.listed else []
            newest = runs.filter(published_at=heading.published_at).select_related("device", "source")[0]
            return cls(
                evaluation=evaluation,
                device=newest.device,
                source=newest.source,
                submitter=credit_of(evaluation.owner),
                project=newest.sender,
                licence=newest.provenance.licence or newest.source.licence or None,
                history=history,
                places=places,
                scored=Scored(evaluation, *places[0]) if places else None,
            )

    @property
    def title(self) -> str:
        return f"{self.evaluation.title} ({self.where})"

    @property
    def where(self) -> str:
        return f"{self.device.name}, {self.evaluation.precision}"

    @property
    def revision(self) -> str:
        return REVISIONS[self.evaluation.revision]

    @property
    def cautions(self) -> list[str]:
        """What must go wherever its figures do."""
        history, sentences = self.history, []
        if history.retracted:
            total = history.retracted + history.listed
            sentences.append(f"Retracted: {history.retracted:,} of its {total:,} runs. They count as not correct.")
        if len(history.counted_files) > 1:
            sentences.append(
                f"Its results are from {len(history.counted_files):,} files. A later file replaces only the results "
                "that it has, and the others stay."
            )
        if not self.scored:
            return sentences
        board = self.scored.board
        if board.is_partial:
            timed = f"The baseline has {board.problems_with_baseline} of the {len(board.problems)} problems."
            sentences.append(f"{timed} {partial_in_words(board)}")
        if others := [line.problem.key for line in self.scored.lines if line.status == "other_revision"]:
            numbers = ", ".join(others)
            sentences.append(f"These problems count as missing, since its rivals ran another revision: {numbers}.")
        return [*sentences, *board.doubts]
