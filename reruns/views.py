from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from accounts.audit import require_good_standing
from accounts.forms import LongTextField
from accounts.views import posted, signed_in_user
from reruns.display.cards import Card, reruns_around
from reruns.display.waiting import explain
from reruns.jobs.dispatch import stranded_jobs
from reruns.jobs.queueing import CannotRerun, request_rerun
from reruns.kinds.plans import obstacle
from reruns.models import Job, RecordedTensor, Rerun, Runner, TensorPart
from runs.queries.lookup import find_run

_JOBS_PER_PAGE = 50
_RERUNS_PER_PAGE = 20


class RequestForm(forms.Form):
    motive = LongTextField(
        label="Why should it be measured again?",
        max_length=1000,
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. Only moderators read this.",
    )


@never_cache
@require_safe
def queue_page(request: HttpRequest) -> HttpResponse:
    keyed = Runner.objects.exclude(public_key=None).annotate(offered_by=F("offer__user__username"))
    runners = list(keyed.order_by("name"))
    jobs = Job.objects.open().exclude(id__in=stranded_jobs()).with_runs().order_by("created_at")
    page = Paginator(jobs, _JOBS_PER_PAGE).get_page(request.GET.get("page"))
    latest = Rerun.objects.select_related("run", "runner", "original__operation", "original__implementation")
    context = {
        "runners": runners,
        "page": page,
        "jobs": [(job, explain(job, runners)) for job in page],
        "latest": [Card(None, None, rerun) for rerun in latest.order_by("-pk")[:_RERUNS_PER_PAGE]],
        "band": settings.RERUN_BAND_PERCENT,
    }
    return render(request, "reruns/queue.jinja", context)


@require_safe
def all_reruns(request: HttpRequest, reference: str) -> HttpResponse:
    run = find_run(reference)
    page = Paginator(reruns_around(run), _RERUNS_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "reruns/all.jinja", {"run": run, "page": page, "cards": list(map(Card.of_rerun, page))})


@never_cache
@login_required
def new_request(request: HttpRequest, reference: str) -> HttpResponse:
    run, user, form = find_run(reference), signed_in_user(request), RequestForm(posted(request))
    require_good_standing(user)
    try:
        if form.is_valid():
            job, is_new = request_rerun(user, run, form.cleaned_data["motive"])
            if is_new:
                messages.success(request, "Your request is waiting for a moderator.")
            else:
                standing = "requested" if job.state == Job.State.REQUESTED else "queued"
                messages.info(request, f"A rerun is already {standing}, so your request was not added.")
            return redirect(run)
        why_not = obstacle(run, needs_approval=False)
    except CannotRerun as refusal:
        why_not = str(refusal)
    return render(request, "reruns/request.jinja", {"run": run, "form": form, "obstacle": why_not})


@require_safe
def recorded_tensor(request: HttpRequest, digest: str) -> StreamingHttpResponse:
    tensor = RecordedTensor.objects.filter(digest=digest).first()
    if tensor is None:
        raise Http404("This site holds no recorded input with that digest.")
    keys = list(tensor.parts.order_by("id").values_list("id", flat=True))
    headers = {
        "Cache-Control": "public, max-age=31536000, immutable",
        "Content-Length": str(tensor.size),
        # Compressing tens of megabytes for each request would cost more than it saves.
        "Content-Encoding": "identity",
    }
    parts = (bytes(TensorPart.objects.get(id=key).content) for key in keys)
    return StreamingHttpResponse(parts, content_type="application/octet-stream", headers=headers)
