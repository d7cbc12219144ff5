"""Links, pickers and pasted addresses keep the GPU, pass, dtype, filter or run that was asked for."""

from urllib.parse import quote, urljoin

import pytest

from runs.catalog.lifecycle import retract
from runs.models import Project, Run
from sources.imports.importing import import_source
from tests.support.entries import publish_run
from tests.support.liger import row, write_table
from tests.support.passes import GPUS, import_passes
from tests.support.shared_catalog import shared_catalog
from tests.support.web import page, words

pytestmark = [pytest.mark.django_db, pytest.mark.any_database, pytest.mark.xdist_group("keeping the question")]


@pytest.fixture(scope="module", autouse=True)
def catalog(django_db_setup, django_db_blocker, tmp_path_factory):
    def fill():
        import_passes(tmp_path_factory.mktemp("liger"))

    with shared_catalog(django_db_blocker, fill):
        yield


def follow(client, address, selector, text=""):
    link = next(each for each in page(client.get(address)).select(selector) if text in each.text)
    return urljoin(address, link["href"])


def heading(client, address):
    """The GPU and the workload of the ranking."""
    title = page(client.get(address)).find(id="ranking")
    return " ".join(f"{title.text} {title.find_next('p').text}".split())


@pytest.mark.parametrize("gpu", GPUS)
def test_links_from_a_search_keep_its_gpu_and_pass(client, gpu, tmp_path):
    more = [
        row(x=size, kernel_name="rope", kernel_operation_mode="backward", gpu_name=GPUS[gpu]) for size in range(1, 9)
    ]
    import_source("liger", str(write_table(tmp_path / "more.csv", more)))
    search = f"/search?q=family:rope+{gpu}+backward"
    named = follow(client, search, ".colophon a", "All operations")
    for address in (follow(client, named, "tbody a"), follow(client, search, "section .chips a")):
        assert gpu in heading(client, address)
        assert " backward pass" in heading(client, address)
        assert "forward" not in heading(client, address)


def test_an_operation_says_so_if_no_group_fits_the_search_that_led_to_it(client):
    assert "Nothing matches all that you asked for" in words(client.get("/operations/liger-rope?q=t4"))
    assert "Nothing matches all" not in words(client.get("/operations/liger-rope?q=a100"))


def test_links_from_a_run_an_implementation_and_a_project_keep_what_they_are_about(client):
    run = Run.objects.listed().filter(operation="liger-rope", group__workload__label__startswith="backward").first()
    assert follow(client, run.get_absolute_url(), ".sub a", "rope") == run.group.get_absolute_url()
    operation = follow(client, run.implementation.get_absolute_url(), ".sub a", "rope")
    assert "forward" not in heading(client, operation)
    project = Project.objects.get(name__startswith="Liger")
    rows = client.get(follow(client, project.get_absolute_url(), ".chips a", "A100") + "&format=json").json()
    own = Run.objects.listed().filter(implementation__project=project, device__name__contains="A100")
    assert {row["digest"] for row in rows} == {run.digest for run in own} != set()


def test_choosing_a_family_keeps_the_other_filters(client):
    address = follow(client, "/operations?source=liger&filter=e&sort=runs", "[aria-label=Families] a", "rope")
    assert address == "/operations?source=liger&filter=e&sort=runs&family=rope"


def test_switching_gpu_keeps_the_pass_the_filter_and_the_sorting(client):
    start = "/operations/liger-rope?q=a100+backward&filter=liger&sort=-rank"
    address = follow(client, start, "[aria-label=GPU] a", "B200")
    assert heading(client, address).startswith("NVIDIA B200 backward pass")
    assert address.endswith("&filter=liger&sort=-rank")
    form = page(client.get(address)).select_one(".picker form")
    assert {each["name"]: each["value"] for each in form.select("input")} == {"filter": "liger", "sort": "-rank"}


def test_switching_to_a_gpu_without_that_pass_says_what_changed_and_leads_back(client):
    backward = Run.objects.listed().filter(operation="liger-rope", group__workload__label__startswith="backward")
    for run in backward.filter(device="nvidia-b200"):
        retract(run, "Wrong")
    start = "/operations/liger-rope?q=a100+backward"
    address = follow(client, start, "[aria-label=GPU] a", "B200")
    assert ", not backward pass" in page(client.get(address)).select_one(".notice").text
    assert heading(client, follow(client, address, ".notice a", "Go back")) == heading(client, start)


