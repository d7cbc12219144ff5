"""A user's note on a run, with only what its page shows."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from runs.manifests.fields import Part, PositiveCount, Text100, Text200, Text2000


class PublicNote(Part):
    type: Literal["reproduced", "could_not_reproduce", "environment_note", "regression_observed"]
    body: Text2000
    # Pages link to it.
    evidence_url: Annotated[Text2000, Field(pattern=r"^(?i:https)://")] | None = None
    observed_ns: PositiveCount | None = None
    environment_summary: Text200 | None = None
    # None for a deleted account.
    author: Text100 | None = None
    # With its run, this tells one note from another.
    at: AwareDatetime
