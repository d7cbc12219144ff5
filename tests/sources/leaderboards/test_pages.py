"""Leaderboards as visitors, scripts and papers get them. tests/support/shown_boards.py has the figures."""

import csv
import io
from unittest.mock import ANY, patch

import pytest

from accounts.personal_data import delete_account
from kernelindex.costs import Work, work_of
from runs.catalog.lifecycle import append_event, retract
from runs.catalog_facts import forget_facts
from runs.models import CatalogState, Run, Source
from tests.support import shown_boards
from tests.support.cast import signed_in
from tests.support.citing import cite_page, texts
from tests.support.shared_catalog import shared_catalog
from tests.support.shown_boards import AWKWARD, GPU
from tests.support.submissions import published
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.xdist_group("leaderboard pages")]

CREDIT = "GPU Mode and the KernelBot dataset"
KERNELBENCH, NO_BASELINE = ("kernelbench-level-1", "fast_1"), ("kernelbench-level-1", "correctness")
GPU_MODE, FLASHINFER = ("gpu-mode", "geometric_mean"), ("flashinfer", "fast_1")


@pytest.fixture(scope="module")
def boards(django_db_setup, django_db_blocker, tmp_path_factory):
    def fill():
        for publish in (
            shown_boards.publish_kernelbench,
            shown_boards.publish_gpu_mode,
            shown_boards.publish_flashinfer,
        ):
            publish(tmp_path_factory.mktemp("boards"))

    with shared_catalog(django_db_blocker, fill):
        yield shown_boards.addresses()


def rows(shown, table):
    return [
        [" ".join(cell.text.split()) for cell in row.select("th, td:not(.plot)")]
        for row in shown.select(f"{table} tbody tr")
    ]


def names(response):
    return [link.text for link in page(response).select(".entries tbody th > a")]


def entry_address(client, board, name):
    return page(client.get(board)).select_one(".entries").find("a", string=name)["href"]


def test_the_list_gives_each_board_its_conditions_and_its_leader(client, boards):
    shown = page(client.get("/leaderboards"))
    assert [each.text.strip() for each in shown("h2")][:3] == ["KernelBench level 1", "FlashInfer-Bench", "GPU MODE"]
    assert {link["href"] for link in shown.select(".boards tbody th > a")} == set(boards.values())
    no_baseline, timed, _, contest = rows(shown, ".boards")
    assert timed == [f"{GPU} Bench · precision: fp32 · baseline: PyTorch eager", "2", "Ada fast_1 (partial) 2.0%"]
    assert no_baseline == [f"{GPU} precision: bf16 · baseline: none", "1", "Halved correct 1.0%"]
    assert contest == [GPU, "3", "Elm mean speed-up 1.00×"]
    shared = [shown.find(id=suite).find_next("p").text for suite in ("kernelbench-level-1", "gpu-mode")]
    assert shared == [
        "problems: an unknown revision",
        "precision: as each problem states · baseline: the fastest entry",
    ]


def test_a_long_list_is_cut_by_suite_and_can_be_narrowed(client, boards):
    def listed(**query):
        return [link["href"] for link in page(client.get("/leaderboards", query)).select(".boards tbody th > a")]

    with patch("sources.leaderboards.views.BOARDS_PER_SUITE", 1):
        assert listed() == [boards[each] for each in (KERNELBENCH, FLASHINFER, GPU_MODE)]
        assert "All 2 boards" in words(client.get("/leaderboards"))
        assert listed(suite="kernelbench", gpu="l40s") == [boards[NO_BASELINE], boards[KERNELBENCH]]
    with patch("sources.leaderboards.views.ROWS_PER_PAGE", 1):
        assert listed(suite="kernelbench-level-1", page=2) == [boards[KERNELBENCH]]
    assert "No board has this suite and GPU" in words(client.get("/leaderboards", {"gpu": "h200"}))


def test_a_board_shows_each_measure_over_the_whole_suite(client, boards):
    shown = page(client.get(boards[KERNELBENCH]))
    ada, other = rows(shown, ".entries")
    # The fourth root of 2 * 4 * 0.1 * 0.1, for one wrong kernel and one that is missing.
    assert [ada[0], ada[2], ada[3].split()[0], *ada[4:]] == ["1", "2.0%", "0.53×", "2.0%", "3.0%", "reported"]
    assert (other[0], other[1].startswith(AWKWARD), other[2]) == ("2", True, "1.0%")
    assert rows(shown, ".fast")[0] == ["Ada", "2.0%", "2.0%", "2.0%", "2.0%", "2.0%", "1.0%"]
    assert len(shown.select(".chart path.line")) == 2
    assert "These figures are partial" in shown.main.text
    assert not shown.find(id="injected")