def test_the_picker_names_a_group_whose_runs_are_all_gone(client):
    runs = [publish_run(size=size) for size in (8, 16, 32)]
    retract(runs[1], "Wrong")
    assert page(client.get(runs[1].group.get_absolute_url())).select_one("option[selected]").text == "n = 16"


def test_rows_of_other_gpus_can_be_ticked(client):
    runs = [publish_run(gpu=gpu) for gpu in ("L4", "T4")]
    operation = runs[0].operation.get_absolute_url()
    for address in (
        operation,
        f"{operation}/cases",
        runs[0].implementation.get_absolute_url(),
        "/runs?source=invented",
    ):
        shown = page(client.get(address))
        assert {box["value"] for box in shown.select("[name=run][form=compare]")} == {str(run.id) for run in runs}
        assert shown.find("form", id="compare")["action"] == "/compare"


def test_a_run_is_named_by_any_of_its_addresses_wherever_one_is_pasted(client):
    run, other = publish_run(1000, "Fast"), publish_run(3000, "Slow")
    address = f"https://example.org/runs/{run.id}"
    for text in (
        *(address + end for end in ("#cite", "?from=a/b", "/?a=1#cite", "/badge.svg", "/notes?page=2", ".")),
        f" <{address}> ",
        f"example.org/api/v1/runs/{quote(run.digest)}",
        f"{run.id}#cite",
        page(client.get(run.get_absolute_url())).select_one(".sub .nowrap").text,
        run.short_id.replace("…", "..."),
    ):
        assert "Fast is 3.00× as fast as Slow" in words(client.get("/compare", {"run": [text, other.id]})), text
        assert client.get("/search", {"q": text})["Location"] == run.get_absolute_url()
        reply = client.post("/api/v1/compare", {"runs": [text, str(other.id)]}, "application/json").json()
        assert (reply["comparable"], reply["missingIds"]) == (True, [])


def test_comparing_names_each_bad_run_and_keeps_what_was_typed(client):
    typed = [str(publish_run().id), "<b>nonsense</b>", "sha256:abc"]
    shown = page(client.get("/compare", {"run": typed}), 404)
    assert [field["value"] for field in shown.select("main [name=run]")] == typed
    assert [each.text for each in shown.select(".notice strong")] == [f"Run {n}, “{typed[n - 1]}”." for n in (2, 3)]
    reply = client.post("/api/v1/compare", {"runs": typed[1:]}, "application/json")
    assert reply.status_code == 404
    assert "sha256:abc" in reply.json()["detail"]


def test_speed_ups_name_the_largest_win_and_loss_and_are_listed_in_order(client):
    for operation, family, latency in (
        ("Even", "a", 6000),
        ("Loss", "a", 12_000),
        ("Win", "a", 2000),
        ("B", "b", 3000),
    ):
        publish_run(6000, "Eager", operation=operation, family=family, baseline=True)
        publish_run(latency, "Tuned", operation=operation, family=family)
    response = client.get("/sources/invented/speed-ups")
    assert "largest win 3.00× in Win on" in words(response)
    assert "largest loss 0.50× in Loss on" in words(response)
    assert [link.text for link in page(response).select("details a")] == ["Win", "B", "Even", "Loss"]
    assert [row["speed_up"] for row in client.get("/sources/invented/speed-ups?format=json").json()] == [3, 2, 1, 0.5]


def test_a_gpu_opens_on_its_fastest_group_and_not_its_largest(client):
    elsewhere = publish_run(gpu="T4").group.get_absolute_url()
    operation = publish_run(50_000, "Fast", gpu="L4").operation.get_absolute_url()
    for number in range(3):
        publish_run(900_000, f"Slow {number}", gpu="L4", harness="Another harness")
    for address in (operation, follow(client, elsewhere, "[aria-label=GPU] a", "L4")):
        assert page(client.get(address)).select_one(".standings tbody a").text == "Fast"
