"""When the page cache asks the database for its stamp."""

import pytest

from runs.catalog.lifecycle import retract
from tests.support.entries import publish_run

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _caching(settings):
    settings.PAGE_CACHE_BYTES = 10**6


def test_a_page_that_is_not_kept_costs_no_query_for_the_stamp(client, django_assert_num_queries):
    client.get("/robots.txt")
    with django_assert_num_queries(0):
        assert client.get("/robots.txt?new").status_code == 200


def test_a_page_kept_with_an_old_stamp_is_made_again_and_then_kept(client, django_assert_num_queries):
    client.get("/robots.txt")
    run = publish_run()
    assert "Retracted" not in client.get(run.get_absolute_url()).text
    retract(run, "Wrong clock")
    assert "Retracted" in client.get(run.get_absolute_url()).text
    with django_assert_num_queries(1):
        assert "Retracted" in client.get(run.get_absolute_url()).text
