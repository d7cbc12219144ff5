"""The 95th percentile of every page and route, with nothing cached."""

import json
import statistics
import time
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import quote_plus

from django.test import Client

from accounts.models import User
from benchmarks.loads import Timing, measure_floor, past_the_cache
from benchmarks.new_addresses import query_for
from benchmarks.site import Server
from kernelindex.lib.batches import batched
from kernelindex.lib.web.paging import page_of
from runs.citing.storing import citable_table, cite
from runs.models import ComparisonGroup, Implementation, Operation, Run

_SAMPLES = 30
_WARM_UPS = 2
_ROUTES_BETWEEN_FLOORS = 4
ROUTES = [
    "/", "/runs/{run}", "/runs/{contender}", "/runs/{run}/badge.svg", "/runs/{run}/citation.bib",
    "/search?q={family}", "/search?q={family}+{gpu}", "/search?q={family}+{gpu}+777x999", "/search?q=sofmax",
    "/search?q={title}", "/search?q=level+1+problem+19", "/search?q=trimul+mi300x", "/search?q=vllm+vs+sglang+moe",
    "/search?q=llama+3+8b", "/search?q=llama+3+8b+decode+attention", "/search?q=vllm+gemm", "/search?q={gpu}",
    "/operations", "/operations?cursor={deep_operation}", "/operations?sort=-runs", "/operations?family={family}",
    "/operations/{operation}", "/operations/{operation}/cases", "/operations/{operation}/records.atom",
    "/operations/{contest}?group={largest_group}&cursor={deep_position}", "/compare?run={run}&run={contender}",
    "/runs", "/runs?cursor={deep_run}", "/runs?filter=nothing", "/runs?sort=-floor_share", "/wanted?gpu={device}",
    "/records", "/records?cursor={deep_record}", "/records.atom",
    "/implementations", "/implementations?cursor={deep_implementation}", "/implementations/{implementation}",
    "/projects", "/projects/{project}", "/gpus", "/gpus/{device}", "/reruns", "/wanted", "/api",
    "/sources", "/sources/{source}", "/sitemap.xml", "/sitemap-runs-1.xml",
    "/api/v1/runs", "/api/v1/runs?cursor={deep_run}", "/api/v1/runs?hardware={device}", "/api/v1/runs/{run}",
    "/api/v1/runs?caveat=noisy", "/api/v1/search?q={query}", "/api/v1/manifests/{digest}",
    "/api/v1/operations", "/api/v1/operations?limit=50", "/api/v1/operations/{operation}",
    "/api/v1/implementations/{implementation}", "/api/v1/projects/{project}", "/api/v1/hardware", "/api/v1/sources",
    "/api/v1/records", "/api/v1/records?cursor={deep_record}", "POST /api/v1/compare", "POST /api/v1/resolve/kernel",
    "/snapshots", "/api/v1/snapshots",
    "/api/v1/runs/{run}/source",
    "/api/v1/feed", "/api/v1/coverage", "/api/v1/similar?q={family}&gpu={gpu}", "/llms.txt",
    "/models", "/models/llama-3.1-8b?gpu={device}", "/models/deepseek-v3?gpu={device}&phase=training",
    "/primitives", "/primitives/{primitive}", "/primitives/{primitive}?sort=-floor_share",
    "/runs?primitive={primitive}", "/sitemap-pages.xml", "/sources/{source}/speed-ups",
    "/api/v1/primitives", "/api/v1/primitives/{primitive}", "/api/v1/models", "/api/v1/models/llama-3.1-8b",
    "/leaderboards", "/api/v1/leaderboards", "/evaluations",
    "/cite?kind=ranking&subject={group}", "/cited/{cited}", "/api/v1/cited/{cited}",
    "/admin/health/", "/admin/runs/run/", "/admin/runs/run/?p=100", "/admin/runs/run/?q={family}",
    "/admin/runs/run/?is_disputed__exact=1", "/admin/runs/run/{run}/change/", "/admin/runs/operation/",
]  # fmt: skip


