"""Invented KernelBench evaluations, published in each of the ways that a site allows."""

from django.test import Client

from runs.models import Run
from sources.evaluations.headings import headings
from sources.imports.options import ImportOptions
from sources.imports.publishing import publish_reading
from sources.kit.reader import no_progress
from tests.sources.kernelbench_files.files import ANSWERS, write_evaluation, write_timings
from tests.sources.projects.steps import API, send
from tests.support.submissions import as_file


def address_of(author):
    (heading,) = headings(Run.objects.filter(implementation__version=author))
    return heading.get_absolute_url()


def import_evaluation(folder, author, results, **settings):
    """Gives its address."""
    _import("kernelbench-eval", write_evaluation(folder, results), implementation=author, **settings)
    return address_of(author)


def import_timings(folder, milliseconds, name="baseline_time_torch.json", **settings):
    """`milliseconds` are by the problem's file name."""
    _import("kernelbench-timing", write_timings(folder, milliseconds, name), **settings)


def _import(reader, path, **settings):
    options = ImportOptions(reader, str(path), ANSWERS | settings)
    publish_reading(options, options.read(no_progress))


def send_from_ci(headers, author, results, commit, **settings):
    """With the key of a trusted project. Gives its address."""
    data = ANSWERS | {"implementation": author, "licence": "MIT", "commit": f"{commit:07x}"} | settings
    draft = Client().post(API, {"file": as_file(results, "eval_results.json"), **data}, headers=headers).json()
    assert send(headers, draft)["state"] == "published"
    return address_of(author)
