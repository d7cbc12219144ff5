"""The pages and API routes of primitives, over one small catalog of invented runs."""

import csv
import io
from unittest.mock import patch

import pytest
from jsonschema import Draft202012Validator

from runs.catalog.lifecycle import retract
from runs.models import Run
from runs.publish import publish
from runs.queries.fastest_known import selections
from runs.queries.shown_leaders import PLACES
from runs.vocabulary.primitives import PRIMITIVES
from tests.support.primitive_pages import publish_primitives
from tests.support.primitives import GEMM, fastest_known, gemm, make_case_entry
from tests.support.shared_catalog import shared_catalog
from tests.support.web import page

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("primitive pages")]
ONE_SHAPE = "/primitives/gemm?gpu=h100&m=64&n=4096&k=4096"


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker):
    with shared_catalog(django_db_blocker, publish_primitives):
        yield


def text(node):
    return " ".join(node.text.split())


def texts(shown, selector):
    return [text(node) for node in shown.select(selector)]


def test_the_list_has_every_primitive_with_its_gpus_and_leaders_or_with_what_to_do(client):
    shown = page(client.get("/primitives"))
    assert {f"/primitives/{slug}" for slug in PRIMITIVES} <= {link["href"] for link in shown.main("a")}
    assert texts(shown, ".primitives tbody tr:first-child td") == [
        "B200 H100 80GB HBM3 H100 PCIe From Invented for tests",
        "6 shapes",
        "Elm 5 disputed in 1 Ash 1 of 6 contested cases",
    ]
    assert "Softmax" in texts(shown, "#unmeasured ~ dl dt")
    assert "no result for it yet" in text(page(client.get("/primitives/softmax")).main)


def test_the_page_first_says_who_leads_by_how_much_and_where_its_code_is(client):
    shown = page(client.get("/primitives/gemm"))
    # The geometric mean of 2, 3.6 and 4.
    assert texts(shown, ".sentence") == [
        "Elm is the fastest in 3 of 4 contested shapes. In those it is on average 3.07× as fast as the runner-up."
    ]
    answer = shown.select_one(".verdict")
    assert "In 1 of its wins, the runs come from several comparison groups" in text(answer)
    assert answer.find("a", string="Get its code")["href"] == fastest_known(GEMM).best.implementation.get_absolute_url()
    assert texts(shown, ".leaders tbody th") == [
        "Elm disputed in 1",
        "Ash",
        "Yew (submitted) submitter's own machine in 1",
    ]


def test_the_distance_from_each_limit_leaves_out_what_fits_in_cache(client):
    compute, memory = texts(page(client.get("/primitives/gemm")), ".limit")
    assert compute.startswith("84% of the estimated floor, at best among 2 compute-bound shapes; their mean is 57%")
    assert "Ash reaches 827.8 TFLOP/s of a peak of 989.5 TFLOP/s at m = 4096" in compute
    assert memory.startswith(
        "82% of the estimated floor, at best in the one memory-bound shape too large for the cache"
    )
    (fp8,) = texts(page(client.get("/primitives/gemm?gpu=b200&dtype=fp8")), ".limit")
    assert fp8.startswith("30%")
    assert "Another variant, block scales, reaches 61%, with Ash." in fp8
    assert texts(page(client.get("/primitives/gemm?gpu=b200&dtype=fp8&k=4096")), ".limit") == [fp8]


def test_with_no_rival_the_page_says_so_and_gives_the_peak_memory_of_the_whole_step(client):
    answer = text(page(client.get("/primitives/geglu")).select_one(".verdict"))
    assert "Elm has no rival: it is the only maker measured in these 2 shapes." in answer
    assert "Peak memory in the forward and backward pass: 4.00 GiB for Ash, 1.00 GiB for Elm." in answer
    assert texts(page(client.get("/primitives/geglu?pass=full")), ".ranking")[0] == (
        "1 Ash 300.0 µs 4.00 GiB 2 Elm 400.0 µs 1.00 GiB"
    )


def test_groups_stand_side_by_side_and_are_ranked_apart(client):
    shown = page(client.get("/primitives/gemm?m=64"))
    assert texts(shown, ".shapes tbody tr:first-child .method") == [
        "1 Elm 25.0 µs 2 Ash 200.0 µs – Crashed 1.00 µs incorrect numerical",
        "1 Oak 90.0 µs",
    ]
    assert texts(shown, "#methods + dl b") == ["Unlike A:"]
    assert "harness: Another harness, not Test harness" in texts(shown, "#methods + dl dd")[1]
    assert "In these rows, m = 64 · n = 4096." in text(shown.caption)


def test_one_shape_has_its_fastest_known_every_group_and_other_gpus(client):
    shown = page(client.get(page(client.get("/primitives/gemm?m=64")).select_one(".shapes tbody th a")["href"]))
    assert "25.0 µs Elm is 3.60× as fast as the runner-up, Oak, which is ranked apart." in texts(shown, ".answer")[0]
    assert [texts(table, "td.rank") for table in shown.select(".standings")] == [["1", "2", "–"], ["1"]]
    assert [texts(row, "th, td")[:4] for row in shown.select(".on-gpus tbody tr")] == [
        ["B200 Ash", "Ash", "12.5 µs", "2.00×"],
        ["H100 80GB HBM3 Elm", "Elm", "25.0 µs", "1.00×"],
        ["H100 PCIe Elm", "Elm", "70.0 µs", "0.36×"],
    ]


