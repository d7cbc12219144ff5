"""A submitter speaks only for themselves, and the preview shows what will be published. All figures are invented."""

import json
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.export import export_catalog
from runs.catalog.verify import find_differences
from runs.manifests.identity import digest_of_bytes
from runs.manifests.parse import parse_manifest
from runs.models import Device, Implementation, OperationRevision, Project, Run, Workload
from runs.publish import publish
from sources.imports.importing import import_source
from sources.submissions.decisions import approve
from tests.sources.test_scheduled_imports import follow, next_day
from tests.support import liger
from tests.support.cast import signed_in
from tests.support.entries import FULL_SOFTWARE, documents_of, fresh, make_entry, manifest, then_an_empty_database
from tests.support.reruns import FakeRunner, administrator, make_result, source_file
from tests.support.submissions import as_file, published, sent
from tests.support.web import page, words
from tests.support.work import work

pytestmark = pytest.mark.django_db

LIGER = "https://github.com/linkedin/Liger-Kernel"
KERNEL = "class ModelNew: pass"


def reworded(entry, title, *, labels=None, spec=None, **metadata):
    """The same manifests, all under this title. `spec` changes the implementation's."""

    def again(part, changes=None):
        return manifest(part.kind, title, part.spec.to_json() | (changes or {}), labels=labels or {}, **metadata)

    implementation = again(entry.implementation, spec)
    run = again(entry.run, {"implementationDigest": implementation.digest, "sourceNative": None})
    parts = {name: again(getattr(entry, name)) for name in ("operation", "workload", "environment")}
    return replace(entry, run=run, implementation=implementation, **parts)


def with_project(entry, name, repository, install=None, title="Turbo"):
    variants = [{"name": "one", "install": install or {"kind": "pip", "package": "another-package"}}]
    spec = {"projectRevision": {"repository": repository, "version": "9.0"}, "buildVariants": variants}
    labels, authors = {"written_by_model": "some-model", "role": "baseline"}, [{"name": "A. Author"}]
    project = manifest("SoftwareProject", name, {"name": name, "kind": "library", "repository": repository})
    return [*documents_of(reworded(entry, title, spec=spec, labels=labels, authors=authors)), project.to_json()]


@pytest.fixture
def import_liger(tmp_path):
    table = liger.write_table(tmp_path / "liger.csv", liger.sample_rows([1024]))

    def run_import():
        import_source("liger", str(table))

    run_import.entry = next(each for each in liger.read(table).entries if each.implementation.title == "Liger")
    return run_import


def approved(submission):
    approve(administrator(), [submission], "It looks right")
    work()
    return submission.runs.get()


def as_published(client, run):
    """What a preview's row says, read from the API."""
    shown = client.get(f"/api/v1/runs/{run.id}").json()
    code = client.get(f"/api/v1/implementations/{shown['implementation']['slug']}").json()
    install = code["usage"]["install"]
    return {
        "operation": shown["operation"]["name"],
        "workload": shown["workload"]["label"],
        "implementation": shown["implementation"]["name"],
        "writtenByModel": shown["implementation"]["writtenByModel"],
        "revision": shown["implementation"]["revision"],
        "project": None if shown["project"]["slug"] == "unknown" else shown["project"]["name"],
        "install": install and install["command"],
        "licence": code["license"]["concluded"] or code["license"]["declared"],
        "authors": code["provenance"]["authors"],
        "withSource": code["source"]["available"],
        "baseline": fresh(run).implementation.is_baseline,
    }


def assert_published_as_previewed(client, submission):
    """In the API, and on the pages that the sender, the moderator and a visitor see."""
    (row,) = submission.preview["rows"]
    previews = []
    for user in (submission.user, administrator()):
        client.force_login(user)
        previews.append(words(client.get(submission.get_absolute_url())))
    client.logout()
    run = approved(submission)
    shown = as_published(client, run)
    assert {name: row[name] for name in shown} == shown
    pages = words(client.get(run.get_absolute_url())) + words(client.get(run.implementation.get_absolute_url()))
    for text in [*(value for value in shown.values() if isinstance(value, str)), *shown["authors"]]:
        assert all(text in each for each in (pages, *previews)), text
    assert list(find_differences()) == []
    return run


