"""A small catalog with one of everything that a public page can show, and the addresses of its cached pages."""

from itertools import product

from django.urls import get_resolver, reverse

from attestations.models import Note
from runs.catalog.lifecycle import retract
from runs.catalog.public_export import make_public_export
from runs.citing.storing import citable_table, cite
from runs.models import Device, Implementation, Operation, Project, Run, Source
from runs.models.cited import CitedTable
from runs.publish import publish
from sources.evaluations.headings import headings
from sources.leaderboards.finding import all_boards
from sources.leaderboards.shown import ShownBoard
from tests.support.cast import signed_in
from tests.support.commits import publish_commit
from tests.support.entries import manifest, publish_run
from tests.support.primitives import GEMM, make_case_entry
from tests.support.reruns import FakeRunner, make_result, publish_measured, queue
from tests.support.shown_boards import results_of
from tests.support.submissions import published


def fill_site():
    project = manifest("SoftwareProject", "Invented kernels", {"name": "Invented kernels"})
    publish_run(100_000, "Old", external_id="a", project=project)
    publish_run(90_000, "New", external_id="a", observed="2026-02-01T00:00:00.000Z", project=project)
    publish_run(200_000, "Baseline", baseline=True, samples=b"[200]")
    retract(publish_run(300_000, "Retracted"), "Wrong")
    publish([make_case_entry(GEMM, 50_000, "Elm"), make_case_entry(GEMM, 60_000, "Ash")])
    measured, author = publish_measured(), signed_in()
    FakeRunner().rerun(measured)
    queue(measured)
    Note.objects.create(run=measured, author=author.user, kind="reproduced", body="It holds")
    published(author, make_result(problem="class Model: 'submitted'"))
    published(author, results_of({1: 1.0}), "eval_results.json", level="1", dtype="fp32", implementation="Agent")
    publish_commit(1, [1000])
    cite(citable_table("ranking", measured.group_id), "a visitor")
    make_public_export()


def cached_routes():
    def routes(resolver):
        for pattern in resolver.url_patterns:
            yield from routes(pattern) if hasattr(pattern, "url_patterns") else [pattern]

    return [route for route in routes(get_resolver()) if getattr(route.callback, "is_cacheable", False)]


def addresses_of(route):
    """Among them, some that the route answers with a page."""
    if route.name in ("leaderboard", "leaderboard_entry"):
        for shown in ShownBoard.each(all_boards()):
            yield shown.address if route.name == "leaderboard" else shown.address_of(shown.board.entries[0])
        return
    ids = list(Run.objects.values_list("id", flat=True))
    named = (Device, Implementation, Operation, Project, Source)
    slugs = [slug for model in named for slug in model.objects.values_list("slug", flat=True)]
    slugs += [heading.slug for heading in headings(Run.objects.all())]
    values = {
        "reference": ids,
        "slug": {"primitive": ["gemm"], "model": ["llama-3.1-8b"]}.get(route.name, slugs),
        "case": Run.objects.of_projects().values_list("history_key", flat=True),
        "key": CitedTable.objects.values_list("id", flat=True),
        "extension": ["bib"],
        "number": [0, 1],
        "section": ["pages", "runs-0", "runs-1"],
    }
    queries = {
        "search": ["", "?q=doubling+h100", "?q=softmax", "?q=nothing+like+it"],
        "primitive": ["", "?m=64&n=4096&k=4096"],
        "pasted_model": [
            "?architecture=llama&layers=2&hidden=64&heads=4&kv_heads=4&head_dim=16&intermediate=8&vocabulary=9"
        ],
        "compare": ["", "?" + "&".join(f"run={each}" for each in ids)],
    }
    names = list(route.pattern.regex.groupindex)
    for chosen in product(*(values[name] for name in names)):
        path = reverse(route.name, kwargs=dict(zip(names, chosen, strict=True)))
        yield from (path + query for query in queries.get(route.name, [""]))
