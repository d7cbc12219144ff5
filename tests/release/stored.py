"""Looking into a site's database: with SQL, and with this process's own models and test client."""

import json
from contextlib import contextmanager
from functools import partial

from django.apps import apps
from django.conf import global_settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection, connections
from django.test import override_settings

from kernelindex.environment import database_from
from kernelindex.lib.db.encoded_text import EncodedTextField
from reruns.models import Rerun
from runs.models import Run

SECRET_KEY = "test-secret-key-of-a-pinned-site"
_RUN_FACTS = (
    "digest",
    "group_id",
    "operation_id",
    "implementation__slug",
    "rank",
    "evidence",
    "holds_record",
    "is_retracted",
    "superseded_by",
)


@contextmanager
def attached(site):
    """Makes the site's database this process's default one, with the site's secret key and real password hashes."""
    database = database_from(site.env["DATABASE_URL"] or "", site.data_dir)
    own = connections["default"]
    connections["default"] = type(own)(connections.configure_settings({"default": database})["default"])
    ContentType.objects.clear_cache()
    try:
        with override_settings(SECRET_KEY=SECRET_KEY, PASSWORD_HASHERS=global_settings.PASSWORD_HASHERS):
            yield
    finally:
        connection.close()
        connections["default"] = own
        ContentType.objects.clear_cache()


def catalog():
    """By id: what each run is, where it stands and, for a rerun, its verdict."""
    runs = {str(run_id): [*facts] for run_id, *facts in Run.objects.order_by("id").values_list("id", *_RUN_FACTS)}
    verdicts = {str(run_id): verdict for run_id, verdict in Rerun.objects.order_by("run").values_list("run", "verdict")}
    return json.loads(json.dumps({"columns": _RUN_FACTS, "runs": runs, "verdicts": verdicts}, default=str))


def tables():
    """By table: its rows, each a dict by column."""
    found, decoders = {}, _decoders()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT * FROM "{table}"')
            columns = [column[0] for column in cursor.description]
            readers = [decoders.get((table, column), _plain) for column in columns]
            found[table] = [
                {column: read(value) for column, read, value in zip(columns, readers, row, strict=True)}
                for row in cursor.fetchall()
            ]
    # A release kept this text in each run's row.
    words = {row["id"]: row["metadata"] for row in found.get("runs_environmentwords", ())} | {None: ""}
    for run in found["runs_run"]:
        if "environment_words_id" in run:
            run["environment_metadata"] = words[run["environment_words_id"]]
    return found


def _decoders():
    """By table and column, for those that a release stored as text and that are bytes today."""
    found = {}
    for field in (field for model in apps.get_models() for field in model._meta.fields):
        stored_as = field.target_field if field.is_relation else field
        if isinstance(stored_as, EncodedTextField):
            decode = partial(stored_as.from_db_value, expression=None, connection=None)
            found[field.model._meta.db_table, field.column] = decode
    return found


def _plain(value):
    """PostgreSQL reorders the keys of a JSON column, so one that has been through it is compared as JSON."""
    if isinstance(value, memoryview):
        return bytes(value)
    if isinstance(value, str) and value.startswith(('{"', '["', "[{")) and '": ' in value[:200]:
        return json.dumps(json.loads(value), sort_keys=True)
    return value
