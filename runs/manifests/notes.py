"""A user's note on a run, with only what its page shows."""

import json
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, Field, field_serializer, field_validator

from runs.manifests.fields import Part, PositiveCount, Text100, Text200, Text2000
from runs.manifests.runner_result import Result

MAX_RESULT_BYTES = 100_000
Comparison = Literal["within_band", "outside_band", "unlike_software", "failed", "other_hardware", "inconclusive"]


class NoteMeasurement(Part):
    """What `kernelindex-runner reproduce` found, and how that compares with the run."""

    comparison: Comparison
    result: Result

    @field_validator("result")
    @classmethod
    def _is_small(cls, result: Result) -> Result:
        if len(result.without_source_text()) > MAX_RESULT_BYTES:
            raise ValueError(f"it is larger than {MAX_RESULT_BYTES:,} bytes without its source text")
        return result

    @field_serializer("result")
    def _with_its_nulls(self, result: Result) -> Any:
        # `to_json` leaves nulls out, and a result without them is not valid.
        return json.loads(result.without_source_text())


class PublicNote(Part):
    type: Literal["reproduced", "could_not_reproduce", "environment_note", "regression_observed"]
    body: Text2000
    # Pages link to it.
    evidence_url: Annotated[Text2000, Field(pattern=r"^(?i:https)://")] | None = None
    observed_ns: PositiveCount | None = None
    environment_summary: Text200 | None = None
    measurement: NoteMeasurement | None = None
    # None for a deleted account.
    author: Text100 | None = None
    # With its run, this tells one note from another.
    at: AwareDatetime
