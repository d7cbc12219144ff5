"""The tables that grow with every run have foreign keys without constraints, and `verify_catalog` checks those.

PostgreSQL checks a constraint row by row as a transaction ends, which cost an import about 75 µs a run.
"""

from typing import Any

from django.apps import apps
from django.db import models


def unchecked_keys() -> list[Any]:
    """Those whose row must exist, though the database does not see to it."""
    fields: list[Any] = [field for model in apps.get_app_config("runs").get_models() for field in model._meta.fields]
    keys = [field for field in fields if field.is_relation and field.remote_field.on_delete is models.PROTECT]
    return [key for key in keys if not key.db_constraint]
