"""Accounts and their roles."""

from django.contrib.auth.models import AbstractUser
from django.db import models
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

    def has_perm(self, perm: str, obj: object = None) -> bool:
        return self.is_active and perm in _PERMISSIONS[self.role]
