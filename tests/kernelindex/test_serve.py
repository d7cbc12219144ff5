import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.liger import FakeLiger
from tests.support.site import only_message, wait_for
from tests.support.sockets import closed_port, port_of, silent_listener

pytestmark = pytest.mark.any_database


def run_ids(server):
    return [run["id"] for run in json.loads(server.get("/api/v1/runs?limit=200").body)["runs"]]


def a_run_page(server, headers=None):
    return server.get(f"/runs/{run_ids(server)[0]}", headers)


def test_the_stylesheet_is_served_compressed_and_cached_for_good(starter_server):
    path = re.search(r'href="(/static/[^"]+\.css)"', starter_server.get("/").text)[1]
    plain = starter_server.get(path)
    compressed = starter_server.get(path, {"Accept-Encoding": "gzip"})
    assert plain.headers.get_content_type() == "text/css"
    assert gzip.decompress(compressed.body) == plain.body
    assert "immutable" in compressed.headers["Cache-Control"]


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_once_the_work_is_done_one_process_holds_the_site_and_none_pyarrow(starter_server):
    wait_for(lambda: starter_server.get("/api/v1/exports/runs.parquet").status == 302, "the flat table")
    wait_for(lambda: not starter_server.descendants("serving.worker"), "the background worker to end")
    processes = [starter_server.process.pid, *starter_server.descendants("serving.web")]
    libraries = [Path(f"/proc/{pid}/maps").read_text() for pid in processes]
    assert ["pydantic" in each for each in libraries] == [False, False, True]
    assert not any("pyarrow" in each for each in libraries)


def test_debug_pages_are_off(starter_server):
    reply = starter_server.get("/no-such-page")
    assert reply.status == 404
    assert "URLconf" not in reply.text


def test_a_browser_loads_the_home_page_without_an_error(starter_server, browser):
    page = browser.new_page()
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(starter_server.url)
    assert "KernelIndex" in page.title()
    assert errors == []


def test_permalinks_use_the_address_that_is_served(starter_server):
    assert f"{starter_server.url}/runs/" in a_run_page(starter_server).text


def test_permalinks_and_allowed_hosts_follow_the_site_url(starter_site):
    server = starter_site.start("--offline", env={"KERNELINDEX_SITE_URL": "https://kernels.example.org"})
    assert "https://kernels.example.org/runs/" in a_run_page(server, {"Host": "kernels.example.org"}).text
    assert a_run_page(server, {"Host": "other.example.org"}).status == 400


def test_on_every_interface_it_says_which_variable_to_set(starter_site):
    server = starter_site.start("--offline", "--bind", "0.0.0.0:0")
    assert "KERNELINDEX_SITE_URL" in server.output
    assert server.url.startswith("http://127.0.0.1:")


def test_a_restart_takes_the_same_port_and_keeps_the_catalog(starter_site):
    with starter_site.serving("--offline") as first:
        before = run_ids(first)
    second = starter_site.start("--offline", "--bind", first.url.removeprefix("http://"))
    assert second.url == first.url
    assert run_ids(second) == before


def test_offline_does_not_contact_upstream(migrated_site):
    with silent_listener() as upstream:
        migrated_site.start("--offline", env=upstream_at(port_of(upstream)))
        upstream.setblocking(False)
        with pytest.raises(BlockingIOError):
            upstream.accept()


def test_an_upstream_that_never_answers_is_reported_and_the_starter_loaded(migrated_site):
    with silent_listener() as upstream:
        server = migrated_site.start(env=upstream_at(port_of(upstream)))
    assert "Could not import KernelBench" in server.output
    assert "Loaded the starter" in server.output
    assert run_ids(server)


def test_an_upstream_that_refuses_is_reported_and_the_starter_loaded(migrated_site):
    with closed_port() as port:
        server = migrated_site.start(env=upstream_at(port))
    assert "Could not import KernelBench" in server.output
    assert "Loaded the starter" in server.output
    assert run_ids(server)


@pytest.mark.any_database
def test_it_serves_while_importing_and_a_silent_upstream_holds_up_no_other(migrated_site):
    liger = FakeLiger(migrated_site.folder / "liger")
    with silent_listener() as silent:
        # A Hub is given far longer to answer than a git server, and its import is queued before Liger's.
        hub = f"http://127.0.0.1:{port_of(silent)}/datasets/some/traces"
        server = migrated_site.start(env={"KERNELINDEX_FLASHINFER_URL": hub, "KERNELINDEX_LIGER_URL": liger.url})
        server.wait_for_output("Imported Liger-Kernel benchmarks: 6 runs")
        assert migrated_site.rows("SELECT state, error FROM sources_import WHERE source = 'flashinfer'") == [
            ("running", "")
        ]
        assert "The catalog is being filled" in server.get("/").text
    assert len(run_ids(server)) == 6


def upstream_at(port):
    return {"KERNELINDEX_KERNELBENCH_URL": f"http://127.0.0.1:{port}/KernelBench.git"}


def test_the_port_of_another_site_is_refused_before_anything_is_set_up(site, starter_server):
    result = site.run("serve", "--offline", "--bind", starter_server.url.removeprefix("http://"))
    assert "already in use" in only_message(result)
    assert site.run("migrate", "--check").returncode != 0


@pytest.mark.parametrize("bind", ["8000", "localhost", "localhost:70000", "http://localhost:80", "::1:8000"])
def test_a_malformed_address_is_refused_with_an_example(migrated_site, bind):
    assert "such as 127.0.0.1:8000" in only_message(migrated_site.run("serve", "--offline", "--bind", bind))


def test_zero_workers_are_refused(site):
    assert "--workers" in only_message(site.run("serve", "--offline", "--workers", "0"))
