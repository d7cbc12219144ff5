"""The costs of the busiest requests, under wrk."""

import random
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from benchmarks import synthetic
from benchmarks.site import Server
from runs.models import Run

FLOOR = "Floor: an empty view"
_ROUNDS = 3
_SECONDS = 2


@dataclass(frozen=True)
class Load:
    milliseconds: float
    cpu_milliseconds: float
    # The time, as a multiple of the floor's.
    floors: float = 0


def measure_loads(server: Server) -> dict[str, Load]:
    """Each is the median of a few rounds, and each round has a floor of its own."""
    rng = random.Random(0)
    # Digests are in no order, so this is a fair sample.
    ids = list(Run.objects.order_by("digest").values_list("id", flat=True)[:20_000])
    queries = list(
        product(synthetic.FAMILIES, synthetic.GPUS, synthetic.DTYPES, synthetic.ROWS, synthetic.COLUMNS[::4])
    )
    guesses = [f"{family}+{gpu}+{dtype}+{m}x{n}" for family, gpu, dtype, m, n in rng.sample(queries, len(ids))]
    members = Run.objects.filter(id__in=ids[:9000]).exclude(operation=synthetic.LARGE_OPERATION)
    known = members.values_list("operation__family", "device", "group__workload__dtypes", "group__workload__shapes")
    found = [f"{family}+{gpu.split('-')[1]}+{dtype}+{shape.replace('×', 'x')}" for family, gpu, dtype, shape in known]
    unseen = {
        "Run page never asked for before": [f"/runs/{key}" for key in ids],
        "Run from the API, never asked for before": [f"/api/v1/runs/{key}" for key in reversed(ids)],
        "Search never asked for before, with an exact match": [f"/search?q={text}" for text in sorted(set(found))],
        "Search never asked for before, with none": [f"/search?q={text}" for text in guesses],
    }
    rounds: list[dict[str, Load]] = []
    for number in range(_ROUNDS + 1):
        costs = {FLOOR: _load(server, ["/floor"]), "Run page asked for again": _load(server, [f"/runs/{ids[0]}"])}
        for name, addresses in unseen.items():
            own = rng.sample(addresses[number :: _ROUNDS + 1], len(addresses) // (_ROUNDS + 1) - 1)
            # Where a small catalog runs out of addresses, the count in each keeps it out of the page cache.
            costs[name] = _load(server, [f"{a}{'&' if '?' in a else '?'}n={n}" for n in range(4) for a in own])
        rounds.append(costs)
    # The first round warms the process up.
    timed = rounds[1:]
    return {
        name: Load(
            milliseconds=statistics.median(costs[name].milliseconds for costs in timed),
            cpu_milliseconds=statistics.median(costs[name].cpu_milliseconds for costs in timed),
            floors=statistics.median(costs[name].milliseconds / costs[FLOOR].milliseconds for costs in timed),
        )
        for name in rounds[0]
    }


def _load(server: Server, addresses: list[str]) -> Load:
    """Milliseconds for each request over one connection, the database's share included; and the web process's CPU."""
    with tempfile.NamedTemporaryFile("w") as listing:
        print(*addresses, sep="\n", file=listing, flush=True)
        script, before = Path(__file__).with_name("addresses.lua"), server.cpu_seconds()
        command = ["wrk", "-t1", "-c1", f"-d{_SECONDS}s", "-s", str(script), f"http://127.0.0.1:{server.port}"]
        output = subprocess.run([*command, "--", listing.name], capture_output=True, text=True, check=True).stdout
    requests, microseconds, failed = map(int, output.splitlines()[-1].split())
    if failed or 1 < len(addresses) < requests:
        raise RuntimeError(f"{failed} of {requests} requests failed, or they outran {addresses[0]} and the like")
    return Load(microseconds / 1000 / requests, 1000 * (server.cpu_seconds() - before) / requests)
