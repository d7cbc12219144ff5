"""The prepared queries and the page cache give what the plain way would."""

import re
import sys
from dataclasses import replace

import pytest
from django.db import connection

from kernelindex.lib.db.prepared import PreparedQuery
from runs.models import Run, Source
from runs.publish import publish
from sources.models import Import
from tests.support.primitives import GEMM, make_case_entry
from tests.support.whole_site import addresses_of, cached_routes, fill_site

pytestmark = pytest.mark.django_db

# Written only inside `writing()`, which changes the stamp.
CATALOG_TABLES = {
    f"runs_{name}"
    for name in (
        *("artifact", "catalogstate", "comparisongroup", "confirmation", "credit", "device", "environment"),
        *("implementation", "operation", "operationevent", "operationrevision", "operationterm", "project"),
        *("fastestknown", "measuredshapes", "protocol", "run", "runevent", "source", "tally", "term", "workload"),
        *("environmentwords", "publishedcount"),
    )
}
# A row never changes, and the page of one that does not exist yet is not kept.
UNCHANGING_TABLES = {"runs_citedtable"}


def watched_tables():
    query = (
        "SELECT tgrelid::regclass::text FROM pg_trigger WHERE tgname LIKE '%noted'"
        if connection.vendor == "postgresql"
        else "SELECT tbl_name FROM sqlite_master WHERE type = 'trigger' AND name LIKE '%noted'"
    )
    with connection.cursor() as cursor:
        cursor.execute(query)
        return {table for (table,) in cursor.fetchall()}


def all_that_is_loaded(row):
    if isinstance(row, tuple):
        return [(type(value), value) for value in row]
    values = {name: (type(value), value) for name, value in vars(row).items() if name != "_state"}
    related = {name: other and all_that_is_loaded(other) for name, other in row._state.fields_cache.items()}
    return type(row), row._state.db, row._state.adding, values, related


def test_each_prepared_query_gives_what_its_queryset_gives(client, monkeypatch):
    prepared, compared = PreparedQuery.__call__, set()

    def both_ways(query, *arguments):
        rows, queryset = prepared(query, *arguments), query.build(*arguments)
        given, expected = (list(map(all_that_is_loaded, each)) for each in (rows, queryset))
        assert len(given) == len(expected)
        assert given == expected if queryset.ordered else all(row in given for row in expected)
        if rows:
            compared.add(query)
        return rows

    fill_site()
    others = (replace(GEMM, axes={**GEMM.axes, "m": 128}), replace(GEMM, pass_name="full"))
    publish([make_case_entry(case, 70_000, "Elm") for case in others])
    publish([make_case_entry(replace(GEMM, variant="block-scales"), 11_000, "Elm")])
    Import.objects.create(source="liger", origin="command", state="running")
    Source.objects.update(credit="Invented for tests")
    Run.objects.update(peak_memory_bytes=1024)
    # So that a search takes its leaders from the tallies.
    monkeypatch.setattr("runs.search.finding.case_search.MOST_COUNTED", 1)
    monkeypatch.setattr("runs.search.finding.counting.MOST_COUNTED", 1)
    run = Run.objects.listed().filter(external_id__contains="/").earliest("published_at")
    monkeypatch.setattr(PreparedQuery, "__call__", both_ways)
    routes = [route for route in cached_routes() if route.name in ("home", "run", "search", "primitive", "model")]
    addresses = [address for route in routes for address in addresses_of(route)]
    addresses += ["/search?q=gemm", "/search?q=gemm 64x4096x4096"]
    addresses += [f"/api/v1/runs/{run.id}", "/api/v1/search?q=gemm 64x4096x4096"]
    assert {client.get(address).status_code for address in addresses} == {200}
    for text in (run.external_id, run.operation_id):
        assert client.get("/search", {"q": text}).status_code == 302
    declared = {
        value: f"{module.__name__}.{name}"
        for module in list(sys.modules.values())
        for name, value in getattr(module, "__dict__", {}).items()
        if type(value) is PreparedQuery
    }
    assert declared
    assert [name for query, name in declared.items() if query not in compared] == []


def test_a_prepared_query_reads_a_json_column():
    settings = {"unit": "µs", "sizes": [1, 2]}
    stored = Import.objects.create(source="liger", origin="command", settings=settings)
    [row] = PreparedQuery(lambda key: Import.objects.filter(id=key), int)(stored.id)
    assert (row.settings, row.skipped, row.created_at) == (settings, [], stored.created_at)


@pytest.mark.any_database
def test_a_cached_page_reads_only_tables_whose_changes_it_would_notice(client):
    fill_site()
    tables, noticed = set(connection.introspection.table_names()), CATALOG_TABLES | UNCHANGING_TABLES | watched_tables()
    # It holds half of the stamp.
    noticed.add("runs_activity")
    read, statements = {}, []

    # Django's log of queries lacks the text of those that PostgreSQL has prepared.
    def note(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    for route in cached_routes():
        for address in addresses_of(route):
            statements.clear()
            with connection.execute_wrapper(note):
                response = client.get(address)
            if response.status_code == 200:
                words = {word for sql in statements for word in re.findall(r"\w+", sql)}
                read.setdefault(route.name, set()).update(words & tables)
    assert read.keys() == {route.name for route in cached_routes()}
    assert {"attestations_note", "reruns_job", "runs_run"} <= read["run"]
    assert {name: names - noticed for name, names in read.items() if names - noticed} == {}
