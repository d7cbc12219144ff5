"""The home page's picture, its forms, and the ways from it to an answer."""

from dataclasses import replace
from urllib.parse import urlencode, urljoin

import pytest

from runs.catalog.lifecycle import append_event
from runs.models import Run
from runs.publish import publish
from runs.queries import gpu_overview, shown_leaders
from runs.queries.fastest_known import selections
from sources.imports.empty_catalog import load_starter
from tests.support.entries import make_entry, publish_run
from tests.support.primitives import H100_SLUG, gemm, make_case_entry, publish_case
from tests.support.web import page, words

pytestmark = pytest.mark.django_db

# Its 2 * 8192³ FLOPs take an H100 1.111 ms at the least.
LARGE, LARGER, SMALL = gemm(8192, 8192, 8192), gemm(16384, 8192, 8192), gemm(64, 64, 64)


def text_of(element):
    return " ".join(element.get_text().split())


def row_with(shown, text):
    return next(row for row in shown.select("tbody tr") if text in text_of(row))


class Newcomer:
    """Knows no address but the home page's. A step is a link followed or a form sent."""

    def __init__(self, client):
        self.client, self.address, self.steps = client, "", -1
        self.open("/")

    def open(self, address):
        reply = self.client.get(urljoin(self.address, address), follow=True)
        self.address, self.page = reply.wsgi_request.get_full_path(), page(reply).main
        self.steps += 1

    def follow(self, text, within=None):
        self.open(next(link for link in (within or self.page).select("a") if text in text_of(link))["href"])

    def answer(self, question, *choices):
        form, fields = self.page.find("h2", string=lambda text: text and question in text).parent.form, {}
        for menu in form.select("select"):
            chosen = [each for each in menu.select("option") if any(choice in each.text for choice in choices)]
            fields[menu["name"]] = (chosen or menu.select("[selected]") or menu.select("option"))[0]["value"]
        self.open(f"{form['action']}?{urlencode(fields)}")


@pytest.mark.any_database
def test_a_newcomer_gets_three_answers_from_the_starter_in_three_steps_each(client):
    load_starter()

    visitor = Newcomer(client)
    visitor.answer("What does my model need?", "Llama 3.1 8B", "H100", "decode")
    visitor.open(row_with(visitor.page, "Decode attention").select_one("a[href^='/runs/']")["href"])
    rivals = Run.objects.filter(operation="serving-attention-decode", external_id__contains="batch=64,context=4096")
    assert visitor.address == rivals.order_by("latency_ns")[0].get_absolute_url()
    assert "H100" in text_of(visitor.page) and visitor.steps <= 3

    visitor = Newcomer(client)
    visitor.follow("B200", within=visitor.page.find("ul", {"aria-label": "GPU"}))
    visitor.follow("80%", within=row_with(visitor.page, "GEMM, fp8"))
    assert all(each in text_of(visitor.page) for each in ("B200", "fp8", "65536", "80%")) and visitor.steps <= 3

    visitor = Newcomer(client)
    visitor.answer("Which kernel should I use?", "RMSNorm", "A100")
    visitor.open(visitor.page.select_one("a[href^='/runs/']")["href"])
    for expected in ("A100", "Rank 1", "pip install", "import LigerRMSNorm"):
        assert expected in text_of(visitor.page)
    assert visitor.steps <= 3


def test_a_row_gives_the_leader_and_the_shares_of_shapes_too_large_for_the_cache(client, monkeypatch):
    best = publish_case(LARGE, 1_389_000, "Second")
    for case, latency, maker in [
        *((LARGE, 2_000_000, "First"), (LARGER, 5_556_000, "First"), (LARGER, 6_000_000, "Second")),
        *(
            (SMALL, 3_000, "First"),
            (SMALL, 4_000, "Second"),
            (gemm(8192, 8192, 8192, pass_name="backward"), 10**7, "X"),
        ),
    ]:
        publish_case(case, latency, maker)
    small = Run.objects.get(latency_ns=3_000)
    append_event(Run, [best.id, small.id], "disputed", "It may cache")
    for address in ("/", f"/gpus/{H100_SLUG}"):
        (row,) = page(client.get(address)).select(".overview tbody tr")
        assert [text_of(cell) for cell in row.select("td.num, td.leader")] == [
            "60%",
            "80% disputed",
            "First wins 2 of 3 disputed",
        ]
        labels = sorted(text_of(title) for title in row.select(".dot title"))
        assert [label.partition(" of the floor")[0] for label in labels] == [
            "First: 5.56 ms, 40%",
            "Second: 1.39 ms, 80%",
        ]
        assert "disputed" in labels[1]
    monkeypatch.setattr(shown_leaders, "RECORDS_ON_HOME_PAGE", 0)
    on_the_home_page = next(place for place in shown_leaders.PLACES if place.reason == "is on the home page")
    assert list(Run.objects.filter(on_the_home_page.runs(selections()))) == [best]


def test_a_dispute_shows_on_a_dot_that_is_neither_the_best_nor_the_leaders(client):
    publish_case(LARGE, 1_389_000, "First")
    publish_case(LARGE, 2_000_000, "Second")
    append_event(Run, [publish_case(LARGER, 5_556_000, "Second").id], "disputed", "It may cache")
    assert "Some dots: disputed" in text_of(page(client.get("/")).select_one(".overview tbody th"))


def test_a_row_draws_a_sample_and_the_best_and_no_dot_is_a_tab_stop(client, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr(gpu_overview, "SAMPLE_SIZE", 3)
    publish([make_case_entry(gemm(8192 + n, 8192, 8192), 1_389_000 + n * 10**6, f"Maker {n}") for n in range(12)])
    with django_assert_max_num_queries(13):
        dots = page(client.get("/")).select(".overview .plot a")
    assert len(dots) in (3, 4) and {dot["tabindex"] for dot in dots} == {"-1"}
    assert any("Maker 0: 1.39 ms, 80%" in dot.text for dot in dots)


@pytest.mark.any_database
def test_the_page_says_why_it_has_nothing_to_draw(client):
    publish_run()
    assert "nothing to compare across sources" in words(client.get("/"))
    publish_case(SMALL, 3_000)
    assert "No limit is known for these shapes" in words(client.get("/"))
    publish_case(LARGE, gpu="Invented X1")
    assert "No limit is known" in words(client.get("/?gpu=invented-x1"))
    assert "no run of a primitive on such a GPU" in words(client.get("/?gpu=another"), 404)
    assert "no such primitive" in words(client.get("/pick-primitive?primitive=//elsewhere.example"), 404)


def test_operations_are_listed_in_the_order_of_their_titles(client):
    titles = {"a-first-slug": "Zeta", "m-middle-slug": "beta 10", "z-last-slug": "Beta 9"}
    entries = []
    for slug, title in titles.items():
        entry = make_entry(operation=slug)
        metadata = entry.operation.metadata.model_copy(update={"title": title})
        entries.append(replace(entry, operation=entry.operation.model_copy(update={"metadata": metadata})))
    publish(entries)
    rows = page(client.get("/operations")).select(".list tbody tr")
    assert [row.a.text for row in rows] == ["Beta 9", "beta 10", "Zeta"]
    assert "z-last-slug" in rows[0].a["href"]
