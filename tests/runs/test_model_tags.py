"""The models that FlashInfer's definitions name."""

import pytest

from runs.catalog.verify import find_differences
from runs.models import Operation, Run
from runs.vocabulary.models.tags import model_labels
from sources.imports.importing import import_source
from tests.support.hub import definition, write_dataset
from tests.support.web import conforming, page, words

TAGS = ["status:verified", "model:llama-3.1-70b", "model:Llama-3.3-70B", "model:other-7b"]


def imported(folder, tags):
    write_dataset(folder, definitions=[definition(tags=tags)])
    return import_source("flashinfer", str(folder))


def test_only_plain_names_of_models_become_labels():
    assert model_labels(["model:b", "model:A", "model:b", "stage:decode", "model:<b>", "model:"]) == {
        "model_1": "a",
        "model_2": "b",
    }


@pytest.mark.django_db
def test_an_operation_gains_its_tags_at_the_next_import_and_keeps_its_runs(client, tmp_path):
    imported(tmp_path / "first", "no list")
    operation, digests = Operation.objects.get(), set(Run.objects.values_list("digest"))
    assert client.get("/api/v1/models").json()["kernel"] == []

    imported(tmp_path / "second", TAGS)
    assert set(Run.objects.values_list("digest")) == digests
    assert list(find_differences()) == []
    chips = page(client.get("/models/llama-3.1-70b")).select("#tagged ~ ul a")
    assert [chip["href"] for chip in chips] == [operation.get_absolute_url()]
    assert not page(client.get("/models/llama-3.1-8b")).select("#tagged")
    shown = client.get(operation.get_absolute_url())
    assert "Its source says that it is used by Llama 3.1 70B, other-7b." in words(shown)
    assert page(shown).find("a", string="Llama 3.1 70B")["href"] == "/models/llama-3.1-70b"
    assert "model:other-7b" in client.get("/api/v1/operations?tag=model:other-7b").json()["operations"][0]["tags"]


@pytest.mark.django_db
def test_the_typescript_sites_clients_get_tags_and_their_best_runs(client, tmp_path):
    imported(tmp_path, TAGS)
    coverage = conforming(client.get("/api/v1/models"), "/models")
    assert [tag["model"] for tag in coverage["kernel"]] == ["llama-3.1-70b", "llama-3.3-70b", "other-7b"]
    assert "deepseek-r1" in [model["slug"] for model in coverage["listed"]]

    best = Run.objects.get(rank=1)
    dossier = conforming(client.get("/api/v1/models/llama-3.3-70b?gpu=nothing"), "/models/{slug}")
    assert (dossier["model"]["relatedTags"], dossier["selectedGpu"]) == (["llama-3.1-70b"], best.device.name)
    assert [entry["fastest"]["runId"] for family in dossier["groups"] for entry in family["entries"]] == [str(best.id)]
    for untagged in ("phi-4", "other"):
        assert conforming(client.get(f"/api/v1/models/{untagged}"), "/models/{slug}")["resolved"] is False
    assert client.get("/api/v1/models/nothing").status_code == 404
