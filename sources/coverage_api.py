"""How much the catalog holds: for each source, and for the families and GPUs that people ask about first."""

from typing import Literal

from django.db.models import Sum
from rest_framework.request import Request
from typing_extensions import TypedDict

from runs.api import as_json
from runs.api.base import CatalogView
from runs.api.description import route
from runs.catalog_facts import until_next_write
from runs.manifests.identity import make_name
from runs.models import PublishedCount
from runs.queries.passed_runs import PassedRuns
from sources.imports.overview import overviews

# A fixed choice, so that a zero shows a gap.
GPUS = ["NVIDIA A100 SXM4 80GB", "NVIDIA H100 80GB HBM3", "NVIDIA H200", "NVIDIA B200"]
FAMILIES = [
    "gemm", "attention", "paged-attention", "moe", "rmsnorm",
    "layernorm", "softmax", "rope", "activation", "cross-entropy",
]  # fmt: skip


class SourceCoverage(TypedDict):
    """`runs` are listed and passed; `breadth` counts their operations, and `hardware` their GPUs.

    `indexed` also counts the runs that failed, or were retracted or superseded.
    """

    slug: str
    kind: Literal["kernel"]
    runs: int
    indexed: int
    breadth: int
    hardware: int
    lastFetched: str | None


class FamilyCoverage(TypedDict):
    """`runs` is in the order of `gpus`. `total` is over every GPU of the catalog."""

    family: str
    runs: list[int]
    total: int


class CoverageGrid(TypedDict):
    gpus: list[str]
    rows: list[FamilyCoverage]


class CatalogCoverage(TypedDict):
    illustrative: bool
    sources: list[SourceCoverage]
    hero: CoverageGrid


class Coverage(CatalogView):
    @route("Counts of runs by source, and by family and GPU")
    def get(self, request: Request) -> CatalogCoverage:
        passed, published = _counts()
        sources = [
            SourceCoverage(
                slug=slug,
                kind="kernel",
                runs=passed.of_source(slug),
                indexed=published[slug],
                breadth=passed.operations_of(slug),
                hardware=passed.devices_of(slug),
                lastFetched=as_json.instant(source.last_success.finished_at if source.last_success else None),
            )
            for source in overviews()
            if (slug := source.info.slug) in published
        ]
        return {
            "illustrative": False,
            "sources": sorted(sources, key=lambda source: -source["runs"]),
            "hero": {"gpus": GPUS, "rows": [_row(family, passed.of_family(family)) for family in FAMILIES]},
        }


@until_next_write
def _counts() -> tuple[PassedRuns, dict[str, int]]:
    """The second is of all runs, by source."""
    return PassedRuns(), dict(PublishedCount.objects.values_list("source").annotate(Sum("runs")))


def _row(family: str, by_device: dict[str, int]) -> FamilyCoverage:
    runs = [by_device.get(make_name(gpu), 0) for gpu in GPUS]
    return {"family": family, "runs": runs, "total": sum(by_device.values())}
