"""Saying which primitive a file measures, and seeing how it stands. All figures are invented."""

import shutil
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from runs.catalog.derive.rebuild import recompute_ranks
from runs.catalog.export import export_catalog
from runs.catalog.verify import find_differences
from runs.catalog.wording import Wording
from runs.models import FastestKnown, Run
from runs.vocabulary.mappings import case_of
from sources.imports.importing import import_source
from sources.kit.reader import ReadError
from sources.submissions.decisions import approve
from sources.submissions.standings import Standings
from tests.support import own_files
from tests.support.cast import bearer, make_user, signed_in
from tests.support.entries import documents_of, make_entry, manifest, then_an_empty_database
from tests.support.needs import shared
from tests.support.reruns import FakeRunner, administrator, make_result
from tests.support.submissions import as_file, previewed, published, sent, uploaded
from tests.support.web import page, words

GPU = "NVIDIA H100 80GB HBM3"
TABLE = {"gpu": GPU, "operation": "Mine", "unit": "us", "dtype": "bf16", "observed": "2026-03-05"}
GEMM = {"primitive": "gemm", "axes": "n=4096, k=4096"}


def cases(**filters):
    return sorted(Run.objects.filter(**filters).values_list("group__workload__case_key", flat=True))


def import_table(tmp_path, text, **settings):
    (tmp_path / "table.csv").write_text(text)
    return import_source("triton-csv", str(tmp_path / "table.csv"), settings=TABLE | {"machine": "lab"} | settings)


def labelled(entry, part, **labels):
    old = getattr(entry, part)
    return documents_of(replace(entry, **{part: manifest(old.kind, old.title, old.spec.to_json(), labels=labels)}))


@pytest.mark.parametrize(
    ("reader", "content", "axes", "sizes"),
    [
        ("triton-csv", own_files.TABLE, "tokens=8, hidden=N", ["8,1024", "8,1024", "8,2048", "8,2048"]),
        ("nvbench", own_files.nvbench(), "tokens=2*Elements, hidden=16", ["128,16"]),
        ("traces", as_file(own_files.trace()).read().decode(), "tokens=N, hidden=16", ["64,16"]),
        ("runner-result", as_file(make_result()).read().decode(), "tokens=3, hidden=5", ["3,5"]),
        ("manifests", as_file(documents_of(make_entry())).read().decode(), "tokens=x[0], hidden=n", ["64,64"]),
    ],
    ids=lambda value: str(value)[:13],
)
def test_every_format_takes_a_statement_and_keeps_its_digests(tmp_path, reader, content, axes, sizes):
    (path := tmp_path / "results.json").write_text(content)
    plain, _ = own_files.read(reader, path)
    entries, _ = own_files.read(reader, path, {"primitive": "softmax", "axes": axes, "precision": "fp32"})
    assert [entry.run.digest for entry in entries] == [entry.run.digest for entry in plain]
    expected = ["tokens={}, hidden={}".format(*each.split(",")) for each in sizes]
    assert [entry.workload.label("stated_axes") for entry in entries] == expected


def test_ones_own_traces_of_a_flashinfer_definition_need_no_statement(tmp_path):
    for name in ("traces/a800/gpt-5.2_n/rmsnorm_h4096.jsonl", "definitions/rmsnorm/rmsnorm_h4096.json"):
        shutil.copy(shared(f"data/flashinfer/{name}"), tmp_path)
    [first, *_], _ = own_files.read("traces", tmp_path)
    assert case_of(first.workload, first.operation).key == "rmsnorm/forward/bf16//7,4096"


def test_manifests_state_it_by_labels_and_wrong_labels_skip_their_run(tmp_path):
    right = {"stated_primitive": "softmax", "stated_axes": "tokens=2, hidden=n"}
    documents = [
        *labelled(make_entry(operation="By its operation"), "operation", **right),
        *labelled(make_entry(operation="By its workload", size=32), "workload", **right),
        *labelled(make_entry(name="Wrong", operation="Wrongly"), "workload", stated_primitive="softmax"),
    ]
    (path := tmp_path / "manifests.json").write_bytes(as_file(documents).read())
    entries, [skipped] = own_files.read("manifests", path)
    assert {entry.workload.label("stated_axes") for entry in entries} == {"tokens=2, hidden=64", "tokens=2, hidden=32"}
    assert (skipped.item, "label stated_axes: softmax needs tokens=…" in skipped.reason) == ("Wrong", True)


