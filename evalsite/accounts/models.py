"""Accounts, their roles, and the ways in which people prove who they are."""

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from judging.access import MANAGE, REVIEW, VIEW


class Role(models.TextChoices):
    ADMIN = "admin", _("Admin")
    REVIEWER = "reviewer", _("Reviewer")
    VIEWER = "viewer", _("Viewer")


# A reviewer may not view results: they would show the judge's verdict on items still in the queue.
_PERMISSIONS: dict[str, set[str]] = {Role.ADMIN: {MANAGE, REVIEW, VIEW}, Role.REVIEWER: {REVIEW}, Role.VIEWER: {VIEW}}


class User(AbstractUser):
    role = models.CharField(_("role"), max_length=10, choices=Role, default=Role.VIEWER)
    session_epoch = models.PositiveIntegerField(default=0, help_text="Goes up to end all of the account's sessions.")

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="username_once_in_any_case")]

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and perm in _PERMISSIONS[self.role]

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"


class Link(models.Model):
    """A one-time address. Using or revoking it deletes the row."""

    class Purpose(models.TextChoices):
        FIRST_ADMIN = "first-admin", _("First admin")
        INVITATION = "invitation", _("Invitation")
        RESET = "reset", _("Password reset")
        SIGN_IN = "sign-in", _("Sign-in")

    digest = models.CharField(max_length=64, unique=True)
    purpose = models.CharField(max_length=12, choices=Purpose)
    role = models.CharField(max_length=10, choices=Role, blank=True, help_text="Of the account that it creates.")
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="links")
    note = models.CharField(max_length=100, blank=True)
    created_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="links_made")
    expires_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.purpose} ({self.user or self.role})"


class Token(models.Model):
    """An API token, which acts with its owner's current role."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="token_name_once")]

    def __str__(self) -> str:
        return self.name


class Identity(models.Model):
    """Who an account is at an OpenID Connect provider. Names and addresses can be reassigned; a subject cannot."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="identity_once")]

    def __str__(self) -> str:
        return f"{self.subject} at {self.issuer}"


class Attempt(models.Model):
    """A password that was wrong, or is still being checked."""

    name = models.CharField(max_length=64, help_text="A keyed digest, since people type passwords into that box too.")
    address = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"from {self.address}"


class Change(models.Model):
    """A line of the change log. It holds names, not references, so that it outlives what was changed."""

    class Channel(models.TextChoices):
        PAGE = "page", _("Page")
        API = "api", _("API")
        COMMAND = "command", _("Command")

    actor = models.CharField(max_length=150, help_text="A username; for a command, that of the system's account.")
    channel = models.CharField(max_length=7, choices=Channel)
    action = models.CharField(max_length=100, help_text="In English; translated when shown.")
    subject = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.subject}"
