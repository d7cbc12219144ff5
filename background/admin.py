from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from background.kinds import KINDS
from background.models import Task
from background.queueing import start_now
from kernelindex.lib.web.admin import ViewOnlyAdmin


@admin.register(Task)
class TaskAdmin(ViewOnlyAdmin):
    list_display = ["kind", "queue", "state", "attempts", "due_at", "error"]
    list_display_links = None
    # Not the arguments: a mail's are its text.
    fields = ["kind", "queue", "state", "attempts", "error"]
    list_filter = ["state", "queue"]
    ordering = ["due_at"]
    change_list_template = "background/tasks.html"

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        may_start = request.user.has_perm("background.start_task")
        buttons = {name: kind for name, kind in KINDS.items() if kind.button and may_start}
        if request.method != "POST":
            return super().changelist_view(request, {"buttons": buttons.values(), "title": "Tasks not yet done"})
        if not (kind := buttons.get(request.POST.get("start", ""))):
            raise PermissionDenied
        start_now(kind)
        self.message_user(request, f"Queued: {kind.name}. It leaves this list when it is done.")
        return redirect(request.path)
