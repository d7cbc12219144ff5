import pytest

from runs.vocabulary.models import MODELS, find_model, find_models


@pytest.mark.parametrize(
    ("text", "slug"),
    [
        ("llama 3 8b", "llama-3.1-8b"),
        ("Llama-3.1-8B", "llama-3.1-8b"),
        ("meta-llama/Llama-3.1-8B-Instruct", "llama-3.1-8b"),
        ("llama_3_8b", "llama-3.1-8b"),
        ("llama_3_1_8b", "llama-3.1-8b"),
        ("llama3 405b", "llama-3.1-405b"),
        ("llama-3.3-70b", "llama-3.1-70b"),
        ("deepseek r1", "deepseek-r1"),
        ("DeepSeek-V3", "deepseek-v3"),
        ("deepseek_v3_2", "deepseek-v3.2"),
        ("qwen3-235b", "qwen3-235b-a22b"),
        ("qwen2.5 7b", "qwen2.5-7b"),
        ("gptoss 120b", "gpt-oss-120b"),
        ("Qwen/Qwen3-30B-A3B-Instruct-2507", "qwen3-30b-a3b"),
        ("https://huggingface.co/deepseek-ai/DeepSeek-R1-0528/", "deepseek-r1"),
        ("phi4", "phi-4"),
        ("kimi", "kimi-k2"),
    ],
)
def test_a_model_is_found_as_people_type_it(text, slug):
    assert find_model(text).slug == slug


def test_every_name_of_a_model_finds_it():
    for model in MODELS.values():
        for name in (model.slug, model.title, model.hugging_face_id, *model.also_called):
            assert find_model(name) is model, name


@pytest.mark.parametrize(
    "text", ["", "8b", "moe", "gpt", "gpt 20b", "llama 2 7b", "llama 3.3 8b", "deepseek r1 distill"]
)
def test_other_names_find_nothing(text):
    assert find_models(text) == []


def test_a_family_gives_its_models_and_no_single_one():
    assert [model.slug for model in find_models("qwen3 moe")] == [
        "qwen3-30b-a3b",
        "qwen3-235b-a22b",
        "qwen3-coder-480b",
    ]
    assert find_model("qwen3 moe") is None
