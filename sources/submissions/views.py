from typing import Any
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.audit import require_good_standing
from accounts.views import posted, signed_in_user
from kernelindex.lib.web.tables import Table
from runs.models import Run
from runs.models.run_queries import RunQuerySet
from runs.pages import columns
from runs.queries import table_filters
from runs.queries.lookup import find_run
from sources.evaluations.headings import headings
from sources.models import Submission
from sources.readers.kernelbench.own_files.eval_reader import SOURCE as EVALUATIONS
from sources.registry import READERS
from sources.submissions import decisions, drafts, retraction, sending
from sources.submissions.forms import Answers, RetractionForm
from sources.submissions.incoming_files import UploadRefused, is_packed
from sources.submissions.settings import marker_of

_SKIPPED_PER_PAGE = 100
_RUN_COLUMNS = [
    columns.OPERATION,
    columns.WORKLOAD,
    columns.IMPLEMENTATION,
    columns.GPU,
    columns.RESULT,
    columns.SHARE,
    columns.RANK,
    columns.OBSERVED,
    *columns.IN_FILES,
]

_RUNS_NAMED = 20


@never_cache
@login_required
def new_submission(request: HttpRequest) -> HttpResponse:
    user, error = signed_in_user(request), ""
    require_good_standing(user)
    if request.method == "POST":
        try:
            return redirect(drafts.upload(user, request.FILES.getlist("file"), request.FILES.getlist("kernel"), {}))
        except UploadRefused as refusal:
            error = str(refusal)
    formats = [reader.title for reader in READERS.values() if reader.title]
    return render(request, "sources/submit/new.jinja", {"error": error, "formats": formats})


def _visible_submission(request: HttpRequest, submission_id: UUID) -> Submission:
    user, submission = signed_in_user(request), Submission.objects.with_retractions().filter(id=submission_id).first()
    may_review = user.has_perm(decisions.DECIDE) and not user.is_suspended
    if submission and (submission.user_id == user.id or (may_review and not submission.is_draft)):
        return submission
    raise Http404("You have no such submission. A draft is deleted after a week.")


def _own_submission(request: HttpRequest, submission_id: UUID) -> Submission:
    submission = _visible_submission(request, submission_id)
    if submission.user_id != request.user.pk:
        raise PermissionDenied("Only its sender can change a submission.")
    return submission


@never_cache
@login_required
def submission_page(request: HttpRequest, submission_id: UUID) -> HttpResponse:
    find = _own_submission if request.method == "POST" else _visible_submission
    submission = find(request, submission_id)
    answers = Answers(submission, posted(request))
    if (given := answers.given()) is not None:
        try:
            drafts.answer(submission, given)
        except drafts.StateChanged as refusal:
            messages.error(request, str(refusal))
        return redirect(submission)
    context: dict[str, Any] = {
        "submission": submission,
        "answers": answers,
        "origin": marker_of(submission),
        "is_own": submission.user_id == request.user.pk,
        "files": submission.files.defer("content").order_by("is_kernel", "name"),
        "page": Paginator(submission.skipped, _SKIPPED_PER_PAGE).get_page(request.GET.get("page")),
    }
    if submission.state != Submission.State.PUBLISHED:
        return render(request, "sources/submit/submission.jinja", context)
    runs = Run.objects.filter(id__in=submission.runs.values("id"))
    context["evaluations"] = headings(runs) if submission.format == EVALUATIONS.slug else []
    table = Table(request, "runs", runs.for_lists(), _RUN_COLUMNS, "observed", table_filters.RUNS)
    return table.respond("sources/submit/submission.jinja", **context)


@login_required
@require_POST
def send(request: HttpRequest, submission_id: UUID, revision: int) -> HttpResponse:
    submission = _own_submission(request, submission_id)
    try:
        sending.send(submission, revision)
    except drafts.StateChanged as refusal:
        messages.error(request, str(refusal))
    return redirect(submission)


@login_required
@require_POST
def discard(request: HttpRequest, submission_id: UUID) -> HttpResponse:
    submission = _own_submission(request, submission_id)
    try:
        drafts.discard(submission)
    except drafts.StateChanged as refusal:
        messages.error(request, str(refusal))
        return redirect(submission)
    messages.success(request, "The submission and its files are deleted.")
    return redirect("submit")


@never_cache
@login_required
@require_safe
def submitted_file(request: HttpRequest, submission_id: UUID, file_id: int) -> HttpResponse:
    file = _visible_submission(request, submission_id).files.filter(id=file_id).first()
    if file is None:
        raise Http404("A submission's files are deleted once it is decided.")
    if is_packed(file):
        headers = {"Content-Disposition": content_disposition_header(True, file.name)}
        return HttpResponse(bytes(file.content), content_type="application/octet-stream", headers=headers)
    # Plain text, so that a browser never runs what a user wrote.
    return HttpResponse(bytes(file.content), content_type="text/plain; charset=utf-8")


@never_cache
@login_required
def retract_run(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_run(reference)
    return _retract(request, Run.objects.filter(id=run.id), run.get_absolute_url())


@never_cache
@login_required
def retract_submission(request: HttpRequest, submission_id: UUID) -> HttpResponse:
    submission = _own_submission(request, submission_id)
    return _retract(request, Run.objects.filter(id__in=submission.runs.values("id")), submission.get_absolute_url())


def _retract(request: HttpRequest, runs: RunQuerySet, afterwards: str) -> HttpResponse:
    user, form = signed_in_user(request), RetractionForm(posted(request))
    retraction.require_owner(user, runs)
    standing = runs.filter(is_retracted=False)
    if form.is_valid() and (count := retraction.retract_own(user, runs, form.cleaned_data["reason"])):
        messages.success(request, f"Runs retracted: {count:,}.")
    elif count := standing.count():
        named = standing.for_lists().order_by("id")[:_RUNS_NAMED]
        context = {"form": form, "runs": named, "count": count, "back": afterwards}
        return render(request, "sources/submit/retract.jinja", context)
    else:
        messages.warning(request, "Nothing was retracted: no run of it is published, or all were retracted already.")
    return redirect(afterwards)
