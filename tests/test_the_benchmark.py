"""CI does not run the benchmark, so this keeps its catalog and its addresses in step with the site."""

import pytest

from benchmarks import synthetic
from benchmarks.flat_table import copy_the_runs
from benchmarks.new_addresses import new_addresses
from benchmarks.routes import ROUTES, route_values
from runs.publish import publish
from tests.support.cast import signed_in
from tests.support.entries import publish_run
from tests.support.flat_table import written_rows

NEED_THOUSANDS_OF_RUNS = {"/admin/runs/run/?p=100", "/sitemap-runs-1.xml"}
WITH_A_PRIMITIVE = 1


@pytest.mark.django_db
@pytest.mark.any_database
def test_every_address_that_the_benchmark_asks_for_answers():
    publish([*synthetic.large_group_entries(40), *synthetic.operation_entries(WITH_A_PRIMITIVE)])
    client, values = signed_in("administrator"), route_values(rows_from_the_end=1)[0]
    addresses = [
        route.format(**values) for route in ROUTES if route.startswith("/") and route not in NEED_THOUSANDS_OF_RUNS
    ]
    addresses += [listed[0] for listed in new_addresses().values()]
    assert [address for address in addresses if client.get(address).status_code != 200] == []


@pytest.mark.django_db
def test_the_runs_that_the_flat_tables_benchmark_copies_are_rows_of_their_own():
    publish_run()
    copy_the_runs(1)
    copy_the_runs(2)
    assert len({row["run_id"] for row in written_rows()}) == 3
