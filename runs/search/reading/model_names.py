"""Where a query names a language model, whether or not the site lists it."""

import re
from math import inf, log

from runs.vocabulary.models import MODELS, Model, find_models
from runs.vocabulary.models.names import words_of

LISTED_FAMILIES = {"llama", "qwen", "gemma", "mistral", "mixtral", "phi", "minimax", "deepseek", "kimi"}
_OTHER_FAMILIES = "glm|nemotron|falcon|olmo|granite|grok|bert|starcoder|internlm|jamba|dbrx|whisper|gpt[-_ ]?[23]"
_FAMILY = rf"(?:{'|'.join(sorted(LISTED_FAMILIES))}|deep[-_ ]seek|gpt[-_ ]?oss|{_OTHER_FAMILIES})"
_SIZE = r"(?:[0-9]{1,2}x)?a?[0-9]{1,4}(?:\.[0-9])?b|[0-9]{1,3}e"
# A larger number is a count, as in "mixtral 8 experts".
_VERSION = r"[vrkm]?[0-5](?:\.[0-9])?(?! ?x| (?:kv )?heads)"
_EDITION = "scout|maverick|coder|lite|mini|next|vl|large|small|nemo|exp|air|distill|thinking|instruct|chat|base|it"
# Qwen dates a release by year and month, and DeepSeek by month and day. Neither is a size.
_DATE = "2[4-9]0[1-9]|2[4-9]1[0-2]|0[1-9][0-3][0-9]"
_PART = rf"(?:{_SIZE}|{_DATE}|{_VERSION}|{_EDITION})"
# A regular expression, for text in any case. It takes Hugging Face's ids, and a size that comes first.
MODEL_NAME = (
    rf"(?:[\w-]{{2,20}}/)?(?:meta[-_ ])?(?:(?:{_SIZE}) )?{_FAMILY}(?:[-_ ]?{_PART}(?![a-z]{{3}}|[0-9]))*(?![a-z0-9])"
)


def model_key(name: str) -> str:
    """One spelling for `llama_3_8b` and "Llama 3 8B"."""
    return "-".join(words_of(name))


def models_meant(key: str) -> list[Model]:
    """The best known first, which are those with other names."""
    found = [MODELS[key]] if key in MODELS else find_models(key)
    return sorted(found, key=lambda model: not model.also_called)


def is_its_title(key: str, model: Model) -> bool:
    """Llama 3.3 70B is listed as Llama 3.1 70B, whose sizes it has."""
    return set(words_of(key)) <= set(words_of(model.title))


def models_like(key: str) -> list[Model]:
    """For one that is not listed: those of its family, the nearest in size and name first."""
    words = set(words_of(key))
    family = [model for word in sorted(words & {*LISTED_FAMILIES, "oss"}) for model in find_models(word)]
    billions = _billions(key)

    def distance(model: Model) -> tuple[float, int]:
        """A word in common, such as the version, makes up for half as many parameters again."""
        own = _billions(model.slug)
        apart = abs(log(own / billions)) if own and billions else inf
        in_common = len(words.intersection(words_of(model.title)))
        return apart - in_common * log(1.5), -in_common

    return sorted(family, key=distance)


def _billions(name: str) -> float | None:
    size = re.search(r"(?<![\w.])([0-9]{1,4}(?:\.[0-9])?)b\b", name)
    return float(size[1]) if size else None