@pytest.mark.django_db
def test_an_operator_states_and_corrects_it_and_a_wrong_statement_publishes_nothing(tmp_path):
    with pytest.raises(ReadError, match="--set axes: for a result of 'Mine', m should be from 1"):
        import_table(tmp_path, "M,Mine\n64,20.5\n9999999999999,30.5\n", **GEMM)
    assert not Run.objects.exists()
    for settings, expected in (
        ({}, ""),
        (GEMM, "gemm/forward/bf16//64,4096,4096"),
        ({}, "gemm/forward/bf16//64,4096,4096"),
    ):
        assert import_table(tmp_path, "M,Mine\n64,20.5\n", **settings).notices == []
        assert cases() == [expected]
    import_table(tmp_path, "M,Mine\n64,20.5\n", **GEMM, **{"pass": "backward"})
    assert [row.case_key for row in FastestKnown.objects.all()] == ["gemm/backward/bf16//64,4096,4096"]

    published(signed_in(), b"M,Mine\n64,21.5\n", "table.csv", **TABLE)
    [notice] = import_table(tmp_path, "M,Mine\n64,20.5\n", **GEMM).notices
    assert ("keep their description" in notice, cases()) == (True, ["gemm/backward/bf16//64,4096,4096"] * 2)


@pytest.mark.django_db
def test_the_preview_gives_each_standing_and_approval_puts_the_runs_among_the_fastest_known(tmp_path):
    import_table(tmp_path, "M,Library\n4096,332.052\n", operation="Theirs", **GEMM)
    user, table = signed_in(), b"M,Fast,Slow\n4096,166.026,664.104\n8192,100.5,700.5\n"
    form = page(user.get(uploaded(user, table, "table.csv").get_absolute_url()))
    assert form.select("#id_primitive option[selected]")[0]["value"] == ""
    wrong = previewed(user, table, "table.csv", **TABLE, primitive="gemm")
    assert "gemm needs n=…, k=…; the result has m = 4096" in words(user.get(wrong.get_absolute_url()))

    submission = sent(user, table, "table.csv", **TABLE, **GEMM)
    fast, slow, impossible, _ = (" ".join(row.text.split()) for row in rows_of(user, submission))
    assert ("m = 4096 · n = 4096 · k = 4096" in fast, "84%" in fast, "2.00× as fast" in fast) == (True,) * 3
    assert "Takes 2.00× as long Fastest known: Library, 332.1 µs" in slow
    assert "beats the estimate Would be the first of this case Nearest: Library" in impossible
    assert "It differs: m = 4096, not 8192." in impossible
    moderators_page = signed_in("moderator").get(f"/admin/sources/submission/{submission.id}/change/").text
    assert "Stated primitive: GEMM, forward pass, bf16. Faster than the floor: 1 of its results" in moderators_page

    approve(administrator(), [submission], "It looks right")
    best = FastestKnown.objects.get(case_key="gemm/forward/bf16//4096,4096,4096")
    assert (best.maker, best.runner_up_maker) == ("Fast (submitted)", "Library")
    assert (best.best.rank, best.runner_up.rank) == (1, 1)


def rows_of(client, submission):
    return page(client.get(submission.get_absolute_url())).select(".against tbody tr")


@pytest.mark.django_db
@pytest.mark.any_database
def test_the_api_gives_standings_and_sets_a_rate_beside_the_peak_without_comparing_it(client, tmp_path):
    import_table(tmp_path, "M,Library\n4096,332.052\n", operation="Theirs", **GEMM)
    headers = bearer(make_user())

    def preview(table, **answers):
        data = {"file": as_file(table, "table.csv"), "machine": "desk", "licence": "MIT"} | TABLE | GEMM | answers
        return client.post("/api/v1/submissions", data, headers=headers).json()["preview"]

    [timed] = preview(b"M,Mine\n4096,166.026\n")["standings"]
    assert (timed["match"], timed["speedUp"], timed["roofline"]["flops"]) == ("exact", 2, 137_438_953_472)
    [rate] = preview(b"M,Mine\n4096,494.7\n", unit="TFLOPS")["standings"]
    assert (rate["roofline"], rate["speedUp"], rate["fastestKnown"]["rate"]) == (None, None, "413.9 TFLOPS")
    assert rate["shareOfPeak"] == pytest.approx(0.5, abs=0.001)
    [rate] = preview(b"M,Mine\n4096,1675.5\n", unit="GB/s", gpu=GPU)["standings"]
    assert rate["shareOfPeak"] == pytest.approx(0.5, abs=0.001)
    [held] = preview(b"M,Mine\n4096,0.25\n")["standings"]
    assert (held["heldForReview"], held["match"], held["speedUp"]) == (True, "exact", None)
    assert preview(b"M,Mine\n4096,166.026\n", axes="n=999999, k=999999")["standings"][0]["heldForReview"]
    [unknown] = preview(b"M,Mine\n4096,166.026\n", gpu="Homemade")["standings"]
    assert (unknown["match"], unknown["roofline"], unknown["fastestKnown"]) == ("none", None, None)
    [vague] = preview(b"M,Mine\n4096,166.026\n", gpu="H100")["standings"]
    assert (timed["whyNoFloor"], vague["roofline"]) == (None, None)
    assert vague["whyNoFloor"] == "this site has no peak figures for a device called “H100”"
    assert preview(b"M,Mine\n1,20.5\n2,30.5\n", axes="m=1, n=2, k=3")["casesStatedTwice"] == 1


