"""Admin pages whose rows change only through actions, and actions that ask for a reason."""

import hashlib
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts.action_results import ActionResult, announce
from accounts.forms import LongTextField
from accounts.views import signed_in_user
from kernelindex.lib.web.admin import ViewOnlyAdmin

# Acts on the chosen rows, checking the actor's permission, and returns how many it changed.
# It takes the actor, the rows and the reason, and then any other field of its form by name.
Handler = Callable[..., int | ActionResult]
# As many as can be ticked on one page of any list.
_ROWS_SHOWN = 100
MAX_ROWS_LISTED = 10_000


class ReasonForm(forms.Form):
    reason = LongTextField(max_length=2000)


def reasoned_action(
    name: str, label: str, handler: Handler, *, permission: str, audience: str, form: type[ReasonForm] = ReasonForm
) -> Any:
    """An admin action that first shows its rows and asks why. `audience` says who will read the answer."""

    def action(page: "ReadOnlyAdmin", request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        answers, count = form(request.POST if "reason" in request.POST else None), rows.count()
        if not count:
            messages.warning(request, "Nothing was changed: what you chose is already handled, or has left this list.")
            return None
        is_whole_list = request.POST.get("select_across", "0") != "0"
        # "Select all" names no rows, so it could take in one that arrived while the reason was being typed.
        shown = _fingerprint(rows) if is_whole_list else ""
        if request.POST.get("shown", shown) != shown:
            messages.warning(request, "The list has changed, so nothing was done yet. Look it over and confirm again.")
        elif answers.is_valid():
            given = answers.cleaned_data
            result = handler(signed_in_user(request), rows, given.pop("reason"), **given)
            chosen = count if is_whole_list else len(set(request.POST.getlist(ACTION_CHECKBOX_NAME)))
            announce(request, label, result if isinstance(result, ActionResult) else ActionResult(result), chosen)
            return None
        context = {
            **page.admin_site.each_context(request),
            "title": label,
            "opts": page.opts,
            "form": answers,
            "audience": audience,
            "count": count,
            "rows": [(row.pk, page.describe(row), page.details(name, row)) for row in rows[:_ROWS_SHOWN]],
            "more": max(0, count - _ROWS_SHOWN),
            "carried": [
                (key, value) for key in (ACTION_CHECKBOX_NAME, "select_across") for value in request.POST.getlist(key)
            ],
            "shown": shown,
            "action": name,
        }
        return render(request, "accounts/admin/reason.html", context)

    action.__name__ = name
    action.permission = permission  # type: ignore[attr-defined]
    return admin.action(action, description=label)


def _fingerprint(rows: QuerySet[Any]) -> str:
    digest = hashlib.sha256()
    for key in rows.order_by("pk").values_list("pk", flat=True).iterator():
        digest.update(f"{key}\n".encode())
    return digest.hexdigest()


class BoundedPaginator(Paginator):  # type: ignore[type-arg]
    """Counting a million rows, or skipping them to reach a page, takes seconds. Past this many, filter or search."""

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[:MAX_ROWS_LISTED].count())

    def page(self, number: int | str) -> Page:  # type: ignore[type-arg]
        """Only keys are skipped, without the tables that a row is shown with."""
        page, rows = super().page(number), cast(QuerySet[Any], self.object_list)
        keys = list(cast(QuerySet[Any], page.object_list).values_list("pk", flat=True))
        page.object_list = rows.filter(pk__in=keys)
        return page


class Waiting(NamedTuple):
    """A queue on the admin's first page."""

    title: str
    rows: QuerySet[Any]
    # The query string with which the list shows just these rows.
    query: str = ""


class ReadOnlyAdmin(ViewOnlyAdmin):
    """A row's own page offers the actions that apply to it as buttons."""

    fields: ClassVar[Any]
    paginator = BoundedPaginator
    show_full_result_count = False
    list_display: Any
    change_form_template = "accounts/admin/with_actions.html"

    def get_actions(self, request: HttpRequest) -> Any:
        actions: dict[str, Any] = super().get_actions(request)
        return {name: action for name, action in actions.items() if request.user.has_perm(action[0].permission)}

    def applies(self, action: str, row: Any) -> bool:
        return True

    def describe(self, row: Any) -> str:
        """How the page that asks for a reason names a row."""
        return str(row)

    def details(self, action: str, row: Any) -> str:
        """What that page shows under the name. It is text, unless a template rendered it."""
        return ""

    def waiting(self) -> Iterator[Waiting]:
        yield from ()

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        row, offered = context["original"], self.get_actions(request).values()
        context["buttons"] = [(name, label) for _, name, label in offered if self.applies(name, row)]
        context["subtitle"] = self.describe(row)
        return super().render_change_form(request, context, *args, **kwargs)
