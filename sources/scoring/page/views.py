"""Neither view checks a CSRF token: they change nothing."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from accounts.clients import client_of
from accounts.limits import Limit
from kernelindex.lib.db.bookkeeping import bookkeeping
from kernelindex.lib.web.charts import Look, Plot
from kernelindex.lib.web.formats import download
from kernelindex.lib.web.paging import BadParameter
from sources.evaluations.curve import Curve, curve_of
from sources.scoring import tables
from sources.scoring.comparisons import COUNTING, Comparison
from sources.scoring.differences import MATERIAL_RATIO
from sources.scoring.page.carried_tables import MAX_TABLE_BYTES, sign, unsign
from sources.scoring.page.forms import ScoreForm
from sources.scoring.page.uploads import MAX_CHARACTERS, MAX_EVALUATIONS
from sources.scoring.scores import Score
from sources.scoring.scorings import Scoring

SCORINGS = Limit("scorings", 60, timedelta(hours=1), "You can score {uses} times in an hour.")
# The evaluations and a timing file, and room for their headers.
MAX_UPLOAD_BYTES = 2 * MAX_CHARACTERS + 100_000


@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def score_page(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _page(request, ScoreForm())
    with bookkeeping():
        SCORINGS.spend(client_of(request))
    form = ScoreForm(request.POST, request.FILES)
    scoring = form.scoring()
    if scoring is None:
        return _page(request, form, status=400)
    shared: dict[str, Any] = {"scoring": scoring, "tables": tables, "sign": sign}
    if report := scoring.only_report:
        return _page(request, form, report=report, curve=curve_of([_curve("", report.score)]), **shared)
    curves_of = partial(_curves, scoring)
    return _page(request, form, curves_of=curves_of, counting=COUNTING, material_ratio=MATERIAL_RATIO, **shared)


def _curves(scoring: Scoring, comparison: Comparison) -> Plot | None:
    """An entrant looks the same in every chart."""
    looks = {name: Look(number) for number, name in enumerate(scoring.names)}
    return curve_of([_curve(column.name, column.score, looks[column.name]) for column in comparison.columns])


def _curve(name: str, score: Score, look: Look | None = None) -> Curve:
    return Curve(name, score.speed_ups, score.compared, score.is_partial, look=look)


@csrf_exempt
@never_cache
@require_POST
def score_download(request: HttpRequest) -> HttpResponse:
    if _size(request) > MAX_TABLE_BYTES:
        raise BadParameter("table", f"It is larger than {MAX_TABLE_BYTES // 1000} kB, which no table of this site is.")
    try:
        table = unsign(request.POST.get("table", ""))
    except signing.BadSignature:
        raise BadParameter("table", "It is not from this site. Score the evaluation again.") from None
    extension = request.POST.get("format", "csv")
    return download(table.stem, extension, *table.contents_for(extension))


def _size(request: HttpRequest) -> int:
    # Django reads no more than this header states, and nothing where it is malformed.
    try:
        return int(request.META.get("CONTENT_LENGTH") or 0)
    except ValueError:
        return 0


def _page(request: HttpRequest, form: ScoreForm, status: int = 200, **context: object) -> HttpResponse:
    limits = {"most_evaluations": MAX_EVALUATIONS, "most_megabytes": MAX_CHARACTERS // 10**6}
    return render(request, "sources/score/page.jinja", {"form": form, **limits, **context}, status=status)
