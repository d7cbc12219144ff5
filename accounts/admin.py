from typing import Any

from allauth.account.admin import EmailAddressAdmin
from allauth.account.models import EmailAddress
from allauth.socialaccount.admin import SocialAccountAdmin
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.forms import AdminPasswordChangeForm
from django.contrib.auth.models import Group
from django.http import HttpRequest

from accounts import personal_data
from accounts.admin_tools import ReadOnlyAdmin
from accounts.administrators import keeping_an_administrator
from accounts.audited_admin import AuditedAdmin
from accounts.models import DELETED_ACCOUNT, AuditEntry, User

# Django and allauth register these on import. The one group and the GitHub app are not edited here, no token is stored,
# and EmailAddress and SocialAccount are registered again below, with auditing.
admin.site.unregister([Group, SocialApp, SocialToken, EmailAddress, SocialAccount])


class PasswordForm(AdminPasswordChangeForm):  # type: ignore[type-arg]
    """It can also take a password away."""

    @keeping_an_administrator()
    def save(self, commit: bool = True) -> Any:
        return super().save(commit)


@admin.register(User)
class AccountAdmin(AuditedAdmin, UserAdmin):  # type: ignore[type-arg]
    """For administrators. Moderators have their own list of members, without e-mail addresses."""

    list_display = ["username", "email", "is_staff", "is_suspended", "date_joined"]
    change_password_form = PasswordForm

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Once the user has an address in allauth, this field is only a copy of it.
        return ["email"] if obj and obj.emailaddress_set.exists() else []

    @keeping_an_administrator()
    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        user = form.instance
        # The way into the admin comes and goes with the permissions that are used there.
        if "groups" in form.changed_data and not user.is_superuser:
            User.objects.filter(id=user.id).update(is_staff=user.groups.exists() or user.user_permissions.exists())

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # What a user owns goes with the account, although its own admin page lets nobody delete it.
        shown, counts, _, protected = super().get_deleted_objects(objs, request)
        return shown, counts, set(), protected

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        self.delete_queryset(request, [obj])

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for user in queryset:
            personal_data.delete_account(user)


@admin.register(EmailAddress)
class AddressAdmin(AuditedAdmin, EmailAddressAdmin):  # type: ignore[misc]
    """For verifying an address whose mail does not arrive. Editing one here would leave User.email stale."""

    readonly_fields = ["user", "email", "primary"]
    # allauth's action verifies without logging.
    actions = []

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False


@admin.register(SocialAccount)
class ConnectionAdmin(AuditedAdmin, SocialAccountAdmin):  # type: ignore[misc]
    @keeping_an_administrator()
    def delete_model(self, request: HttpRequest, obj: SocialAccount) -> None:
        obj.delete()

    @keeping_an_administrator()
    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        queryset.delete()


@admin.register(AuditEntry)
class AuditAdmin(ReadOnlyAdmin):
    list_display = fields = ["at", "who", "action", "target", "reason"]
    list_filter = ["action"]
    search_fields = ["target", "actor__username"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("actor")

    def who(self, entry: AuditEntry) -> str:
        if entry.actor_id is None:
            return "the operator"
        return entry.actor.username if entry.actor else f"{DELETED_ACCOUNT} {entry.actor_id}"
