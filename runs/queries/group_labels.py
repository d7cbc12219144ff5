"""What tells one of an operation's comparison groups from another, in words."""

from collections import Counter

from runs.display.figures import metric_with_unit
from runs.queries.operation_groups import GroupRow


def differences(group: GroupRow, other: GroupRow, ignored: str) -> list[str]:
    """How the group differs from the other, in words, apart from the `ignored` field."""
    own, others = _sizes_and_settings(group), _sizes_and_settings(other)
    own_pass, others_pass = group.pass_name.split(", "), other.pass_name.split(", ")
    pairs = {
        "gpu": (group.gpu, other.gpu),
        "pass_name": (_only_in(own_pass, others_pass), _only_in(others_pass, own_pass)),
        "dtypes": (group.dtypes, other.dtypes),
        "workload": (_only_in(own, others), _only_in(others, own)),
    }
    return [_contrast(new, old) for field, (new, old) in pairs.items() if field != ignored and new != old]


def _sizes_and_settings(group: GroupRow) -> list[str]:
    parts = group.label.replace(group.variant, group.variant.replace(", ", " · "), 1).split(" · ")
    return [part for part in parts if part not in (*group.pass_name.split(", "), group.dtypes)]


def _only_in(parts: list[str], others: list[str]) -> str:
    return " · ".join(part for part in parts if part not in others)


def _contrast(new: str, old: str) -> str:
    if new and old:
        return f"{new}, not {old}"
    return f"with {new}" if new else f"without {old}"


def short_labels(groups: list[GroupRow]) -> dict[str, str]:
    """By key: only what tells these groups apart, since twelve constant axes hide the one that changes."""
    parts = {group.key: _label_parts(group) for group in groups}
    counts = Counter(part for own in parts.values() for part in set(own))
    short = {key: " · ".join(part for part in own if part and counts[part] < len(groups)) for key, own in parts.items()}
    unique = {label for label, uses in Counter(short.values()).items() if label and uses == 1}
    has_metrics = len({group.metric_code for group in groups}) > 1

    def whole(group: GroupRow) -> str:
        return f"{group.label} · {metric_with_unit(group.metric)}" if has_metrics else group.label

    return {group.key: short[group.key] if short[group.key] in unique else whole(group) for group in groups}


def _label_parts(group: GroupRow) -> list[str]:
    return [
        *group.variant.split(", ")[1:],
        *(f"{name} = {size}" for name, size in group.axes_in_order.items()),
        group.dtypes,
        metric_with_unit(group.metric),
    ]
