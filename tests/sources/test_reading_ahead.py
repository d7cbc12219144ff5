"""Results are read while the database stores earlier ones, and nobody can tell."""

import pytest
from django.db import IntegrityError, connection, transaction

from kernelindex.lib.db import bulk
from kernelindex.lib.read_ahead import ReadAhead
from runs.models import Term


def failing_after(count, made):
    for number in range(count):
        made.append(number)
        yield number
    raise ValueError("damaged")


def test_no_more_than_the_limit_is_made_early():
    made = []
    items = ReadAhead(failing_after(9, made), 3)
    items.prepare(2)
    items.prepare(5)
    assert made == [0, 1, 2]
    assert [next(items) for _ in range(5)] == made == [0, 1, 2, 3, 4]


def test_an_error_waits_for_the_items_before_it():
    items = ReadAhead(failing_after(2, []), 10)
    items.prepare(10)
    assert [next(items), next(items)] == [0, 1]
    with pytest.raises(ValueError, match="damaged"):
        next(items)


@pytest.mark.django_db
@pytest.mark.any_database
def test_only_postgresql_leaves_time_for_other_work():
    sizes = []
    with bulk.meanwhile(sizes.append):
        bulk.insert(Term, [Term("word:a"), Term("word:b")])
    bulk.insert(Term, [Term("word:c")])
    assert sizes == ([2 * len(Term._meta.fields)] if connection.vendor == "postgresql" else [])
    assert Term.objects.count() == 3


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_refused_row_is_an_error_while_other_work_goes_on():
    with pytest.raises(IntegrityError), transaction.atomic(), bulk.meanwhile(lambda values: None):
        bulk.insert(Term, [Term("word:a"), Term("word:a")])
    assert not Term.objects.exists()
