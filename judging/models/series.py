"""Batches that answer the same criteria over time."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from judging.models.judges import Judge


class Series(models.Model):
    """The versions of a product or, with `every`, a stream of its traffic in which each period is a batch."""

    class Every(models.TextChoices):
        DAY = "day", _("day")
        WEEK = "week", _("week")

    name = models.CharField(_("name"), max_length=180, unique=True)
    every = models.CharField(max_length=4, choices=Every, blank=True, help_text="Empty for a series of versions.")
    judge = models.ForeignKey(
        Judge, models.SET_NULL, null=True, blank=True, related_name="series", help_text="Empty: the last batch's."
    )
    spending_cap = models.FloatField(null=True, blank=True, help_text="A stream's, for each period.")
    labels = models.PositiveIntegerField(default=20, help_text="How many each period of a stream asks for.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "series"

    def __str__(self) -> str:
        return self.name