@pytest.mark.any_database
def test_a_project_and_a_command_of_ones_own_are_previewed_and_credited_but_search_gives_no_command(client):
    upload = with_project(make_entry(), "My kernels", "https://example.org/me/kernels")
    run = assert_published_as_previewed(client, sent(signed_in(), upload))
    shown = as_published(client, run)
    assert (shown["project"], shown["install"]) == ("My kernels", "pip install another-package")
    assert "Submitted by user" in words(client.get("/projects/my-kernels"))
    for address in ("/search?q=turbo", "/api/v1/search?q=turbo"):
        found = client.get(address).text
        assert "Turbo" in found and "another-package" not in found


@pytest.mark.any_database
def test_a_command_a_link_and_a_method_beyond_the_rows_shown_are_still_previewed(monkeypatch):
    monkeypatch.setattr("sources.submissions.preview.ROWS_SHOWN", 1)
    user, hidden = signed_in(), with_project(make_entry(name="Last"), "Mine", "https://example.org/me/kernels")
    protocol, run = hidden[3], hidden[5]
    protocol["spec"]["comparability"] = {"family": "mine", "notes": "Checked by the site's staff"}
    run["spec"]["protocolDigest"] = parse_manifest(protocol).digest
    run["spec"]["evidence"] = {"logs": {"uri": "https://logs.example/1", "digest": digest_of_bytes(b"log")}}
    submission = sent(user, [*documents_of(make_entry()), *hidden])
    assert [row["install"] for row in submission.preview["rows"]] == [None]
    shown = words(user.get(submission.get_absolute_url()))
    for text in ("pip install another-package", "Checked by the site's staff", "https://logs.example"):
        assert text in shown


@pytest.mark.any_database
@pytest.mark.parametrize(
    ("name", "repository", "is_imported_first"),
    [
        ("Liger-Kernel", LIGER, True),
        ("Liger-Kernel", LIGER, False),
        ("L\u0456g\u0435r Kerne1", "https://example.org/me/kernels", False),
        ("Mine", "http://www.github.com/LinkedIn/liger-kernel.git/", True),
    ],
)
def test_nothing_is_listed_under_an_upstreams_project_or_its_likeness(
    client, import_liger, name, repository, is_imported_first
):
    if is_imported_first:
        import_liger()
    run = assert_published_as_previewed(client, sent(signed_in(), with_project(import_liger.entry, name, repository)))
    import_liger()
    shown = as_published(client, run)
    assert shown["project"] is None
    assert (shown["install"] is None) == ("github" in repository)
    assert "Turbo" not in words(client.get("/projects/liger-kernel"))
    assert list(Project.objects.order_by("name").values_list("name", flat=True)) == ["Liger-Kernel", "PyTorch"]


@pytest.mark.any_database
def test_a_run_of_an_upstreams_kernel_is_shown_in_its_words_and_does_not_count_for_its_project(client, import_liger):
    import_liger()
    addresses = ("/api/v1/projects/liger-kernel", f"/api/v1/implementations/{import_liger.entry.implementation.digest}")

    def what_they_say():
        return [client.get(address).json() | {"bestResults": None} for address in addresses]

    before = what_they_say()
    run = assert_published_as_previewed(client, sent(signed_in(), documents_of(reworded(import_liger.entry, "Junk"))))
    assert (run.implementation.title, run.operation.title) == ("Liger", "made up norm")
    assert what_they_say() == before
    assert str(run.id) not in client.get("/runs", {"project": run.implementation.project.slug}).text


def test_an_upstream_that_comes_later_is_shown_as_if_it_had_come_first(client, import_liger):
    def upstreams_pages():
        runs = Run.objects.filter(source="liger").order_by("digest")
        manifests = [client.get(f"/runs/{run.id}/manifest.json").json() for run in runs]
        named = runs.values_list("operation", "operation__title", "implementation__slug", "implementation__is_baseline")
        return manifests, [as_published(client, run) for run in runs], list(named)

    with then_an_empty_database():
        import_liger()
        expected = upstreams_pages()
    labels = {"variant": "Junk", "role": "baseline", "written_by_model": "junk", "uuid": "junk", "project": "junk"}
    project = manifest("SoftwareProject", "Junk", {"name": "Junk"}).to_json()
    runs = [
        published(signed_in(name), [*documents_of(reworded(import_liger.entry, title, labels=labels)), project])[0]
        for name, title in (("one", "Junk"), ("other", "JUNK"))
    ]
    operations = [run.operation.get_absolute_url() for run in runs]
    implementations = [run.implementation.get_absolute_url() for run in runs]
    import_liger()
    assert upstreams_pages() == expected
    assert [page(client.get(address)).h1.text.strip() for address in operations] == ["made up norm"] * 2
    assert [page(client.get(address)).h1.text.strip() for address in implementations] == ["Liger"] * 2
    assert {fresh(run).operation_id for run in runs} == {"liger-made-up-norm"}
    assert client.get("/api/v1/search?q=junk").json()["groups"]["exact"] == []
    assert list(find_differences()) == []


