import pytest
from django.apps import apps
from django.core.exceptions import FieldError
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from kernelindex.lib.db.digests import LowestDigest, digest_bytes, digest_text, digests_beginning
from runs.migrations._encoding import DIGEST_BYTES_IN_SQL
from runs.models import Artifact

DIGESTS = st.binary(min_size=32, max_size=32).map(lambda value: f"sha256:{value.hex()}")
LOW, MIDDLE, HIGH = (f"sha256:{digit * 64}" for digit in "09f")
NO_DIGESTS = ["", "x" * 32, "é", "sha256:99", MIDDLE + "9", MIDDLE + "\n", "sha256:" + "F" * 64, MIDDLE[7:]]


@given(DIGESTS | st.text())
def test_any_text_comes_back_exactly(text):
    assert digest_text(digest_bytes(text)) == text


@given(st.lists(DIGESTS))
def test_digests_take_32_bytes_and_keep_their_order(digests):
    assert {len(digest_bytes(digest)) for digest in digests} <= {32}
    assert sorted(digests, key=digest_bytes) == sorted(digests)


@pytest.mark.django_db
def test_queries_take_and_give_text():
    Artifact.objects.bulk_create(Artifact(digest) for digest in (HIGH, LOW, MIDDLE))
    digests = Artifact.objects.order_by("digest").values_list("digest", flat=True)
    assert list(digests.filter(digest__gt=LOW)) == [MIDDLE, HIGH]
    assert list(digests.filter(digest__range=digests_beginning("999"))) == [MIDDLE]
    assert list(digests.filter(digest__in=[HIGH, *NO_DIGESTS, "\0", "\ud800"])) == [HIGH]
    beginnings = {"sha256:9": [MIDDLE], HIGH: [HIGH], "sha": [LOW, MIDDLE, HIGH], "9": [], "sha256:%": []}
    assert {each: list(digests.filter(digest__startswith=each)) for each in beginnings} == beginnings
    assert digests.aggregate(lowest=LowestDigest("digest")) == {"lowest": LOW}


def test_a_query_for_part_of_the_text_is_refused():
    with pytest.raises(FieldError):
        Artifact.objects.filter(digest__contains="99")


@pytest.mark.postgresql
@pytest.mark.django_db
def test_the_migration_encodes_as_the_field_does():
    texts = [LOW, HIGH, *NO_DIGESTS]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {DIGEST_BYTES_IN_SQL.format(column='given')} FROM unnest(%s::text[]) given", [texts])
        assert [stored for (stored,) in cursor.fetchall()] == list(map(digest_bytes, texts))


@pytest.mark.django_db
def test_the_migration_leaves_the_constraints_and_indexes_that_the_models_declare():
    for model in apps.get_app_config("runs").get_models():
        with connection.cursor() as cursor:
            found = connection.introspection.get_constraints(cursor, model._meta.db_table)
        checked = {field.column for field in model._meta.fields if field.is_relation and field.db_constraint}
        assert {each["columns"][0] for each in found.values() if each["foreign_key"]} == checked, model
        assert {index.name for index in model._meta.indexes} <= found.keys(), model
