import pytest

from kernelindex.lib.db import bulk
from kernelindex.lib.db.keyed import Among, KeyedQuery
from runs.models import Run, Term
from tests.support.entries import publish_run

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("count", [0, 1, 150])
def test_a_keyed_query_gives_what_the_same_queryset_would(count):
    texts = [f"word:{number} '%s\" \\ {{,}}" for number in range(160)]
    bulk.insert(Term, [bulk.new_row(Term, {"text": text, "kind": "word"}) for text in texts])
    query = KeyedQuery(lambda: Term.objects.filter(Among("text"), kind="word").values_list("text"))
    assert query.column(texts[:count]) == set(texts[:count])
    assert {text for (text,) in query.stream(texts[:count])} == set(texts[:count])


def test_a_keyed_query_takes_and_gives_values_of_their_python_types():
    run = publish_run()
    columns = KeyedQuery(lambda: Run.objects.filter(Among("id")).values_list("id", "group", "observed_at", "noisy"))
    assert [tuple(row) for row in columns([run.id])] == [(run.id, run.group_id, run.observed_at, False)]
    assert KeyedQuery(lambda: Run.objects.filter(Among("group"))).by_key([run.group_id]) == {run.id: run}


def test_a_new_row_has_the_defaults_and_refuses_an_unknown_column():
    row = bulk.new_row(Term, {"runs": 3, "text": "all:"})
    assert (row.text, row.kind, row.runs, row.groups, row.last_observed_at) == ("all:", "", 3, 0, None)
    with pytest.raises(IndexError):
        bulk.new_row(Term, {"colour": "red"})


def test_more_keys_than_sqlite_takes_at_once_are_asked_for_in_parts(monkeypatch, django_assert_num_queries):
    monkeypatch.setattr("kernelindex.lib.db.keyed._MOST_KEYS", 2)
    texts = {"word:a", "word:b", "word:c"}
    bulk.insert(Term, [Term(text) for text in texts])
    with django_assert_num_queries(4):
        assert KeyedQuery(lambda: Term.objects.filter(Among("text"))).by_key(texts).keys() == texts
        assert KeyedQuery(lambda: Term.objects.filter(Among("text")).values_list("text")).column(texts) == texts
