"""A new workload's columns, which take long enough to be worth working out while the database is busy."""

from dataclasses import dataclass, field
from functools import lru_cache

from kernelindex.lib.batches import BATCH_SIZE
from kernelindex.lib.db.changes import Columns
from runs.catalog import rows
from runs.manifests.operation import OperationSpec
from runs.manifests.suite import AnyWorkload


@dataclass(frozen=True, slots=True)
class _Pair:
    """Equal where both manifests are stored as the same text."""

    texts: tuple[str, ...]
    workload: AnyWorkload = field(compare=False)
    operation: OperationSpec = field(compare=False)


def workload_columns(workload: AnyWorkload, operation: OperationSpec) -> Columns:
    """As `rows.workload_columns`, but the latest are kept. Do not change them."""
    texts = (workload.digest, workload.metadata.text, operation.digest, operation.metadata.text)
    return _columns_of(_Pair(texts, workload, operation))


# For the batch that is being published, and the next.
@lru_cache(2 * BATCH_SIZE)
def _columns_of(pair: _Pair) -> Columns:
    return rows.workload_columns(pair.workload, pair.operation)
