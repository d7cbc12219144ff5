from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from accounts.audit import require_good_standing
from accounts.clients import client_of
from accounts.limits import LimitReached
from accounts.models import User
from accounts.views import posted, signed_in_user
from attestations import notes, reports
from attestations.forms import NoteForm, ReportForm
from attestations.models import Note, Report
from attestations.outcomes import undoing
from attestations.sections import NOTES_PER_PAGE, public_notes
from runs.models import Run
from runs.queries.lookup import find_run


@never_cache
def new_note(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_run(reference)
    draft_key = f"note-draft-{run.id}"
    if not request.user.is_authenticated:
        # The session ended while they were typing. What they typed waits for them.
        if request.POST:
            request.session[draft_key] = {name: request.POST.get(name, "")[:4000] for name in NoteForm.base_fields}
        return redirect_to_login(request.get_full_path())
    require_good_standing(request.user)
    form = NoteForm(posted(request), initial=request.session.pop(draft_key, None), metric=run.metric)
    context = {"run": run, "form": form}
    if not form.is_valid():
        return render(request, "attestations/new_note.jinja", context)
    observed_ns = form.cleaned_data.pop("latency", None)
    try:
        note = notes.add_note(request.user, run, observed_ns=observed_ns, **form.cleaned_data)
    except LimitReached as reached:
        return _refused(request, reached, form, "attestations/new_note.jinja", context)
    except notes.HiddenNote as hidden:
        form.add_error(None, str(hidden))
        return render(request, "attestations/new_note.jinja", context, status=409)
    return redirect(note)


@login_required
@require_POST
def withdraw_note(request: HttpRequest, note_id: int) -> HttpResponse:
    author = signed_in_user(request)
    note = author.notes.filter(id=note_id).first()
    if note is None:
        raise Http404("You have written no such note.")
    is_new = notes.withdraw_note(author, note_id)
    messages.success(request, "Your note is withdrawn." if is_new else "Your note was withdrawn already.")
    return redirect("account" if "from_account" in request.POST else note.run)


@require_safe
def all_notes(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_run(reference)
    page = Paginator(public_notes(run), NOTES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "attestations/notes.jinja", {"run": run, "page": page})


def report_run(request: HttpRequest, reference: str) -> HttpResponse:
    return _report(request, find_run(reference), None)


def report_note(request: HttpRequest, note_id: int) -> HttpResponse:
    note = Note.objects.public().filter(id=note_id).first()
    if note is None:
        raise Http404("There is no such note. It may have been withdrawn or hidden.")
    return _report(request, find_run(str(note.run_id)), note)


@never_cache
def _report(request: HttpRequest, run: Run, note: Note | None) -> HttpResponse:
    reporter = request.user if isinstance(request.user, User) else None
    if reporter:
        require_good_standing(reporter)
    form = ReportForm(posted(request))
    context = {"run": run, "note": note, "form": form}
    if not form.is_valid():
        return render(request, "attestations/new_report.jinja", context)
    try:
        report = reports.file_report(run, note=note, client=client_of(request), reporter=reporter, **form.cleaned_data)
    except LimitReached as reached:
        return _refused(request, reached, form, "attestations/new_report.jinja", context)
    return redirect(report.private_url)


@never_cache
@require_safe
def report_outcome(request: HttpRequest, token: str) -> HttpResponse:
    report = Report.objects.filter(token=token).select_related("run__operation", "run__implementation").first()
    if report is None:
        raise Http404("No report has this link. Check that you have all of it.")
    response = render(request, "attestations/report.jinja", {"report": report, "undone": undoing(report)})
    response["X-Robots-Tag"] = "noindex"
    return response


def _refused(
    request: HttpRequest, reached: LimitReached, form: Form, template: str, context: dict[str, Any]
) -> HttpResponse:
    form.add_error(None, str(reached))
    return reached.mark(render(request, template, context))