@pytest.mark.any_database
def test_the_site_describes_a_device_and_a_project_that_a_submitter_described_first(client):
    hardware = {"vendor": "amd", "product": "nvidia h100!", "formFactor": "PCIe", "architecture": "gfx1"}
    entry = make_entry()
    environment = manifest("ExecutionEnvironment", "Odd", {"hardware": hardware, "software": {}})
    run = manifest("BenchmarkRun", "Odd", entry.run.spec.to_json() | {"environmentDigest": environment.digest})
    upload = with_project(replace(entry, run=run, environment=environment), "Quick", "https://example.org/a/b")
    (run,) = published(signed_in(), upload)
    assert as_published(client, run)["project"] == "Quick"
    publish([make_entry(operation="Other", project=manifest("SoftwareProject", "quick", {"name": "QUICK"}))])
    assert list(Device.objects.values_list("name", "vendor")) == [("NVIDIA H100 PCIe", "nvidia")]
    assert as_published(client, run)["project"] is None
    assert client.get("/api/v1/projects/quick").json()["project"]["name"] == "QUICK"
    assert list(find_differences()) == []


def test_an_upgraded_site_gives_everyone_their_words_back(client, tmp_path, monkeypatch):
    upstream = liger.FakeLiger(tmp_path / "liger")
    entry = next(each for each in liger.read(upstream.path).entries if each.implementation.title == "Liger")
    (squatting,) = published(signed_in("early"), documents_of(reworded(entry, "Junk")))
    (turbo,) = published(signed_in("turbo"), with_project(entry, "Other", "https://example.org/a/b"))
    result = make_result(candidate=KERNEL)
    (first,) = published(signed_in("first"), result, implementation="First")
    # As release 9d333d0 stored them: one row for each digest, in the words that came first, and under any project.
    with monkeypatch.context() as release:
        release.setattr("runs.catalog.wording.Wording._take_over", lambda *arguments: None)
        follow("liger", upstream.url)
        assert next_day().published == 6
        second = sent(signed_in("second"), result, implementation="Second", licence="CC0-1.0")
        release.setattr("runs.catalog.wording.Wording._needs_own_row", lambda *arguments: False)
        second = approved(second)
    kernels = [turbo.implementation_id, squatting.implementation_id]
    Implementation.objects.filter(key__in=kernels).update(project=Project.objects.get(name="PyTorch"))
    for model in (Project, OperationRevision, Workload, Implementation):
        model.objects.update(owner="")

    import_module("runs.migrations.0004_voices").say_whose_words(apps, SimpleNamespace(connection=connection))
    recompute_ranks()
    shown = [as_published(client, run) for run in (first, second)]
    assert [(each["implementation"], each["licence"]) for each in shown] == [("First", "MIT"), ("Second", "CC0-1.0")]
    assert as_published(client, turbo)["project"] is None
    assert [next_day().state, next_day().state] == ["succeeded", "unchanged"]
    named = Run.objects.filter(source="liger").values_list("operation", "implementation__title")
    assert set(named) == {("liger-made-up-norm", "Liger"), ("liger-made-up-norm", "PyTorch")}
    assert as_published(client, squatting)["project"] == "Liger-Kernel"
    assert list(find_differences()) == []


def test_two_people_who_send_one_kernel_each_keep_their_names_and_licence_also_in_an_export(client, tmp_path):
    def all_that_is_shown():
        return [(as_published(client, run), run.implementation.slug, run.operation_id) for run in map(fresh, runs)]

    result, renamed_problem = make_result(candidate=KERNEL), source_file("My_Softmax.py", "class Model: pass")
    with then_an_empty_database():
        pending = [
            sent(signed_in("one"), result, implementation="Swift"),
            sent(
                signed_in("two"), make_result(candidate=KERNEL) | {"problem": renamed_problem}, implementation="SWIFT"
            ),
            sent(signed_in("three"), result, implementation="Third", licence="Apache-2.0"),
        ]
        runs = [assert_published_as_previewed(client, submission) for submission in pending]
        assert len({run.implementation.digest for run in runs}) == 1
        assert [run.implementation.licence for run in runs] == ["MIT", "MIT", "Apache-2.0"]
        assert runs[0].operation_id == runs[2].operation_id != runs[1].operation_id
        assert "My Softmax, SWIFT: " in client.get(f"/runs/{runs[1].id}/citation.txt").text
        for run in runs:
            assert client.get(f"/api/v1/operations/{run.operation_id}").status_code == 200
        assert str(runs[1].id) in client.get("/api/v1/search?q=softmax").text
        expected = all_that_is_shown()
        export_catalog(tmp_path / "catalog.jsonl")
    import_source("manifests", str(tmp_path / "catalog.jsonl"))
    assert all_that_is_shown() == expected
    assert list(find_differences()) == []


