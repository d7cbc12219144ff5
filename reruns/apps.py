from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class RerunsConfig(AppConfig):
    name = "reruns"

    def ready(self) -> None:
        from accounts.personal_data import HOLDINGS
        from attestations.moderators import PERMISSIONS
        from reruns import personal_data
        from reruns.display import sections
        from reruns.results import linking
        from reruns.results import verify as audits
        from runs.hooks import AFTER_PUBLISHING, CATALOG_CHECKS
        from runs.sections import SECTIONS

        SECTIONS.insert(0, sections.RERUNS)
        HOLDINGS.append(personal_data.REQUESTS)
        AFTER_PUBLISHING[linking.SOURCE.slug] = linking.link_new_reruns
        CATALOG_CHECKS.append(audits.find_differences)
        PERMISSIONS.extend(["reruns.queue_job", "reruns.view_job", "reruns.view_runner"])
        post_migrate.connect(_watch_jobs, sender=self)


def _watch_jobs(sender: AppConfig, using: str, **kwargs: Any) -> None:
    from runs.page_cache import watch

    watch(sender.get_model("Job"), using, ["state"])
