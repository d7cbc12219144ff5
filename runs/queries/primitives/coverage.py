"""What the catalog has of each primitive, and which sources that comes from."""

from collections.abc import Iterable
from dataclasses import dataclass

from runs.catalog_facts import until_next_write
from runs.models import Source, Tally
from runs.models.index import pairs_of
from runs.queries.fastest_known import Selection, selections
from runs.queries.primitives.narrowing import Shapes
from runs.search.finding.tallied_leaders import TalliedLeader, leaders_of_tallies
from runs.search.index.shape_tree import overlaps
from runs.vocabulary.primitives import PRIMITIVES, Primitive


@dataclass(frozen=True)
class Coverage:
    primitive: Primitive
    selections: list[Selection]
    # Different ones, whatever the GPU, dtype, pass and variant.
    shapes: int
    sources: list[Source]
    leaders: list[TalliedLeader]

    @property
    def gpus(self) -> dict[str, str]:
        """Names by slug, the most contested first."""
        return {each.device_id: each.device_name for each in self.selections}

    @property
    def cases(self) -> int:
        return sum(each.shapes for each in self.selections)

    @property
    def contested(self) -> int:
        return sum(each.contested for each in self.selections)


@until_next_write
def coverage_of_primitives() -> list[Coverage]:
    measured, tallies = selections(), list(Tally.objects.all())
    sources, source_slugs = Source.objects.in_bulk(), pairs_of("primitive-source")
    return [
        Coverage(
            primitive=primitive,
            selections=[each for each in measured if each.primitive == slug],
            shapes=_different_shapes(each for each in measured if each.primitive == slug),
            sources=[sources[source] for source in source_slugs.get(slug, ())],
            leaders=leaders_of_tallies(each for each in tallies if each.primitive == slug),
        )
        for slug, primitive in PRIMITIVES.items()
    ]


def _different_shapes(measured: Iterable[Selection]) -> int:
    return sum(overlap.shapes for overlap in overlaps([Shapes.of(each).tree for each in measured]).values())
