"""When an entry was observed, at what precision, and how we know: from history, or from `--set`."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from runs.manifests.provenance import Commit, Provenance
from sources.kit.answers import dtype_spelled, read_instant
from sources.kit.git import Revision
from sources.kit.reader import BadResult, ReadError
from sources.readers.kernelbench.checkout import Checkout
from sources.readers.kernelbench.revisions import TimedModule
from sources.readers.kernelbench.upstream import PUBLISHED_AT, PUBLISHED_COMMIT, commit_url

# From this commit on, the timing script casts the inputs to a precision that it does not write down.
CASTING_COMMIT = "b6c52595fbb7980b6082e75cb5b208a15a5d8eca"
CASTING_SINCE = datetime(2026, 1, 20, 5, 15, 41, tzinfo=UTC)
SETTING_NAMES = ("dtype", "gpu", "observed")
_DTYPES = ("fp32", "fp16", "bf16", "fp64")
_EXAMPLES = {"observed": "observed=YYYY-MM-DD", "dtype": "dtype=" + "|".join(_DTYPES)}
_SHALLOW = "a shallow clone (git fetch --unshallow completes it)"
_NO_HISTORY = (
    "The origin of this figure is unknown: it was imported without git history, "
    "so the problem may have changed since it was timed."
)
_UNCOMMITTED = (
    "The origin of this figure is unknown: it was not committed, "
    "so it is taken to be for the problem as it stood when it was imported."
)
_LOCAL = "This figure comes from a local copy of KernelBench. It is not known to be upstream's."
_STATED_DATE = "The date was stated by the importer."
_FILE_DATE = "The timing file names no date, so the date is that of its last change on disk."
_STATED_DTYPE = "The timing file does not record its precision; {dtype} was stated by the importer."
_STATED_GPU = "The entry names no GPU; it was stated by the importer."
_MODULE_IN_NO_COMMIT = "The problem's code is in no known commit, so upstream's link may show another version of it."
_EDITED_LOCALLY = "The change to the problem was not committed when this run was imported."


@dataclass(frozen=True, kw_only=True)
class Settings:
    dtype: str | None = None
    gpu: str | None = None
    observed: datetime | None = None


def read_settings(given: Mapping[str, str]) -> Settings:
    for name, value in given.items():
        if name not in SETTING_NAMES:
            raise ReadError(f"--set {name}: KernelBench takes only {', '.join(SETTING_NAMES)}")
        if not value.strip() or not value.isprintable():
            raise ReadError(f"--set {name}: {value!r} is empty or has control characters")
    return Settings(
        dtype=_dtype(given["dtype"]) if "dtype" in given else None,
        gpu=given["gpu"].strip() if "gpu" in given else None,
        observed=read_instant(given["observed"]) if "observed" in given else None,
    )


def _dtype(text: str) -> str:
    if (dtype := dtype_spelled(text.strip())) not in _DTYPES:
        raise ReadError(f"--set dtype: {text!r} is none of {', '.join(_DTYPES)}")
    return dtype


def _require_origin(checkout: Checkout, settings: Settings) -> None:
    """Without history, nothing else tells when and at what precision the timings were taken."""
    if missing := [f"--set {example}" for name, example in _EXAMPLES.items() if not getattr(settings, name)]:
        why = _SHALLOW if checkout.commit else "a folder without git history"
        raise ReadError(f"{checkout.name}: is {why}, so it needs {' and '.join(missing)}")


@dataclass(frozen=True, kw_only=True)
class Origin:
    observed_at: datetime
    # Replaces the dtype of the floating-point inputs.
    dtype: str | None
    provenance: Provenance


class Origins:
    def __init__(self, checkout: Checkout, settings: Settings) -> None:
        self._checkout, self._settings = checkout, settings
        if not (history := checkout.history):
            _require_origin(checkout, settings)
        self._casting_commits = history.descendants(CASTING_COMMIT) if history else set()
        self._unpushed = history.unpushed if history else set()

    def of(
        self, *, path: str, recorded: Revision | None, module: TimedModule, published: bool, names_gpu: bool
    ) -> Origin:
        """`published` says whether the entry itself is the same in the published commit."""
        dtype = self._stated_dtype(recorded)
        history, stated_date = self._checkout.history, self._settings.observed
        if not recorded:
            observed_at = stated_date or self._checkout.modified_at(path)
        elif published and module.commit == PUBLISHED_COMMIT:
            observed_at = PUBLISHED_AT
        else:
            observed_at = recorded.at
        is_local = recorded.sha in self._unpushed if recorded else not published
        remarks = (
            (not recorded, _UNCOMMITTED if history else _NO_HISTORY),
            (is_local, _LOCAL),
            (not recorded, _STATED_DATE if stated_date else _FILE_DATE),
            (dtype, _STATED_DTYPE.format(dtype=dtype)),
            (not names_gpu, _STATED_GPU),
            (not module.commit, _MODULE_IN_NO_COMMIT),
            (module.changed and not module.changed_in, _EDITED_LOCALLY),
        )
        provenance = Provenance(
            recorded=self._commit(recorded) if recorded else None,
            imported=self._commit(history.tip) if history else None,
            problem_changed=module.changed,
            problem_change_url=self._url(module.changed_in),
            is_local=is_local,
            undated=not (recorded or stated_date),
            remarks=tuple(remark for applies, remark in remarks if applies),
        )
        return Origin(observed_at=observed_at, dtype=dtype, provenance=provenance)

    def _stated_dtype(self, recorded: Revision | None) -> str | None:
        # The time decides too, because a fork can have the casting script without that very commit.
        if recorded and recorded.at < CASTING_SINCE and recorded.sha not in self._casting_commits:
            return None
        if self._settings.dtype:
            return self._settings.dtype
        when = f"was recorded in commit {recorded.sha[:7]}" if recorded else "is not committed"
        raise BadResult(
            f"its dtype is unknown: it {when}, and since January 2026 KernelBench's script casts the inputs "
            "(to bf16 by default) without recording it; state it with --set dtype=bf16, fp16 or fp32"
        )

    def _commit(self, revision: Revision) -> Commit:
        return Commit(sha=revision.sha, at=revision.at, depth=revision.depth, url=self._url(revision.sha))

    def _url(self, sha: str | None) -> str | None:
        return commit_url(sha) if sha and sha not in self._unpushed else None
