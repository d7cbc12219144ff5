"""Who is named for a submitted run. It is stored beside the runs, so that a deleted account can lose it."""

from runs.catalog.transactions import writing
from runs.models import Credit, PublicExport


def remove_credit(owner: str) -> None:
    # The row stays, so that restoring an older export does not bring the name back.
    with writing():
        if Credit.objects.filter(owner=owner).update(name=""):
            PublicExport.objects.all().delete()