def test_charts_draw_only_runs_that_may_lead_with_their_warnings(client):
    along_m, every_shape = page(client.get("/primitives/gemm")).select(".plots figure")
    assert texts(along_m, ".legend li") == ["Ash", "Elm", "Oak (timed another way)", "Yew (submitted)"]
    labels = texts(every_shape, ".dot title")
    assert len(labels) == 5
    assert [label.endswith("m = 1 · n = 4096 · k = 4096 · disputed") for label in labels].count(True) == 1
    with patch("runs.queries.primitives.samples.MOST_DOTS", 3):
        assert "a sample of 3 of the 5 shapes" in text(page(client.get("/primitives/gemm")).main)


def test_a_line_that_leaves_out_shapes_says_so(client):
    assert texts(page(client.get("/primitives/gemm")), ".plots figcaption p")[0].startswith("At n = 4096")
    with patch("runs.queries.primitives.samples.MOST_SHAPES_ON_A_LINE", 2):
        caption = texts(page(client.get("/primitives/gemm")), ".plots figcaption p")[0]
    assert caption.startswith("A sample of 2 of the 4 shapes at n = 4096")


@pytest.mark.any_database
@pytest.mark.parametrize("start", [ONE_SHAPE, "/primitives/gemm?gpu=b200&dtype=fp8", "/primitives/geglu"])
def test_every_choice_leads_to_results_and_names_what_else_it_changes(client, start):
    for link in page(client.get(start)).select(".choices .chips a:not([aria-current])"):
        shown = page(client.get(link["href"]))
        assert not shown.select(".notice.warn:-soup-contains('has no result')")
        label, _, changes = text(link).partition(" · ")
        assert {label, *filter(None, changes.split(", "))} - {"other shapes"} <= set(texts(shown, "[aria-current]"))
        assert ("other shapes" in changes) == (start == ONE_SHAPE and "m=64" not in link["href"])


@pytest.mark.parametrize(
    ("query", "notice", "shown_instead"),
    [
        ("gpu=mi300x", "for mi300x.", "H100 80GB HBM3"),
        ("gpu=b200&dtype=fp16", "for B200 · fp16.", "B200"),
        ("gpu=h100&m=65&n=4096&k=4096", "k = 4096. The nearest case has m = 64, not 65.", "H100 80GB HBM3"),
    ],
)
def test_what_nobody_measured_is_said_on_the_page_and_is_empty_for_programs(client, query, notice, shown_instead):
    shown = page(client.get(f"/primitives/gemm?{query}"))
    assert notice in texts(shown, ".notice.warn")[0]
    assert texts(shown, ".choices [aria-current]")[0] == shown_instead
    assert not shown.select(".downloads")
    assert client.get(f"/primitives/gemm?{query}&format=json").json() == []
    reply = client.get(f"/api/v1/primitives/gemm?{query}").json()
    assert (reply["selection"], reply["leaders"], reply["shapes"], len(reply["selections"])) == (None, [], [], 5)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", "1/4096 64/4096 64/16384 4096/4096 8192/4096"),
        ("sort=-shape&k=4096", "8192/4096 4096/4096 64/4096 1/4096"),
        ("sort=floor_share", "8192/4096 64/4096 1/4096 64/16384 4096/4096"),
        ("sort=-lead", "64/16384 64/4096 1/4096 4096/4096 8192/4096"),
        ("leader=Elm&sort=-latency_ns", "64/16384 64/4096 1/4096"),
        ("filter=elm+16384", "64/16384"),
    ],
)
def test_pages_files_and_the_api_give_the_same_shapes_in_the_same_order(client, query, expected):
    on_pages, from_api, link, cursor = [], [], {"href": f"?{query}"}, ""
    with patch("runs.pages.primitives.table.SHAPES_PER_PAGE", 3):
        while link:
            shown = page(client.get("/primitives/gemm" + link["href"]))
            on_pages += [each["href"] for each in shown.select(".shapes tbody th > a")]
            link = shown.find(rel="next")
    while cursor is not None:
        reply = client.get(f"/api/v1/primitives/gemm?{query}&limit=2&cursor={cursor}").json()
        from_api, cursor = from_api + [shape["url"] for shape in reply["shapes"]], reply["nextCursor"]
    rows = list(csv.DictReader(io.StringIO(client.get(f"/primitives/gemm?{query}&format=csv").text)))
    assert [f"{row['m']}/{row['k']}" for row in rows] == expected.split()
    assert [row["url"] for row in rows] == from_api == [f"http://testserver{path}" for path in on_pages]


