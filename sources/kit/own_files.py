"""What every reader of people's own files does: it keeps their runs to their machine, and skips the bad ones."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVarTuple

from runs.manifests.entry import Entry, Skipped
from runs.manifests.provenance import Provenance, SourceInfo
from sources.kit import answers
from sources.kit.files import MAX_RESULTS, check_result_count
from sources.kit.privacy import skipped
from sources.kit.reader import RESULT_ERRORS, Reading, ReadRequest, reason_for

Parts = TypeVarTuple("Parts")

_UNDATED = "The file names no date, so “observed” is when it was received."


class OwnFile:
    """What the runs of one file have in common. `is_dated` where each result says when it was measured."""

    def __init__(self, request: ReadRequest, source: SourceInfo, *, is_dated: bool = False) -> None:
        self.request, self.source, self.scope = request, source, answers.machine_scope(request)
        self.dtype = answers.stated(request, answers.DTYPE.key)
        observed = "" if is_dated else answers.stated(request, answers.OBSERVED.key)
        self.observed_at = answers.read_instant(observed) if observed else request.now
        undated = not (is_dated or observed)
        self.provenance = Provenance(
            reader=f"{source.slug}/1",
            machine=answers.stated(request, answers.MACHINE.key) or None,
            undated=undated,
            remarks=(_UNDATED,) if undated else (),
        )

    def reading(self, results: Iterable[tuple[str, *Parts] | Skipped], convert: Callable[[*Parts], Entry]) -> Reading:
        """Each result is its place in the file, followed by the arguments for `convert`."""
        listed = list(islice(results, MAX_RESULTS + 1))
        check_result_count(len(listed), Path(self.request.location))

        # One at a time, since an entry takes far more memory than its result.
        def converted() -> Iterator[Entry | Skipped]:
            for result in listed:
                if isinstance(result, Skipped):
                    yield result
                    continue
                try:
                    yield convert(*result[1:])
                except RESULT_ERRORS as error:
                    yield skipped(result[0], reason_for(error))

        return Reading(results=converted(), total=len(listed))
