"""The sample that people label, and their labels."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from judging.models import Criterion, Item, Run

# Label values beside those of judging.kinds.
UNSURE = "unsure"
WITHDRAWN = "withdrawn"


class Sample(models.Model):
    """One criterion's queue. Its row is the lock for everything that draws or labels."""

    criterion = models.OneToOneField(Criterion, models.CASCADE, related_name="sample")
    audit_size = models.PositiveIntegerField(_("audit size"), default=200)
    adaptive = models.BooleanField(_("adaptive allocation"), default=True)
    held_out_percent = models.PositiveSmallIntegerField(_("held-out share of the labels, in percent"), default=20)
    revision = models.PositiveBigIntegerField(default=0, help_text="Goes up with each label or new entry.")

    def __str__(self) -> str:
        return f"sample for {self.criterion}"

    def holds_out(self, key: int) -> bool:
        """Whether an item's label is kept from whoever tunes the judge. The draw goes by the key's high digits."""
        return key % 100 < self.held_out_percent


class Stratum(models.Model):
    """The items to which one run was the first to give an outcome, and gave this one.

    Two runs never share a stratum: each judges in key order, so the draw would favour the earlier one's items.
    """

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="strata")
    run = models.ForeignKey(Run, models.CASCADE, related_name="strata")
    outcome = models.TextField(help_text="Oriented: where the batch has a subject, “a” means that the subject won.")
    size = models.PositiveIntegerField(default=0)
    drawn = models.PositiveIntegerField(default=0)
    spread = models.FloatField(help_text="The stratum's share of the draw goes with size × spread.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "outcome"], name="stratum_once")]

    def __str__(self) -> str:
        return self.outcome


class Entry(models.Model):
    """An item's place in a sample, with what its labels add up to."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="entries", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="entries", db_index=False)
    # Empty while an item has labels and no outcome.
    stratum = models.ForeignKey(Stratum, models.RESTRICT, null=True, blank=True, related_name="entries", db_index=False)
    key = models.BigIntegerField()
    drawn = models.BooleanField(default=False, help_text="Reached by chance, so its label may enter the estimate.")

    votes = models.JSONField(default=list, help_text="Each reviewer's standing label, “unsure” included.")
    gold = models.CharField(max_length=6, blank=True, help_text="Empty with no votes, or while they are deadlocked.")
    labelled = models.BooleanField(default=False, help_text="Has a vote or a ruling.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "sample"], name="entry_once")]
        indexes = [
            models.Index(fields=["stratum", "drawn", "key"], name="entry_draw_order"),
            models.Index(fields=["sample"], condition=Q(labelled=True), name="entry_labelled"),
        ]

    def __str__(self) -> str:
        return f"entry for item {self.item_id}"


class Lease(models.Model):
    """One showing of an item to one person. The page holds only its id, so the order stays on the server."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="leases")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="leases")
    order = models.CharField(max_length=8)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return str(self.id)


class Label(models.Model):
    """Append-only: a change of mind or an undo is one more row."""

    class Source(models.TextChoices):
        QUEUE = "queue", _("from the queue")
        DRAWN = "drawn", _("drawn for offline labelling")
        RANDOM = "random", _("imported as a random sample")
        PICKED = "picked", _("picked by choice")
        RULING = "ruling", _("adjudicator’s ruling")

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="labels")
    reviewer = models.CharField(max_length=200)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="labels")
    value = models.CharField(max_length=9, help_text="The answer chosen, not its side.")
    order = models.CharField(max_length=8, blank=True, help_text="As shown; empty where that is not known.")
    source = models.CharField(max_length=6, choices=Source)
    simulated = models.BooleanField(default=False)
    seconds = models.FloatField(null=True, blank=True)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.value}"
