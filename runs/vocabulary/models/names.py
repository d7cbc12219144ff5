"""Finding a listed model by the name that someone types."""

import re
from functools import cache

from runs.vocabulary.models.listed import MODELS, Model

# These tell releases apart, and change no size.
_IGNORED = frozenset({"instruct", "it", "chat", "base", "hf", "meta", "thinking", "0324", "0528", "0905", "2507"})
_KIND_WORDS = {"dense": {"dense"}, "moe": {"moe"}, "mla": {"moe", "mla"}}


def find_models(text: str) -> list[Model]:
    """All models that every word fits: "qwen3 moe" gives three. One of the words must name the family."""
    words = words_of(text)
    return [
        model
        for model in MODELS.values()
        if any(name[0] in words and set(words) <= {*name, *_KIND_WORDS[model.kind]} for name in _names(model.slug))
    ]


def find_model(text: str) -> Model | None:
    """The model that the text means, or None if it could mean several or none."""
    found = find_models(text)
    return found[0] if len(found) == 1 else None


def words_of(text: str) -> list[str]:
    """Gives llama, 3.1 and 8b for each of meta-llama/Llama-3.1-8B-Instruct, llama3.1 8b and llama_3_1_8b."""
    name = text.lower().rstrip("/").rpartition("/")[2]
    name = re.sub(r"(?<=[a-z]{3})(?=\d)", " ", name)
    name = re.sub(r"(?<!\d)(\d)[_-](\d)(?![\da-z.])", r"\1.\2", name)
    name = re.sub(r"\bdeep[ _-]seek", "deepseek", name.replace("gptoss", "gpt oss"))
    return [word for word in re.split(r"[\s_-]+", name) if word and word not in _IGNORED]


@cache
def _names(slug: str) -> list[list[str]]:
    """The words of each of a model's names, the family's first."""
    model = MODELS[slug]
    names = [words_of(name) for name in (model.title, model.hugging_face_id, *model.also_called)]
    if model.title.startswith("Llama 3."):
        # "Llama 3" is also what people call the whole generation.
        names[0].append("3")
    if model.title.startswith("gpt-oss"):
        # "gpt" alone names other models.
        return [name[1:] + name[:1] for name in names]
    return names
