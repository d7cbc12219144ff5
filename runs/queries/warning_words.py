"""Filtering by the warnings that stand beside a run."""

from django.db.models import Exists, OuterRef, Q

from kernelindex.lib.web.word_filter import Matcher, any_of, containing, label
from runs.display.warnings import KINDS
from runs.manifests.run import STATUSES
from runs.models import OperationEvent, RunEvent
from runs.models.run_queries import HELD
from runs.policy import caveats
from runs.policy.states import ENDED_BY


def _is_warned(subject: str, events: type[RunEvent | OperationEvent], *conditions: Q) -> Q:
    """The `conditions` are on the warning that is in force."""
    replacing = Q(kind="warned", at__gt=OuterRef("at")) | Q(kind=ENDED_BY["warned"], at__gte=OuterRef("at"))
    is_ended = Exists(events.objects.filter(replacing, subject=OuterRef("subject")))
    return Q(**{f"{subject}__in": events.objects.filter(~is_ended, *conditions, kind="warned").values("subject")})


def operation_warning(operation: str) -> Matcher:
    """Its text, which a row shows after "Warning:"."""

    def matching(word: str) -> Q:
        return _is_warned(operation, OperationEvent, Q() if word.lower() in "warning:" else containing("reason", word))

    return matching


# What `warnings_of` finds, in SQL. Any other code is a doubt about a rerun.
_CONDITIONS = {
    "retracted": Q(is_retracted=True),
    "superseded": Q(superseded_by__isnull=False),
    "off_main": Q(is_off_main=True),
    "held": HELD,
    "disputed": Q(is_disputed=True),
    "warned": _is_warned("id", RunEvent),
    "operation_warned": _is_warned("operation", OperationEvent),
    "vanished": Q(is_vanished=True, superseded_by=None),
    "withheld": Q(is_withheld=True),
    "one_sample": Q(sample_count=1),
    "own_machine": ~Q(owner=""),
    **{code: Q(**{code: True}) for code in caveats.MESSAGES},
}
_TAGS = [
    *(label(status.replace("_", " "), Q(status=status)) for status in STATUSES if status != "passed"),
    *(
        label(kind.label, _CONDITIONS.get(code, Q(doubt_codes__contains=code)))
        for code, kind in KINDS.items()
        if code != "failed"
    ),
]


def warning_tags(word: str) -> Q:
    return any_of(*(tag(word) for tag in _TAGS))
