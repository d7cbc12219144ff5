"""Ways to read an operation's comparison groups, by how many it has."""

from runs.models import Operation
from runs.queries.group_readers.outlined import OutlinedReader
from runs.queries.group_readers.sampled import SampledReader
from runs.queries.group_readers.whole import GroupReader

MOST_READ_WHOLE = 500
MOST_OUTLINED = 25_000


def reader_of(operation: Operation) -> GroupReader:
    if operation.group_count <= MOST_READ_WHOLE:
        return GroupReader(operation)
    return OutlinedReader(operation) if operation.group_count <= MOST_OUTLINED else SampledReader(operation)