def test_the_api_gives_leaders_and_each_shapes_runs_as_it_describes_them(client):
    description = client.get("/api/v1/openapi.json").json()

    def described(route, path):
        response = client.get(path, headers={"Origin": "https://elsewhere.example"})
        assert response["Access-Control-Allow-Origin"] == "*"
        schema = description["paths"][route]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        Draft202012Validator(schema | {"components": description["components"]}).validate(response.json())
        return response.json()

    listed = described("/api/v1/primitives", "/api/v1/primitives")["primitives"]
    assert [each["slug"] for each in listed] == list(PRIMITIVES)
    assert (listed[0]["shapes"], listed[0]["cases"], listed[0]["contested"]) == (6, 10, 6)
    reply = described("/api/v1/primitives/{slug}", "/api/v1/primitives/gemm?gpu=H100+SXM&dtype=bfloat16&k=4,096")
    assert (reply["selection"]["gpu"]["slug"], reply["selection"]["shapes"]) == ("nvidia-h100-80gb-hbm3", 4)
    assert [(each["maker"], each["cases"], each["warnings"]) for each in reply["leaders"]] == [
        ("Elm", 2, {"disputed": 1}),
        ("Ash", 1, {}),
        ("Yew (submitted)", 1, {"own_machine": 1}),
    ]
    disputed, _, square, alone = reply["shapes"]
    assert [notice["code"] for notice in disputed["fastest"]["notices"]] == ["disputed"]
    assert (square["fastest"]["latencyNs"], square["runnerUp"]["maker"]) == (166_026, "Elm")
    assert (square["roofline"]["flops"], round(square["roofline"]["fraction"], 2)) == (137_438_953_472, 0.84)
    assert (alone["runnerUp"], alone["lead"]) == (None, None)


@pytest.mark.any_database
@pytest.mark.parametrize(
    "query",
    [
        "gpu=banana",
        "dtype=fp7",
        "pass=sideways",
        "variant=shiny",
        "m=-1",
        "m=0",
        "k=²",
        "hidden=8",
        "sort=x",
        "cursor=x",
    ],
)
def test_a_bad_parameter_is_named_in_a_400(client, query):
    name = query.partition("=")[0]
    assert f"{name}: " in text(page(client.get(f"/primitives/gemm?{query}"), 400).main)
    reply = client.get(f"/api/v1/primitives/gemm?{query}")
    assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (400, name)


def test_an_unknown_primitive_is_a_404_and_filters_no_runs(client):
    assert client.get("/primitives/conv").status_code == 404
    assert "It knows gemm, " in client.get("/api/v1/primitives/conv").json()["detail"]
    assert client.get("/api/v1/runs?primitive=conv").status_code == 400


def test_sources_related_operations_and_the_list_of_runs_follow_the_mapping(client):
    shown = page(client.get("/primitives/gemm"))
    assert set(texts(shown, ".gathered dd a")) == {"Invented gemm", "Own product", "all its runs"}
    assert texts(shown, "[aria-label='Related operations'] a") == ["Product and ReLU"]
    assert len(page(client.get(shown.find("a", string="all its runs")["href"])).select("tbody tr")) == 18
    assert len(client.get("/api/v1/runs?primitive=geglu").json()["runs"]) == 5
    with patch("runs.queries.filters._FEW_RUNS", 0):
        assert len(client.get("/api/v1/runs?primitive=geglu").json()["runs"]) == 5


@pytest.mark.any_database
def test_a_few_shapes_of_a_large_selection_are_found_by_name_and_are_the_same(client):
    scanned = text(page(client.get("/primitives/gemm?k=4096")).main)
    with patch("runs.queries.primitives.narrowing._COST_OF_A_NAME", 1):
        assert text(page(client.get("/primitives/gemm?k=4096")).main) == scanned


def test_a_retracted_leader_leaves_the_page(client):
    retract(fastest_known(GEMM).best, "A mistake")
    assert "90.0 µs Oak is 2.22× as fast as the runner-up" in texts(page(client.get(ONE_SHAPE)), ".answer")[0]


def test_the_schedule_of_reruns_knows_the_first_rows_of_each_page():
    (place,) = [each for each in PLACES if "primitive's page" in each.reason]
    with patch("runs.queries.shown_leaders.SHAPES_PER_PAGE", 2):
        shown = Run.objects.filter(place.runs(selections()), operation__title="Invented gemm")
        assert set(shown) == {fastest_known(gemm(m)).best for m in (1, 64)}


BUDGETS = {
    "/primitives": 8,
    "/primitives/gemm": 18,
    "/primitives/gemm?k=4096&sort=-floor_share": 19,
    "/primitives/gemm?format=csv": 8,
    ONE_SHAPE: 13,
    "/api/v1/primitives": 8,
    "/api/v1/primitives/gemm": 10,
}


def test_the_number_of_queries_does_not_grow_with_shapes_or_makers(client, django_assert_max_num_queries):
    publish(make_case_entry(gemm(m), 100_000 + m, f"Maker {m % 12}", harness=str(m % 5)) for m in range(100, 160))
    for path, budget in BUDGETS.items():
        with django_assert_max_num_queries(budget):
            assert client.get(path).status_code == 200