@pytest.mark.any_database
def test_an_owner_renames_their_kernel_and_its_rerun_by_sending_it_again(client, tmp_path):
    result, owner = make_result(candidate=KERNEL), signed_in("owner")
    (others,) = published(signed_in("other"), result, implementation="Tpyo")
    (run,) = published(owner, result, implementation="Tpyo")
    address = run.implementation.get_absolute_url()
    FakeRunner().rerun(fresh(run))
    export_catalog(tmp_path / "older.jsonl")
    renaming = sent(owner, result, implementation="Typo")
    assert "“Tpyo” will be shown as “Typo”" in words(owner.get(renaming.get_absolute_url()))
    approve(administrator(), [renaming], "It looks right")
    work()
    import_source("manifests", str(tmp_path / "older.jsonl"))
    titles = [fresh(each).implementation.title for each in (run, run.reruns.get().run, others)]
    assert titles == ["Typo", "Typo", "Tpyo"]
    assert page(client.get(address)).h1.text.strip() == "Typo"
    assert list(find_differences()) == []


@pytest.mark.any_database
def test_naming_ones_own_kernel_by_its_digest_keeps_ones_own_words_for_it():
    published(signed_in("other"), documents_of(reworded(make_entry(), "Theirs")))
    user = signed_in()
    published(user, documents_of(reworded(make_entry(), "Mine")))
    *_, protocol, _, later = documents_of(make_entry(2_000_000))
    (run,) = published(user, [protocol, later])
    assert (run.implementation.title, run.operation.title) == ("Mine", "Mine")


@pytest.mark.any_database
def test_two_peoples_projects_of_one_name_stay_apart_and_the_older_keeps_the_short_address(client):
    for name in ("older", "newer"):
        published(signed_in(name), with_project(make_entry(name=name), "Quick", "https://example.org/a/b", title=name))
    shown = client.get("/api/v1/projects/quick").json()
    assert (shown["project"]["submittedBy"], [each["name"] for each in shown["implementations"]]) == (
        "older",
        ["older"],
    )
    assert words(client.get("/projects?filter=newer")).count("Quick") == 1


@pytest.mark.any_database
def test_only_its_own_submitter_can_supply_the_files_that_a_run_lacks(client):
    code, samples = b"x = 1\n", json.dumps([1_000_000]).encode()
    files = lambda: [as_file(code, "kernel.py"), as_file(samples, "samples.json")]  # noqa: E731
    first, later = (make_entry(ns, code=code, samples=samples, software=FULL_SOFTWARE) for ns in (2000, 3000))
    owner = signed_in("owner")
    with then_an_empty_database():
        (run,) = published(owner, documents_of(first))
        published(owner, documents_of(later), kernels=files(), machine="laptop")
        assert fresh(run).evidence == "reproducible"
    publish([replace(first, artifacts=())])
    assert_published_as_previewed(client, sent(signed_in("other"), documents_of(later), kernels=files()))
    assert set(Run.objects.values_list("evidence", flat=True)) == {"reported"}
    assert client.get(f"/artifacts/{digest_of_bytes(code)}").status_code == 404


@pytest.mark.any_database
def test_an_address_with_a_control_character_gives_no_command(client):
    addresses = {f"https://example.org/a{odd}b": None for odd in ("\x1b[201~", "\r", "\u202e", "\x9b")}
    addresses["https://example.org/a;b"] = "git clone 'https://example.org/a;b'"
    for address, command in addresses.items():
        spec = {"buildVariants": [{"name": "git", "install": {"kind": "git", "repository": address}}]}
        publish([entry := reworded(make_entry(), "Cloned", spec=spec)])
        assert as_published(client, Run.objects.get(digest=entry.run.digest))["install"] == command
