"""Why a submission cannot go on, in words that say what to do."""

from kernelindex_client.errors import BadInput, Refused
from kernelindex_client.replies import Asked, SubmissionState

_REASONS_SHOWN = 3


def require_sendable(draft: SubmissionState) -> None:
    """All its faults are named at once, since a misspelt setting is often the missing one."""
    faults = [f"--set {each['key']} would be ignored: {each['reason']}" for each in draft["ignoredSettings"]]
    if draft["error"]:
        faults.append(_sentence(draft["error"]))
    if missing := _missing_answers(draft):
        faults.append(f"The file does not say all that a run needs. Add {', '.join(missing)}.")
    if not faults and not has_any(draft, "new", "unchanged"):
        faults.append(_why_it_is_empty(draft["skipped"]))
    if faults:
        raise BadInput(f"Nothing was sent. {' '.join(faults)}")


def has_any(draft: SubmissionState, *counts: str) -> bool:
    """Whether its preview counts anything under one of these names."""
    preview = draft["preview"]
    return preview is not None and any(preview[count] for count in counts)


def require_standing(submission: SubmissionState) -> None:
    """A job that runs again must not undo what a person has decided since."""
    if submission["state"] == "retracted":
        code = "retracted"
        what_happened = "These results were published, and then retracted."
    elif submission["state"] == "rejected":
        code = "rejected"
        what_happened = submission["error"] or f"A moderator has rejected these results: {submission['reason']}"
    else:
        return
    raise Refused(f"{_sentence(what_happened)} See {submission['url']} or, to send them anew, add --again.", code=code)


def _missing_answers(draft: SubmissionState) -> list[str]:
    required = [asked for asked in draft["questions"] if asked["required"]]
    return [_option_for(asked) for asked in required if not draft["answers"].get(asked["key"])]


def _option_for(asked: Asked) -> str:
    key, label = asked["key"], asked["label"]
    option = f"--set {key}={'|'.join(asked['choices']) or key.upper()}"
    return option if label.casefold() == key else f"{option} ({label})"


def _why_it_is_empty(skipped: list[dict[str, str]]) -> str:
    if not skipped:
        return "The file has no results."
    first = " ".join(_sentence(f"{each['item']}: {each['reason']}") for each in skipped[:_REASONS_SHOWN])
    return f"Every result was skipped, {len(skipped):,} in all. {first}"


def _sentence(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."
