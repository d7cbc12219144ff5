"""Notes and their authors."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import Truncator

from accounts.action_results import ActionResult, decide_each
from accounts.admin_tools import ReadOnlyAdmin, reasoned_action
from accounts.models import User
from accounts.suspension import reinstate, suspend
from attestations.models import Member, Note
from attestations.moderation import MODERATE_NOTE, hide_note, restore_note
from kernelindex.lib.web.admin import link

_member_action = partial(reasoned_action, permission="accounts.suspend_user", audience="The user can read this.")


def _note_action(name: str, label: str, decide: Callable[[User, Note, str], bool]) -> Any:
    def decide_all(actor: User, notes: QuerySet[Note], reason: str) -> ActionResult:
        return decide_each(
            notes, lambda note: decide(actor, note, reason), lambda note: f"Note {note.id} was not changed."
        )

    audience = "The author can read this." if name == "hide" else "This is not public."
    return reasoned_action(name, label, decide_all, permission=MODERATE_NOTE, audience=audience)


@admin.register(Note)
class NoteAdmin(ReadOnlyAdmin):
    list_display = ["excerpt", "kind", "written_by", "created_at", "withdrawn_at", "is_hidden"]
    fields = [
        "about",
        "written_by",
        "kind",
        "body",
        "environment",
        "evidence_link",
        "observed_ns",
        "comparison",
        "result_json",
        "created_at",
        "withdrawn_at",
        "is_hidden",
        "hidden_reason",
    ]
    list_filter = ["is_hidden", "kind"]
    list_select_related = ["author", "run__operation", "run__implementation"]
    search_fields = ["body", "author__username"]
    actions = [_note_action("hide", "Hide", hide_note), _note_action("restore", "Restore", restore_note)]

    def applies(self, action: str, row: Note) -> bool:
        return not row.is_hidden if action == "hide" else row.is_hidden and not row.withdrawn_at

    def describe(self, row: Note) -> str:
        return f"Note {row.id} on {row.run.title}"

    def details(self, action: str, row: Note) -> str:
        return render_to_string("attestations/admin/note.html", {"note": row})

    def about(self, note: Note) -> str:
        return render_to_string("attestations/admin/run_facts.html", {"run": note.run})

    def excerpt(self, note: Note) -> str:
        return Truncator(note.body).chars(80)

    def written_by(self, note: Note) -> str:
        if note.author_id is None:
            return note.author_name
        return link(reverse("admin:attestations_member_change", args=[note.author_id]), note.author_name)


@admin.register(Member)
class MemberAdmin(ReadOnlyAdmin):
    list_display = ["username", "date_joined", "is_staff", "is_suspended"]
    fields = [*list_display, "suspension_reason"]
    list_filter = ["is_suspended", "is_staff"]
    search_fields = ["username"]
    actions = [_member_action("suspend", "Suspend", suspend), _member_action("reinstate", "Reinstate", reinstate)]

    def applies(self, action: str, row: Member) -> bool:
        return action == ("reinstate" if row.is_suspended else "suspend")

    def lookup_allowed(self, lookup: str, value: str, request: object = None) -> bool:
        # The admin would filter on any column, and so let a moderator spell out an e-mail address.
        return lookup.partition("__")[0] in self.list_filter
