"""Bases for admin pages, each allowing less than the one before."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.core.exceptions import BadRequest, ValidationError
from django.core.validators import ProhibitNullCharactersValidator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.loader import render_to_string


class CheckedAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Validates the ids of the ticked rows, which Django hands to the database unchecked."""

    def response_action(self, request: HttpRequest, queryset: QuerySet[Any]) -> Any:
        try:
            for key in request.POST.getlist(ACTION_CHECKBOX_NAME):
                ProhibitNullCharactersValidator()(key)
                self.opts.pk.run_validators(self.opts.pk.to_python(key))
        except ValidationError as error:
            raise BadRequest("A selected id is malformed.") from error
        return super().response_action(request, queryset)


class EditOnlyAdmin(CheckedAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ViewOnlyAdmin(EditOnlyAdmin):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def link(address: str, text: str) -> str:
    return render_to_string("kernelindex/admin_link.html", {"address": address, "text": text})
