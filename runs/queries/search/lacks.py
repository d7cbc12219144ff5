"""What a query asks for and the catalog does not have, in sentences. They come before anything else."""

from runs.search.answer import Answer
from runs.search.filters import GPU_KINDS, Filter
from runs.search.reading.model_names import models_meant
from runs.search.reading.query import parse
from runs.search.references import MOST_COUNTED, runs_beginning_so

# For a filter that nothing at all has.
_NOWHERE = {
    "by": "No ranked run is known to be by {}.",
    "host": "No run here was measured at {}.",
    "dtype": "Nothing here was measured in {}.",
    "source": "This site has no source called “{}”.",
    "family": "No operation here is of the family “{}”.",
    "ref": "Nothing here has the id or reference {}.",
    "trust": "No run here has evidence that is {}.",
    "unsupported": "The search cannot filter by “{}”, and has ignored it.",
    "figure": "No run here gives its {}.",
    **dict.fromkeys(GPU_KINDS, "Nothing here was measured on {}."),
}


def lacks_of(text: str, answer: Answer) -> list[str]:
    """Empty exactly when the answer is exact, or nothing was asked."""
    query = answer.asked
    if answer.is_exact or not text:
        return []
    if sharing := len(runs_beginning_so(text)):
        count = f"At least {sharing:,}" if sharing == MOST_COUNTED else f"{sharing:,}"
        return [
            f"{count} runs have an id that begins so, since an id begins with the time of its run. "
            "Give the whole id, or both of its ends as the run's page prints them."
        ]
    if not query.filters:
        return ["Name an operation, a model, a maker or a GPU."]
    lacks = [
        _NOWHERE[each.kind].format(each.label)
        for each in query.filters
        if each.kind in _NOWHERE and not answer.counts.get(each.term)
    ]
    unlisted = [each for each in query.of_kind("model") if not models_meant(each.value)]
    lacks += [f"“{each.label}” is not among the models listed here." for each in unlisted]
    if answer.kind == "plan":
        return lacks + _of_plan(answer, unlisted)
    return lacks + _of_name(text, answer) or ["Nobody has measured exactly this."]


def _of_plan(answer: Answer, unlisted: list[Filter]) -> list[str]:
    assert answer.plan is not None
    words = [each.label for each in answer.unhonoured if each.kind == "word"]
    others = [
        each.label for each in answer.unhonoured if each.kind not in ("word", "unsupported") and each not in unlisted
    ]
    lacks = [f"{answer.plan.model.title} has no step called “{' '.join(words)}”."] if words else []
    return lacks + ([f"The plan below takes no account of {', '.join(others)}."] if others else [])


def _of_name(text: str, answer: Answer) -> list[str]:
    words = answer.query.values_of("word")
    if not words or (answer.hits and not any(each.field == "name" for each in answer.hits[0].mismatches)):
        return []
    if answer.unmeasured:
        return [f"Nobody has measured {answer.unmeasured.title} by itself."]
    if answer.primitive:
        return [f"No run of {answer.primitive.title} matches “{' '.join(words)}”."]
    # As typed, since the index splits `resnet50` in three.
    typed = [token.strip("?!,.") for token in text.split() if _is_part_of_the_name(token, answer)]
    return [f"Nothing here is called “{' '.join(typed or words)}”."]


def _is_part_of_the_name(token: str, answer: Answer) -> bool:
    """Read by itself, the `size` of "batch size 8" is a word too, but not one of the query's."""
    letters = "".join([*answer.query.values_of("word"), *answer.asked.corrections])
    words = parse(token).values_of("word")
    return bool(words) and all(word in letters for word in words)
