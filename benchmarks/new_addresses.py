"""What visitors ask for most, drawn at random from the catalog, so that no cache has seen it."""

import random
from dataclasses import replace
from itertools import product
from urllib.parse import urlencode

from runs.models import FastestKnown, Run
from runs.models.fastest_known import primitive_url, selection_url
from runs.vocabulary.models import MODELS
from runs.vocabulary.models.setting import PHASES
from runs.vocabulary.primitives import AXIS_DEFAULTS, PrimitiveCase
from sources.leaderboards.finding import all_boards

_RUNS = 20_000
_CASES = 5_000


def new_addresses() -> dict[str, list[str]]:
    """By the kind of request. A kind that the catalog has nothing for is left out."""
    chance = random.Random(0)
    # Both are ordered by a hash, so these are fair samples.
    runs = list(Run.objects.order_by("digest").values_list("id", flat=True)[:_RUNS])
    known = list(FastestKnown.objects.select_related("device").order_by("id")[:_CASES])
    cases = [(PrimitiveCase.from_key(row.case_key), row.device) for row in known]
    kinds = {
        "Run page": [f"/runs/{run}" for run in runs[::2]],
        "Run from the API": [f"/api/v1/runs/{run}" for run in runs[1::2]],
        "Search with an exact match": [_search(case, device.name) for case, device in cases[::2]],
        "Search with none": [_search(_unmeasured(case), device.name) for case, device in cases[1::2]],
        "Primitive page, all shapes": [
            selection_url(row.primitive, row.device_id, row.dtype, row.pass_name, row.variant) for row in known
        ],
        "Primitive page, one shape": [primitive_url(case, device.slug) for case, device in cases],
        "Model page": [
            f"/models/{model}?gpu={chance.choice(known).device_id}&phase={phase}&batch={batch}&length={length}"
            for model, phase, batch, length in product(MODELS, PHASES, (1, 8, 48, 64), (1024, 3000, 4096))
        ],
        "Leaderboard page": [board.get_absolute_url() for board in all_boards()],
    }
    return {kind: chance.sample(addresses, len(addresses)) for kind, addresses in kinds.items() if addresses}


def query_for(case: PrimitiveCase, gpu: str) -> str:
    sizes = [f"{axis}={size}" for axis, size in case.axes.items() if size != AXIS_DEFAULTS.get(axis)]
    pass_name = {"forward": "", "backward": "backward", "full": "fwd+bwd"}[case.pass_name]
    return " ".join(filter(None, [case.primitive, gpu, case.dtype, pass_name, *sizes]))


def _search(case: PrimitiveCase, gpu: str) -> str:
    return f"/search?{urlencode({'q': query_for(case, gpu)})}"


def _unmeasured(case: PrimitiveCase) -> PrimitiveCase:
    """Sources measure round sizes."""
    axis = case.definition.size_axis
    return replace(case, axes={**case.axes, axis: 2 * case.axes[axis] + 101})
