from django.conf import settings
from django.contrib.auth.models import AbstractUser
from django.core.validators import RegexValidator
from django.db import models

DELETED_ACCOUNT = "deleted account"


class User(AbstractUser):
    # The user name is public, so it cannot be an e-mail address.
    username = models.CharField(
        max_length=40,
        unique=True,
        validators=[RegexValidator(r"\A[A-Za-z0-9][A-Za-z0-9._-]*\Z", "Use letters, digits and . _ - only.")],
        help_text="Shown with what you publish. Letters, digits and . _ - only.",
    )
    # A suspended user can still sign in, to take their data or delete the account, and can publish nothing.
    is_suspended = models.BooleanField(default=False, editable=False)
    suspension_reason = models.TextField(blank=True, editable=False)

    class Meta:
        permissions = [("suspend_user", "Can suspend and reinstate users")]

    @property
    def can_enter_admin(self) -> bool:
        """The staff flag alone outlives a moderator's office."""
        in_good_standing = self.is_active and not self.is_suspended
        return self.is_staff and in_good_standing and (self.is_superuser or bool(self.get_all_permissions()))


class ApiKey(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_keys")
    name = models.CharField(max_length=60)
    # The first characters of the key: enough to recognise it, and useless without the rest.
    prefix = models.CharField(max_length=16)
    secret_hash = models.CharField(max_length=64, unique=True)
    scopes = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)
    last_used_on = models.DateField(null=True)
    revoked_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.prefix}…"


class Allowance(models.Model):
    """How much of one limit someone has used. The key is a keyed hash, so no address is stored."""

    key = models.CharField(primary_key=True, max_length=64)
    used = models.PositiveIntegerField(default=0)
    resets_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.key


class AuditEntry(models.Model):
    """Who did what to whom, and why. The database refuses to alter or delete a row."""

    at = models.DateTimeField(auto_now_add=True)
    # No constraint, so that the row outlives the account. None is the operator, at the command line.
    actor = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.DO_NOTHING, null=True, db_constraint=False, related_name="+"
    )
    action = models.TextField()
    target = models.TextField(db_index=True)
    reason = models.TextField()

    class Meta:
        verbose_name_plural = "audit log"
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"
