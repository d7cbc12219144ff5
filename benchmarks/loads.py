"""The mean time of the commonest requests, under wrk."""

import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.site import Server

FLOOR = "Floor"
_ROUNDS = 6
# More than wrk gets through in its second.
_REQUESTS_A_ROUND = 2000


@dataclass(frozen=True)
class Timing:
    milliseconds: float
    # The same, as a multiple of the floor that was measured beside it.
    floors: float


def measure_loads(server: Server, addresses: dict[str, list[str]]) -> dict[str, Timing]:
    """Floor and work take turns, a second each. A timing is the median of its rounds."""
    numbers = count()
    rounds: dict[str, list[Timing]] = {FLOOR: []}
    floor_before = measure_floor(server)
    for number in range(_ROUNDS):
        asked = {kind: _uncached(each[number::_ROUNDS] or each, numbers) for kind, each in addresses.items()}
        for kind, listed in ({"Run page, asked for again": addresses["Run page"][:1]} | asked).items():
            work, floor_after = _mean_milliseconds(server, listed), measure_floor(server)
            rounds.setdefault(kind, []).append(Timing(work, work / statistics.mean([floor_before, floor_after])))
            rounds[FLOOR].append(Timing(floor_after, 1))
            floor_before = floor_after
    # The first round warms the process up.
    return {kind: _median(timings[1:]) for kind, timings in rounds.items()}


def measure_floor(server: Server) -> float:
    return _mean_milliseconds(server, ["/floor"])


def past_the_cache(address: str, number: int) -> str:
    return f"{address}{'&' if '?' in address else '?'}unique={number}"


def _uncached(addresses: list[str], numbers: Iterator[int]) -> list[str]:
    """Where a kind has few addresses, as leaderboards do, they come round again."""
    return [past_the_cache(address, next(numbers)) for address in islice(cycle(addresses), _REQUESTS_A_ROUND)]


def _median(timings: list[Timing]) -> Timing:
    return Timing(
        statistics.median(each.milliseconds for each in timings), statistics.median(each.floors for each in timings)
    )


def _mean_milliseconds(server: Server, addresses: list[str]) -> float:
    """Over one connection, so the database's share is included."""
    with tempfile.NamedTemporaryFile("w") as listing:
        print(*addresses, sep="\n", file=listing, flush=True)
        script = Path(__file__).with_name("addresses.lua")
        command = ["wrk", "-t1", "-c1", "-d1s", "-s", str(script), f"http://127.0.0.1:{server.port}"]
        output = subprocess.run([*command, "--", listing.name], capture_output=True, text=True, check=True).stdout
    requests, microseconds, failed = map(int, output.splitlines()[-1].split())
    if failed or 1 < len(addresses) < requests:
        raise RuntimeError(f"{failed} of {requests} requests failed, or they outran {addresses[0]} and the like")
    return microseconds / 1000 / max(requests, 1)