@pytest.mark.django_db
def test_a_statement_reaches_only_its_senders_runs_also_after_a_rebuild_and_a_restore(tmp_path):
    ann, bob, cat = (signed_in(name, "user") for name in ("ann", "bob", "cat"))
    table, small = b"M,Mine\n64,20.5\n", {"primitive": "gemm", "axes": "n=8, k=8"}

    def everyones():
        return {
            run.credit: run.group.workload.case_key.rpartition("/")[2] for run in Run.objects.filter(latency_ns=20_500)
        }

    with then_an_empty_database():
        import_table(tmp_path, "M,Mine\n128,30.5\n")
        impossible = {"primitive": "gemm", "axes": "n=999999, k=999999"}
        sites = previewed(ann, b"M,Mine\n128,31.5\n", "table.csv", **TABLE, **impossible).preview
        assert (sites["statementsIgnored"], sites["standings"], sites["rows"][0]["status"]) == (1, [], "passed")

        published(ann, table, "table.csv", **TABLE)
        published(bob, table, "table.csv", **TABLE, **GEMM)
        assert everyones() == {"ann": "", "bob": "64,4096,4096"}
        published(bob, table, "table.csv", **TABLE, **small)
        # Cat describes it as Ann does, so they share one description, which neither can change.
        published(cat, table, "table.csv", **TABLE)
        for sender in (ann, cat):
            assert published(sender, b"M,Mine\n64,20.5\n256,40.5\n", "table.csv", **TABLE, **GEMM)
        expected = {"ann": "", "bob": "64,8,8", "cat": ""}
        assert (everyones(), list(find_differences())) == (expected, [])
        recompute_ranks()
        assert everyones() == expected
        export_catalog(tmp_path / "export.jsonl")
    with pytest.raises(ReadError, match="an export is restored as it is"):
        import_source("manifests", str(tmp_path / "export.jsonl"), settings=GEMM)
    import_source("manifests", str(tmp_path / "export.jsonl"))
    assert (everyones(), list(find_differences())) == (expected, [])
    assert sorted(row.case.axes["m"] for row in FastestKnown.objects.all()) == [64, 256]


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_rerun_takes_nobodys_statement_also_after_a_rebuild_and_a_restore(client, tmp_path):
    def sent_by(name, **statement):
        result = as_file(make_result(candidate=f"class ModelNew: {name!r}")).read()
        published(signed_in(name, "user"), result, "result.json", **statement)
        return Run.objects.with_manifests().latest("published_at")

    def check():
        assert (cases(source="reruns"), list(find_differences())) == (["", ""], [])
        assert [(row.best_id, row.runner_up) for row in FastestKnown.objects.all()] == [(anns.id, None)]

    with then_an_empty_database():
        anns, bobs = sent_by("ann", primitive="gemm", axes="m=64, n=4096, k=4096"), sent_by("bob")
        runner = FakeRunner()
        assert [runner.rerun(bobs, 990_000), runner.rerun(anns, 990_000)] == ["confirmed"] * 2
        assert "as stated by whoever sent the result" in words(client.get(anns.get_absolute_url()))
        check()
        recompute_ranks()
        check()
        export_catalog(tmp_path / "export.jsonl")
    import_source("manifests", str(tmp_path / "export.jsonl"))
    check()


@pytest.mark.django_db
@pytest.mark.any_database
def test_a_preview_of_more_shapes_takes_no_more_queries(tmp_path):
    import_table(tmp_path, "M,Library\n4096,332.052\n", operation="Theirs", **GEMM)

    def queries(sizes):
        (path := tmp_path / "mine.csv").write_text("M,Mine\n" + "".join(f"{size},400.5\n" for size in sizes))
        entries, _ = own_files.read("triton-csv", path, TABLE | GEMM)
        standings, wording = Standings(detailed=200), Wording(entries)
        with CaptureQueriesContext(connection) as made:
            standings.add(entries, wording)
            assert {row["match"] for row in standings.finish()} == {"exact", "nearest"}
        return len(made)

    assert queries([4096, 4097]) == queries(range(4096, 4116)) <= 3
