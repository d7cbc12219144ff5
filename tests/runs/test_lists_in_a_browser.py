"""Pages from the test client, shown in Chromium."""

from contextlib import contextmanager
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from runs.models import Project
from tests.support.browser import launch_chromium
from tests.support.entries import manifest, publish_run
from tests.support.needs import PROJECT

pytestmark = [pytest.mark.django_db, pytest.mark.any_database]
SITE = "http://localhost"


@contextmanager
def browsing(client, paths):
    """The pages are made first, since the ORM cannot be used while the browser is open."""
    pages = {SITE + path: client.get(path).text for path in paths}

    def answer(route):
        address = unquote(route.request.url)
        if "/static/" in address:
            route.fulfill(path=PROJECT / address.removeprefix(f"{SITE}/"))
        else:
            route.fulfill(body=pages[address], content_type="text/html; charset=utf-8")

    with launch_chromium() as browser:
        page = browser.new_page()
        page.route("**/*", answer)
        yield page


def test_after_back_the_picker_and_the_filter_name_what_the_page_shows(client):
    first, second = (publish_run(size=size).group.get_absolute_url() for size in (8, 16))
    with browsing(client, [first, second, "/runs", "/runs?filter=kernel"]) as page:
        page.goto(SITE + first)
        page.get_by_label("Workload").select_option(label="n = 16")
        page.get_by_role("button", name="Show").click()
        expect(page.locator("#ranking + p")).to_contain_text("n = 16")
        page.go_back()
        expect(page.locator("#ranking + p")).to_contain_text("n = 8")
        expect(page.locator("option:checked")).to_have_text("n = 8")

        page.goto(f"{SITE}/runs")
        page.get_by_label("Filter this table").fill("kernel")
        page.get_by_role("button", name="Filter").click()
        page.wait_for_url("**filter=kernel")
        page.go_back()
        expect(page.get_by_label("Filter this table")).to_have_value("")


def test_no_list_scrolls_sideways_however_long_its_names(client):
    name = "unbroken_" * 9
    project = manifest("SoftwareProject", name, {"name": name})
    run = publish_run(name=name, operation=name, gpu=name, project=project, std=900_000)
    paths = ["/runs", "/records", "/operations", "/implementations", "/projects", "/gpus", f"/runs?filter={name}"]
    paths += [
        each.get_absolute_url() for each in (run.implementation, run.operation, run.device, Project.objects.get())
    ]
    paths.append(f"{run.operation.get_absolute_url()}/cases")
    with browsing(client, paths) as page:
        for path in paths:
            page.goto(SITE + path)
            for width in (1280, 375):
                page.set_viewport_size({"width": width, "height": 700})
                assert page.evaluate("document.documentElement.scrollWidth") == width, path
