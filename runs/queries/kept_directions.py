"""How to get the code of an implementation that leads. One leads thousands of cases, so the process keeps it."""

from kernelindex.lib.db.digests import Digest
from kernelindex.lib.db.prepared import PreparedQuery
from runs.catalog_facts import until_next_write
from runs.display.getting_code.directions import Directions, directions_to
from runs.models import Implementation

_WITH_ITS_CODE = PreparedQuery(
    lambda key: Implementation.objects.select_related("project", "revision", "source_file").filter(key=key), Digest
)


@until_next_write
def directions_by_key(key: str) -> Directions:
    (implementation,) = _WITH_ITS_CODE(key)
    return directions_to(implementation, implementation.revision.manifest)
