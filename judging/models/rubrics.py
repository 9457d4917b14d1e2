"""Sets of criteria that are kept for use on any batch."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class Rubric(models.Model):
    """Applying it copies its criteria, so nothing refers to it."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    description = models.TextField(blank=True)
    criteria = models.JSONField(help_text="As in a rubric's file.")

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
