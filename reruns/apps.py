from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class RerunsConfig(AppConfig):
    name = "reruns"

    def ready(self) -> None:
        from accounts.personal_data import ACCOUNT_SECTIONS
        from attestations.moderators import PERMISSIONS
        from reruns import parties, personal_data
        from reruns.display import sections, wanted
        from reruns.offers.personal_data import OFFERS
        from reruns.results import doubts, linking, verify
        from runs.hooks import (
            AFTER_PUBLISHING,
            BEFORE_RANKING,
            CATALOG_CHECKS,
            DERIVATIONS,
            DERIVING_PACKAGES,
            PARTY_FINDERS,
        )
        from runs.sections import SECTIONS, WANTED_SECTIONS

        SECTIONS.insert(0, sections.RERUNS)
        WANTED_SECTIONS.insert(0, wanted.TO_CHECK)
        ACCOUNT_SECTIONS.extend([personal_data.REQUESTS, OFFERS])
        AFTER_PUBLISHING[linking.SOURCE.slug] = linking.link_new_reruns
        BEFORE_RANKING.append(doubts.doubt_changes_around)
        DERIVATIONS.append(verify.rerun_changes)
        DERIVING_PACKAGES.extend(["reruns.results", "sources.readers.runner_result"])
        CATALOG_CHECKS.append(verify.damaged_results)
        PARTY_FINDERS.append(parties.submitters_of_originals)
        PERMISSIONS.extend(["reruns.queue_job", "reruns.view_job", "reruns.view_runner"])
        post_migrate.connect(_watch_what_run_pages_show, sender=self)


def _watch_what_run_pages_show(sender: AppConfig, using: str, **kwargs: Any) -> None:
    from runs.page_cache import watch

    watch(sender.get_model("Job"), using, ["state"])
    watch(sender.get_model("Rerun"), using)
    watch(sender.get_model("RecordedInput"), using)
    shown = ["name", "public_key", "model_key", "retired_at", "revoked_at", "revocation_reason"]
    watch(sender.get_model("Runner"), using, shown)