def measure_routes(server: Server, samples: list[dict[str, Any]]) -> dict[str, Timing]:
    session = staff_session()
    found: dict[str, Timing] = {}
    floor_before = measure_floor(server)
    for routes in batched(ROUTES, _ROUTES_BETWEEN_FLOORS):
        times = {route: _p95(server, route, samples, session) for route in routes}
        floor_after = measure_floor(server)
        floor = statistics.mean([floor_before, floor_after])
        found |= {route: Timing(p95, p95 / floor) for route, p95 in times.items()}
        floor_before = floor_after
    return found


def _p95(server: Server, route: str, samples: list[dict[str, Any]], session: dict[str, str]) -> float:
    times = []
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        for values in samples:
            began = time.perf_counter()
            if (status := ask(connection, route, values, session)) != 200:
                raise RuntimeError(f"{route.format(**values)} answered {status}")
            times.append(1000 * (time.perf_counter() - began))
    return statistics.quantiles(times[_WARM_UPS:], n=20, method="inclusive")[-1]


def staff_session() -> dict[str, str]:
    """The headers of a signed-in administrator."""
    client = Client()
    client.force_login(User.objects.get_or_create(username="benchmark", is_staff=True, is_superuser=True)[0])
    return {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}


def ask(connection: HTTPConnection, route: str, values: dict[str, Any], session: dict[str, str]) -> int:
    """Gives the reply's status, once all of it has arrived."""
    address = route.removeprefix("POST ").format(**values)
    if route.startswith("POST "):
        body = {"runs": [values["run"], values["contender"]], "query": values["typed_query"]}
        connection.request("POST", address, json.dumps(body), {"Content-Type": "application/json"})
    elif address.startswith("/admin/"):
        connection.request("GET", address, headers=session)
    else:
        connection.request("GET", past_the_cache(address, time.time_ns()))
    reply = connection.getresponse()
    reply.read()
    return reply.status


def route_values(rows_from_the_end: int = 60) -> list[dict[str, Any]]:
    """What fills the gaps in `ROUTES`, for each request to a route. Random runs lead to the largest pages most."""
    count = _SAMPLES + _WARM_UPS
    largest_group = ComparisonGroup.objects.latest("listed_count")
    contest = Run.objects.filter(group=largest_group)
    ranked = Run.objects.filter(rank__isnull=False, implementation__project__isnull=False)
    runs = ranked.exclude(group=largest_group).with_manifests().order_by("digest")[:count]
    lists = {
        "deep_run": (Run.objects.all(), ["-id"]),
        "deep_record": (Run.objects.records(), ["-record_at", "-id"]),
        "deep_operation": (Operation.objects.all(), ["sort_key", "slug"]),
        "deep_implementation": (Implementation.objects.all(), ["sort_key", "slug"]),
        "deep_position": (contest, ["position"]),
    }
    shared = {name: _near_the_end(rows, order, rows_from_the_end) for name, (rows, order) in lists.items()}
    shared |= {"contest": largest_group.operation_id, "largest_group": largest_group.key}
    return [
        _values_of(run) | shared | {"contender": str(contender.id)}
        for run, contender in zip(runs, contest.order_by("digest")[:count], strict=False)
    ]


def _values_of(run: Run) -> dict[str, Any]:
    case, gpu = run.group.workload.primitive_case, run.group.environment.gpu
    query = query_for(case, gpu) if case else f"{run.operation.title} {gpu}"
    return {
        "run": str(run.id),
        "digest": run.group.workload_id,
        "operation": run.operation_id,
        "title": quote_plus(run.operation.title),
        "family": run.operation.family,
        "primitive": case.primitive if case else "rmsnorm",
        "implementation": run.implementation.slug,
        "project": run.implementation.project and run.implementation.project.slug,
        "device": run.device_id,
        "gpu": quote_plus(gpu),
        "typed_query": query,
        "query": quote_plus(query),
        "source": run.source_id,
        "group": run.group_id,
        # Each visitor may cite only so many tables a day.
        "cited": cite(citable_table("ranking", run.group_id), f"the benchmark, for {run.id}").id,
    }


def _near_the_end(rows: Any, order: list[str], distance: int) -> str | None:
    backwards = [name[1:] if name.startswith("-") else f"-{name}" for name in order]
    return page_of(rows, backwards, None, distance).next_cursor