def test_without_a_baseline_there_is_no_speed_up_to_show(client, boards):
    shown = page(client.get(boards[NO_BASELINE]))
    assert [heading.text.strip() for heading in shown.select(".entries thead .num")] == ["Correct", "Coverage"]
    assert not shown.select(".chart, .fast")
    [entry] = client.get("/api/v1" + boards[NO_BASELINE]).json()["entries"]
    assert (entry["fast"], entry["geometricMean"], entry["interval"]) == ([], None, None)


def test_leaving_out_weak_problems_changes_the_ranking_everywhere(client, boards):
    board, without = boards[KERNELBENCH], {"weak": "exclude"}
    assert "correct on 1 weak problem" in words(client.get(board))
    assert names(client.get(board, without)) == [AWKWARD, "Ada"]
    assert client.get(board, without | {"format": "json"}).json()[0]["entry"] == AWKWARD
    assert client.get("/api/v1" + board, without).json()["entries"][0]["name"] == AWKWARD
    own = page(client.get(entry_address(client, board + "?weak=exclude", "Ada")))
    assert (own.select_one(".totals strong").text, len(rows(own, ".by-problem"))) == ("#2", 2)


def test_an_entry_leads_to_the_run_and_the_baseline_of_each_problem(client, boards):
    shown = page(client.get(entry_address(client, boards[KERNELBENCH], "Ada")))
    first, wrong, weak = rows(shown, ".by-problem")
    assert (first[1:], wrong[3]) == (["1.00 ms", "2.00 ms", "2.00×"], "– counts as 0.1×")
    assert "the input passes" in weak[0]
    links = [link["href"].removeprefix("/runs/") for link in shown.select(".by-problem tbody tr")[0].select("td a")]
    assert [Run.objects.get(id=each).latency_ns for each in links] == [1_000_000, 2_000_000]
    assert "97 problems" in shown.find(id="missing").text


def test_the_workloads_of_a_definition_share_its_weight_in_the_curve_too(client, boards):
    shown = page(client.get(boards[FLASHINFER]))
    assert "gpt-0-made-up, fast_1: 50.0%" in [title.text for title in shown.select(".dot title")]
    assert rows(shown, ".entries")[0][2] == "50.0%"
    own = page(client.get(shown.select_one(".entries tbody th > a")["href"]))
    assert rows(own, ".by-problem")[0][1] == "1 of 2 cases correct 10.0 µs (2.00×) incorrect numerical"


def test_a_long_board_is_paged_and_searched_and_its_file_has_everyone(client, boards):
    board = boards[GPU_MODE]
    with patch("sources.leaderboards.views.ROWS_PER_PAGE", 2):
        assert (names(client.get(board)), names(client.get(board, {"page": 2}))) == (["Elm", "Ash"], ["Oak"])
        assert [row["rank"] for row in client.get(board, {"format": "json", "page": 2}).json()] == [1, 2, 2]
    assert rows(page(client.get(board, {"filter": "OA"})), ".entries")[0][0] == "2"
    assert "This table has 1 of the board's 3 entries." in client.get(board, {"filter": "OA", "format": "md"}).text
    assert "No entry has such a name" in words(client.get(board, {"filter": "yew"}))


def test_gpu_modes_credit_goes_wherever_its_figures_do(client, boards):
    Source.objects.filter(slug="gpumode-kernelbot").update(credit=CREDIT, licence="Reciprocity")
    board = boards[GPU_MODE]
    pages = ["/leaderboards", board, entry_address(client, board, "Elm")]
    files = [f"{board}?format={extension}" for extension in ("csv", "json", "md", "tex")]
    cited = cite_page(client, board)
    for address in (*pages, *(f"/api/v1{each}" for each in pages), *files, cited, f"{cited}/citation.bib"):
        text = client.get(address).text
        assert (CREDIT in text, "Reciprocity" in text) == (True, True), address


def test_a_name_stays_text_in_each_file_and_a_papers_table_states_its_conditions(client, boards):
    def file(extension):
        return client.get(boards[KERNELBENCH], {"format": extension}).text

    ada, other = csv.DictReader(io.StringIO(file("csv")))
    assert (ada["fast_1"], ada["precision"], ada["is_partial"]) == ("0.02", "fp32", "True")
    assert other["entry"] == f"'{AWKWARD}"
    assert "| 1 | Ada | 2.0% | 0.53× |" in file("md")
    assert r"R\&D_100% \|" in file("md")
    assert r"R\&D\_100\%" in file("tex").replace(r"\allowbreak{}", "")
    for extension in ("md", "tex"):
        assert "precision: fp32; baseline: PyTorch eager" in file(extension)


