import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.any_database


def open_a_run(page, url):
    page.goto(url)
    page.get_by_label("Operation, model, GPU").fill("level1/71")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("link", name="conv transposed 2D").first.click()
    page.get_by_role("link", name="torch.compile (inductor)").first.click()
    expect(page.locator(".figure")).to_contain_text("1.60 ms")


@pytest.mark.parametrize("javascript", [True, False])
def test_a_newcomer_gets_from_the_home_page_to_a_comparison_on_a_phone(starter_server, browser, javascript):
    page = browser.new_page(java_script_enabled=javascript, viewport={"width": 375, "height": 700})
    open_a_run(page, starter_server.url)
    page.get_by_text("Show manifest").click()
    expect(page.get_by_role("region", name="Manifest", exact=True)).to_contain_text("BenchmarkRun")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    expect(page.get_by_role("button", name="Copy digest")).to_have_count(int(javascript))
    page.get_by_role("link", name="Compare with #1").click()
    expect(page.locator(".notice")).to_contain_text("as fast as torch.compile")


def test_the_copy_button_copies_the_citation(starter_server, browser):
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    open_a_run(page, starter_server.url)
    page.locator("summary", has_text="BibTeX").click()
    page.get_by_role("button", name="Copy BibTeX").click()
    expect(page.get_by_role("button", name="Copy BibTeX")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("@misc{")
    assert page.url in copied


def test_a_run_page_weighs_at_most_25_kb_in_4_requests(starter_server, browser):
    first = browser.new_page()
    open_a_run(first, starter_server.url)
    page, requests, errors = browser.new_page(), [], []
    page.on("requestfinished", lambda request: requests.append(request))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(first.url, wait_until="networkidle")
    # A headless browser does not always ask for the icon, so it is counted here.
    icon = page.locator("link[rel=icon]").get_attribute("href")
    sizes = [request.sizes() for request in requests if not request.url.endswith(icon)]
    assert len(sizes) + 1 <= 4
    weight = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes)
    assert weight + len(starter_server.get(icon).body) <= 25_000
    assert errors == []
