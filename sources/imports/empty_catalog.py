"""Gives a new site something to show."""

from collections.abc import Callable
from pathlib import Path

from runs.catalog.transactions import writing
from runs.models import CatalogState, Run
from sources.imports.importing import import_source
from sources.imports.options import resolve_options
from sources.imports.publishing import publish_reading
from sources.kit.reader import Progress, ReadError, no_progress

STARTER = Path(__file__).parents[1] / "starter" / "catalog.jsonl"


def fill_empty_catalog(*, offline: bool, say: Callable[[str], None], progress: Progress = no_progress) -> None:
    if Run.objects.exists():
        return
    if not offline:
        say("The catalog is empty. Importing KernelBench from upstream.")
        try:
            report = import_source("kernelbench", progress=progress)
        except ReadError as error:
            say(f"Could not import KernelBench: {error}")
        else:
            say(f"Imported KernelBench: {report.summary()}.")
    if not Run.objects.exists():
        say(f"Loaded the starter catalog, a sample of {load_starter():,} real KernelBench runs.")
        say("For the rest, run `import_source kernelbench` when upstream can be reached.")


def load_starter() -> int:
    options = resolve_options("manifests", str(STARTER))
    with writing():
        outcome = publish_reading(options, options.read(no_progress)).outcome
        size = outcome.published + outcome.unchanged
        CatalogState.objects.update(sample_size=size)
    return size
