from typing import Any

from django.apps import AppConfig
from django.db import connection
from django.db.models.signals import post_migrate


class SourcesConfig(AppConfig):
    name = "sources"

    def ready(self) -> None:
        from accounts.personal_data import HOLDINGS
        from runs.sections import SECTIONS
        from sources.submissions.sections import SUBMISSIONS, SUBMITTER

        SECTIONS.append(SUBMITTER)
        HOLDINGS.append(SUBMISSIONS)
        post_migrate.connect(_add_upstreams, sender=self)


def _add_upstreams(**kwargs: Any) -> None:
    from sources.imports.options import add_new_upstreams
    from sources.models import Upstream

    if Upstream._meta.db_table in connection.introspection.table_names():
        add_new_upstreams()
