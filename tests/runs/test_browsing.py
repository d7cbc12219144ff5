import re

import pytest

from runs.catalog.lifecycle import retract
from runs.pages.glossary import TERMS
from runs.publish import publish
from tests.support.entries import make_entry, publish_run
from tests.support.needs import PROJECT
from tests.support.web import page, words

pytestmark = pytest.mark.django_db


def compare(client, *runs, status=200):
    return words(client.get("/compare", {"run": [getattr(run, "id", run) for run in runs]}), status)


def test_an_empty_site_says_what_to_do(client):
    assert "import_source kernelbench" in words(client.get("/"))


def test_a_retracted_run_leaves_counts_and_lists(client):
    publish_run(operation="Kept")
    retract(publish_run(operation="Withdrawn"), "Wrong")
    assert "1 run 1 operation 1 comparison groups" in words(client.get("/"))
    assert "Withdrawn" not in words(client.get("/")) + words(client.get("/operations"))


def test_operations_are_found_by_word_and_family(client):
    publish([make_entry(operation="Softmax 10"), make_entry(operation="Softmax 2"), make_entry(family="gemm")])

    def found(**query):
        return [link.text for link in page(client.get("/operations", query)).select("tbody a")]

    assert found(q="SOFTMAX") == ["Softmax 2", "Softmax 10"]
    assert found(family="gemm") == ["Doubling"]
    assert found(q="%") == []
    assert "malformed" in words(client.get("/operations", {"q": "\0"}), 400)


def test_an_operation_has_a_ranked_table_for_each_group(client):
    run = publish_run(200_000, "Slow")
    publish(
        [
            make_entry(100_000, "Fast"),
            make_entry(None, "Broken", status="timeout"),
            make_entry(900_000, "Far", gpu="T4"),
        ]
    )
    tables = page(client.get(run.operation.get_absolute_url())).select(".standings tbody")
    rows = [[(row.td.text, row.a.text) for row in table.select("tr")] for table in tables]
    assert rows == [[("1", "Fast"), ("2", "Slow"), ("–", "Broken")], [("1", "Far")]]


def test_a_large_group_is_paged_within_a_fixed_number_of_queries(client, django_assert_max_num_queries):
    publish([make_entry(1000 + n, f"K{n}") for n in range(119)])
    run = publish_run(999)
    query, ranks = {"href": ""}, []
    while query:
        with django_assert_max_num_queries(8):
            shown = page(client.get(run.operation.get_absolute_url() + query["href"]))
        ranks.append([int(cell.text) for cell in shown.select("td.rank")])
        query = shown.find(rel="next")
    assert ranks == [list(range(1, 51)), list(range(51, 101)), list(range(101, 121))]


def test_comparing_within_a_group_names_the_faster_run(client):
    slow, fast, close = publish_run(3000, "Slow"), publish_run(1000, "Fast"), publish_run(1010, "Close")
    assert "Fast is 3.00× as fast as Slow." in compare(client, slow, f"http://testserver/runs/{fast.id}")
    assert "too close to call" in compare(client, close, fast.digest)
    retract(fast, "Wrong")
    assert "no winner" in compare(client, slow, fast)


@pytest.mark.parametrize(
    ("change", "reason"), [({"gpu": "T4"}, "The GPU differs"), ({"size": 8}, "The workload differs: n = 64")]
)
def test_comparing_across_groups_names_the_difference_and_no_winner(client, change, reason):
    said = compare(client, publish_run(100_000), publish_run(900_000, **change))
    assert reason in said
    assert "as fast as" not in said


def test_comparing_asks_for_a_missing_run_and_refuses_an_unknown_one(client):
    run = publish_run()
    assert "two different runs" in compare(client, run, run)
    assert "No run has this id" in compare(client, run, "nonsense", status=404)


@pytest.mark.any_database
def test_every_link_on_a_run_page_leads_somewhere(client):
    publish_run(100_000, "Fast")
    url = publish_run(101_000, "Slow", baseline=True).get_absolute_url()
    for address in {link["href"] for link in page(client.get(url)).select("a[href^='/'], a[href^='#']")}:
        path, _, fragment = address.partition("#")
        response = client.get(path or url, follow=True)
        assert response.status_code == 200, address
        assert not fragment or page(response).find(id=fragment), address


def test_the_glossary_in_the_docs_is_the_one_on_the_site():
    rows = re.findall(r"^\| \*\*(.+?)\*\* \| (.+) \|$", (PROJECT / "docs/users/glossary.md").read_text(), re.MULTILINE)
    assert dict(rows) == TERMS