def test_a_warning_on_a_run_is_shown_with_its_entry(client, boards):
    append_event(Run, [Run.objects.get(machine="Bench", latency_ns=500_000).id], "disputed", "Too good")
    board = boards[KERNELBENCH]
    for address in ("/leaderboards", board, entry_address(client, board, "Ada")):
        assert "disputed (1 run)" in words(client.get(address)), address
    assert "disputed (1)" in client.get(board, {"format": "csv"}).text
    assert "disputed”: Ada." in client.get(board, {"format": "md"}).text
    ada = next(each for each in client.get("/api/v1" + board).json()["entries"] if each["name"] == "Ada")
    assert (ada["notices"][0]["code"], ada["notices"][0]["runs"]) == ("disputed", 1)


def test_the_api_leads_from_the_list_to_an_entrys_runs(client, boards):
    first = client.get("/api/v1/leaderboards", {"suite": "kernelbench", "limit": 1}).json()
    second = client.get("/api/v1/leaderboards", {"suite": "kernelbench", "cursor": first["nextCursor"]}).json()
    [listed] = second["leaderboards"]
    assert (second["nextCursor"], listed["leader"]["name"], listed["entryCount"]) == (None, "Ada", 2)
    board = client.get(listed["apiUrl"], {"limit": 1}).json()
    [ada] = board["entries"]
    assert (board["rankedBy"], board["nextCursor"], len(board["problems"])) == ("fast_1", "1", 100)
    assert ada["interval"]["low"] < ada["geometricMean"] == pytest.approx(0.08**0.25)
    problems = client.get(ada["apiUrl"]).json()["problems"]
    assert [[run["speedUp"] for run in each["runs"]] for each in problems[:3]] == [[2], [None], []]


def test_a_cited_board_keeps_its_figures_and_tells_of_a_new_entry_and_a_retraction(client, boards, tmp_path):
    board = boards[KERNELBENCH]
    cited = cite_page(client, board)
    figures = [row[2:] for row in rows(page(client.get(cited)), ".cited")]
    assert figures[0] == ["2.0%", "0.53×", ANY, "2.0%", "3.0%", "reported"]
    assert "Nothing has changed since" in words(client.get(cited))

    shown_boards.publish_evaluation(tmp_path, "Newcomer", {1: 1.0, 2: 1.0, 3: 1.0})
    assert names(client.get(board)) == ["Newcomer", "Ada", AWKWARD]
    assert texts(client.get(cited), "section .changes li")[:2] == [
        "Newcomer: New, at rank 1. fast_1 (partial): 3.0%.",
        "Ada: Rank: 1 → 2.",
    ]

    retract(Run.objects.get(latency_ns=500_000), "Wrong")
    assert names(client.get(board)) == ["Newcomer", AWKWARD, "Ada"]
    reopened = client.get(cited)
    assert [row[2:] for row in rows(page(reopened), ".cited")] == figures
    _, ada = texts(reopened, "section .changes li")
    assert ada.startswith("Ada: Rank: 1 → 3. fast_1 (partial): 2.0% → 1.0%. Mean speed-up (partial): 0.53× → 0.21×.")
    assert ada.endswith(": Wrong.")
    assert "1 of its runs was retracted on " in ada
    assert "Wrong" in page(reopened).find(id="retractions").text


def test_a_cited_board_tells_of_a_disputed_baseline(client, boards):
    cited = cite_page(client, boards[KERNELBENCH])
    baseline = Run.objects.get(latency_ns=500_000).group.baseline_id
    append_event(Run, [baseline], "disputed", "A slow clock")
    reopened = client.get(cited)
    assert "The table has changed since" in words(reopened)
    assert "A slow clock" in page(reopened).find(id="disputes").text


def test_a_citation_holds_the_whole_ranking_of_the_view_that_was_open(client, boards):
    without_weak = page(client.get(cite_page(client, boards[KERNELBENCH] + "?weak=exclude")))
    assert "without weak problems" in without_weak.h1.text
    assert [link.text for link in without_weak.select(".cited tbody th > a:first-child")] == [AWKWARD, "Ada"]
    with patch("sources.leaderboards.views.ROWS_PER_PAGE", 1):
        assert len(rows(page(client.get(cite_page(client, boards[GPU_MODE]))), ".cited")) == 3


def test_only_a_board_that_exists_can_be_cited(client, boards):
    board = boards[GPU_MODE].removeprefix("/leaderboards/")
    for subject in ("nothing", f"{board}x", f"{board}/more"):
        assert client.get("/cite", {"kind": "leaderboard", "subject": subject}).status_code == 404


def test_an_entry_leads_to_its_evaluation(client, boards):
    board = boards[KERNELBENCH]
    for address in (board, entry_address(client, board, "Ada")):
        link = page(client.get(address)).select_one("main a[href^='/evaluations/']")
        assert "Ada" in page(client.get(link["href"])).h1.text


