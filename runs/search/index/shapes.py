"""Which shapes of a primitive have been measured."""

from kernelindex.lib.db.prepared import fetch
from runs.catalog_facts import until_next_write
from runs.search.index.shape_tree import ShapeTree


@until_next_write
def shapes_of(primitive: str) -> dict[tuple[str, str, str, str], ShapeTree]:
    """By GPU, dtype, pass and variant. `primitive` must be a key of PRIMITIVES."""
    trees = {}
    for selection, text in fetch(
        "SELECT selection, tree_json FROM runs_measuredshapes WHERE primitive = %s", [primitive]
    ):
        _, pass_name, dtype, variant, device = selection.split("/")
        trees[device, dtype, pass_name, variant] = ShapeTree.from_json(text)
    return trees
