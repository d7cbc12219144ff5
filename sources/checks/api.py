import math
from collections import Counter
from typing import cast

from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from typing_extensions import TypedDict

from accounts.api import BearerKey
from accounts.models import ApiKey
from kernelindex.lib.web.links import url_to
from kernelindex.lib.web.paging import BadParameter
from runs.api.description import route
from runs.api.rate_limit import READS
from runs.display.figures import format_figure
from runs.policy.regressions import DEFAULT_THRESHOLD, CaseVerdict, Finding
from sources.checks.comparing import Comparison, compare
from sources.checks.limits import TooLarge
from sources.checks.reading import Result, read_check
from sources.checks.summary import summary_of
from sources.checks.wording import note_on
from sources.kit.reader import ReadError
from sources.projects.finding import NoSuchProject
from sources.submissions.incoming_files import UploadRefused, accept_files

_LARGEST_THRESHOLD = 1000


class CheckedProject(TypedDict):
    slug: str
    name: str
    url: str


class CheckedCase(TypedDict):
    """`verdict` is same, slower, faster, failed, new or unsure.

    `change`, `noise` and `limit` are fractions of the baseline's time. A positive change is slower, also for a rate.
    """

    name: str
    verdict: str
    note: str | None
    figure: float | None
    baseline: float | None
    unit: str
    figureText: str | None
    baselineText: str | None
    hostClock: bool
    change: float | None
    noise: float | None
    limit: float | None
    commits: int
    historyUrl: str | None


class Checked(TypedDict):
    """`verdict` is pass, regression or unknown. `threshold` is in percent, and `counts` are by a case's verdict."""

    verdict: str
    summary: str
    project: CheckedProject
    threshold: float
    counts: dict[str, int]
    cases: list[CheckedCase]
    missing: list[str]
    skipped: list[dict[str, str]]


class CheckRequest(serializers.Serializer[None]):
    """Any other field is a setting, as in a submission: project, machine, gpu and so on."""

    file = serializers.ListField(child=serializers.FileField(), help_text="The results")
    threshold = serializers.FloatField(
        min_value=0,
        max_value=_LARGEST_THRESHOLD,
        default=DEFAULT_THRESHOLD * 100,
        help_text="The least slow-down that fails, in percent",
    )


class CannotCheck(APIException):
    status_code, default_code = 400, "cannot_be_checked"


class TooLargeToCheck(APIException):
    status_code, default_code = 413, "too_large"


_REFUSALS: dict[type[Exception], type[APIException]] = {
    ReadError: CannotCheck,
    UploadRefused: CannotCheck,
    TooLarge: TooLargeToCheck,
    NoSuchProject: NotFound,
}


class Checks(APIView):
    authentication_classes = [BearerKey]
    parser_classes = [MultiPartParser]

    def perform_authentication(self, request: Request) -> None:
        """Left until the key is asked for, since none is needed."""

    def check_throttles(self, request: Request) -> None:
        READS.spend(request)

    def handle_exception(self, exc: Exception) -> Response:
        refusal = _REFUSALS.get(type(exc))
        return super().handle_exception(refusal(str(exc)) if refusal else exc)

    @route("Compares results with their project's main branch, and stores nothing", body=CheckRequest)
    def post(self, request: Request) -> Checked:
        if others := sorted(request.FILES.keys() - {"file"}):
            raise BadParameter(others[0][:40], "A check takes only results, in the field file.")
        files = accept_files(request.FILES.getlist("file"), kernels=[])
        settings = {key: str(value) for key, value in request.POST.items()}
        percent = _threshold_in(settings.pop("threshold", ""))
        return _as_json(compare(read_check(files, settings, _key_of(request)), percent / 100), percent)


def _key_of(request: Request) -> ApiKey | None:
    """In a fork's pull request, a secret is empty, and the header may be a bare `Bearer`."""
    is_sent = request.headers.get("Authorization", "").strip().lower() not in ("", "bearer")
    return cast(ApiKey, request.auth) if is_sent else None


def _threshold_in(text: str) -> float:
    try:
        percent = float(text) if text.strip() else DEFAULT_THRESHOLD * 100
    except ValueError:
        percent = math.nan
    if not 0 <= percent <= _LARGEST_THRESHOLD:
        raise BadParameter("threshold", f"It should be a percentage from 0 to {_LARGEST_THRESHOLD}, such as 5.")
    return percent


def _as_json(comparison: Comparison, percent: float) -> Checked:
    file = comparison.file
    counts = Counter(finding.verdict for finding in comparison.findings)
    return {
        "verdict": comparison.verdict.value,
        "summary": summary_of(comparison),
        "project": {"slug": file.project_slug, "name": file.project_name, "url": url_to("project", file.project_slug)},
        "threshold": percent,
        "counts": {verdict.value: counts[verdict] for verdict in CaseVerdict},
        "cases": [_case_json(*pair, comparison) for pair in zip(file.results, comparison.findings, strict=True)],
        "missing": comparison.missing,
        "skipped": [{"item": each.item, "reason": each.reason} for each in file.skipped],
    }


def _case_json(result: Result, finding: Finding, comparison: Comparison) -> CheckedCase:
    has_page = result.history_key in comparison.keys_with_a_page
    return {
        "name": f"{result.name} · {result.gpu}" if comparison.file.has_several_gpus else result.name,
        "verdict": finding.verdict.value,
        "note": note_on(finding, has_failed=result.figure is None),
        "figure": result.figure,
        "baseline": finding.baseline,
        "unit": result.metric.unit,
        "figureText": None if result.figure is None else format_figure(result.figure, result.metric),
        "baselineText": None if finding.baseline is None else format_figure(finding.baseline, result.metric),
        "hostClock": result.is_host_clock,
        "change": finding.change,
        "noise": finding.noise,
        "limit": finding.limit,
        "commits": finding.commits,
        "historyUrl": url_to("project_case", comparison.file.project_slug, result.history_key) if has_page else None,
    }