def test_the_nav_home_sources_and_sitemap_lead_to_the_boards(client, boards):
    assert len(page(client.get("/")).select(":is(header, main) a[href='/leaderboards']")) == 2
    for source, board in (
        ("flashinfer", FLASHINFER),
        ("gpumode-kernelbot", GPU_MODE),
        ("kernelbench-eval", KERNELBENCH),
    ):
        link = page(client.get(f"/sources/{source}")).select_one("main a[href^='/leaderboards']")
        assert page(client.get(link["href"])).find("a", href=boards[board]), source
    sitemap = client.get("/sitemaps/pages.xml").text
    assert all(f"{address}</loc>" in sitemap for address in ("/leaderboards", *boards.values()))


def test_working_out_a_board_counts_as_costly(boards):
    for address in ("/leaderboards", boards[GPU_MODE], "/api/v1/leaderboards", f"/api/v1{boards[GPU_MODE]}/entry"):
        assert work_of("GET", address, "") is Work.COSTLY


def test_a_submitter_is_credited_until_their_account_is_deleted(client, boards):
    author, board = signed_in("grace", "user"), boards[NO_BASELINE]
    answers = {"level": "1", "dtype": "bf16", "implementation": "Agent"}
    published(author, shown_boards.results_of({1: 1.0, 2: 1.0}), "eval_results.json", **answers)
    addresses = [board, f"{board}?format=csv", f"{board}?format=tex", f"/api/v1{board}", cite_page(client, board)]
    assert all("grace" in client.get(address).text for address in addresses)
    delete_account(author.user)
    assert not any("grace" in client.get(address).text for address in addresses)
    assert names(client.get(board)) == ["Agent", "Halved"]


def test_an_entry_that_takes_anothers_name_is_told_apart_from_it(client, boards):
    answers = {"level": "1", "dtype": "bf16", "implementation": "Halved"}
    published(signed_in("grace", "user"), shown_boards.results_of({1: 1.0, 2: 1.0}), "eval_results.json", **answers)
    board = boards[NO_BASELINE]
    assert rows(page(client.get("/leaderboards")), ".boards")[0][2] == "Halved submitted by grace correct 2.0%"
    table = client.get(board, {"format": "md"}).text
    assert "| 1 | Halved, on desk (submitted by grace) |" in table
    assert "| 2 | Halved, on Bench |" in table


def test_the_starters_few_runs_do_not_pass_for_standings(client, boards):
    addresses = ["/leaderboards", boards[GPU_MODE], f"{boards[GPU_MODE]}?format=tex"]
    assert not any("only a sample" in client.get(address).text for address in addresses)
    CatalogState.objects.update(sample_size=328)
    assert all("only a sample" in client.get(address).text for address in addresses)


@pytest.mark.parametrize("query", ["weak=maybe", "format=xls", "filter=" + "x" * 201], ids=lambda query: query[:10])
def test_a_bad_parameter_is_named(client, boards, query):
    assert query.partition("=")[0] + ": " in words(client.get(f"{boards[GPU_MODE]}?{query}"), 400)


def test_what_does_not_exist_is_refused(client, boards):
    board = boards[GPU_MODE]
    for prefix in ("", "/api/v1"):
        assert "no such leaderboard" in client.get(f"{prefix}{board}x").text
        assert client.get(f"{prefix}{board}/nobody").status_code == 404
        assert client.get(f"{prefix}/leaderboards?gpu=abacus").status_code == 400
    assert client.get(f"/api/v1{board}?cursor=-1").json()["detail"].startswith("cursor: ")


def test_after_a_first_visit_no_board_reads_its_runs_unless_its_suite_is_too_large_to_keep(
    client, boards, monkeypatch, django_capture_on_commit_callbacks, django_assert_max_num_queries
):
    with django_capture_on_commit_callbacks(execute=True):
        client.get("/leaderboards")
    with django_assert_max_num_queries(3):
        kept = words(client.get(boards[GPU_MODE]))
    forget_facts()
    monkeypatch.setattr("sources.leaderboards.finding._MOST_RESULTS_KEPT", 0)
    assert words(client.get(boards[GPU_MODE])) == kept


def test_queries_do_not_grow_with_entries_or_problems(client, boards, django_assert_max_num_queries):
    for board in boards.values():
        entry = page(client.get(board)).select_one(".entries tbody th > a")["href"]
        for address in (board, entry, f"{board}?format=csv", f"/api/v1{board}", f"/api/v1{entry}"):
            with django_assert_max_num_queries(9):
                assert client.get(address).status_code == 200
    for address in ("/leaderboards", "/api/v1/leaderboards"):
        with django_assert_max_num_queries(22):
            assert client.get(address).status_code == 200
        # The other suites' runs are not read.
        with django_assert_max_num_queries(6):
            assert client.get(address, {"suite": "gpu-mode"}).status_code == 200
