"""The sample that people label, and their labels."""

import uuid
from functools import cached_property

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from judging.kinds.values import CONFLICT, EQUAL, FAILED
from judging.models import Batch, Criterion, Item, Judge, Run

MAX_AUDIT = 10_000_000

# Conditions on an Entry. Each has a partial index, which a query uses only if it spells the condition the same way.
AWAITED = Q(given__lt=F("wanted"), ruled=False)
DEADLOCKED = Q(labelled=True, gold="")
# Of an Entry: the number from 0 to 99 that decides whether it is held out.
LOT = Coalesce(NullIf("lot", -1), F("key") % 100, output_field=models.BigIntegerField())


class Sample(models.Model):
    """One criterion's queue. Its row is the lock for everything that draws or labels."""

    class Goal(models.TextChoices):
        NONE = ""
        OPEN = "open"  # the queue draws past the audit
        SETTLED = "settled"  # it draws nothing more

    criterion = models.OneToOneField(Criterion, models.CASCADE, related_name="sample")
    audit_size = models.PositiveIntegerField(_("audit size"), default=200, validators=[MaxValueValidator(MAX_AUDIT)])
    adaptive = models.BooleanField(_("adaptive allocation"), default=True)
    held_out_percent = models.PositiveSmallIntegerField(
        _("held-out share of the labels, in percent"), default=20, validators=[MaxValueValidator(100)]
    )
    overlap_percent = models.PositiveSmallIntegerField(
        _("share of items for several people, in percent"), default=0, validators=[MaxValueValidator(100)]
    )
    overlap_reviewers = models.PositiveSmallIntegerField(
        _("people for each of those items"), default=2, validators=[MinValueValidator(2), MaxValueValidator(3)]
    )
    planned = models.PositiveIntegerField(default=200, help_text="The audit's size when the first label came in.")
    goal = models.CharField(max_length=7, choices=Goal, blank=True)
    compared = models.BooleanField(default=False, help_text="Rows of it went out in a file with another batch's.")
    revision = models.PositiveBigIntegerField(default=0, help_text="Goes up with each label or new entry.")

    def __str__(self) -> str:
        return f"sample for {self.criterion}"

    @property
    def audit_limit(self) -> int:
        return MAX_AUDIT if self.goal == self.Goal.OPEN else self.audit_size

    def holds_out(self, item_id: int, key: int) -> bool:
        """Whether an item's label is kept from whoever tunes the judge. The draw goes by the key's high digits."""
        return self._carried_lots.get(item_id, key % 100) < self.held_out_percent

    @cached_property
    def _carried_lots(self) -> dict[int, int]:
        return dict(Entry.objects.filter(sample=self, labelled=True, lot__gte=0).values_list("item", "lot"))


class Bookmark(models.Model):
    """How far a run's outcomes have joined the sample."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="bookmark")
    last_outcome = models.BigIntegerField(default=0)
    revision = models.PositiveBigIntegerField(null=True, blank=True, help_text="The run's, when all had joined.")

    def __str__(self) -> str:
        return f"run {self.pk} up to outcome {self.last_outcome}"


class Stratum(models.Model):
    """The items to which one run was the first to give an outcome, and gave this one.

    Two runs never share a stratum: each judges in key order, so the draw would favour the earlier one's items.
    Items that come out of key order (retried failures, a live batch's newcomers) form a later wave for that reason.
    """

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="strata")
    run = models.ForeignKey(Run, models.CASCADE, related_name="strata")
    outcome = models.TextField(help_text="Oriented: where the batch has a subject, “a” means that the subject won.")
    wave = models.PositiveIntegerField(default=0)
    size = models.PositiveIntegerField(default=0)
    drawn = models.PositiveIntegerField(default=0)
    spread = models.FloatField(help_text="The stratum's share of the draw goes with size × spread.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "outcome", "wave"], name="stratum_once")]

    def __str__(self) -> str:
        return self.outcome

    @property
    def unsettled(self) -> bool:
        """The judge gave these items no verdict, so the queue holds all of them and not just an audit."""
        return self.outcome in (CONFLICT, FAILED)

    @property
    def audited(self) -> bool:
        """Equal answers are known to tie, so they count as drawn from the start and go to nobody."""
        return not self.unsettled and self.outcome != EQUAL


class Entry(models.Model):
    """An item's place in a sample, with what its labels add up to."""

    sample = models.ForeignKey(Sample, models.CASCADE, related_name="entries", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="entries", db_index=False)
    # Empty while an item has labels and no outcome.
    stratum = models.ForeignKey(Stratum, models.RESTRICT, null=True, blank=True, related_name="entries", db_index=False)
    key = models.BigIntegerField()
    lot = models.SmallIntegerField(
        db_default=-1, default=-1, help_text="Set with a carried label, which is held out just if its original is."
    )
    drawn = models.BooleanField(default=False, help_text="Reached by chance, so its label may enter the estimate.")
    draw_serial = models.PositiveIntegerField(
        db_default=0, default=0, help_text="Rises with each draw, and is equal for the entries of one."
    )
    wanted = models.PositiveSmallIntegerField(default=0, help_text="How many votes the queue asks for; 0 until drawn.")
    reserved = models.BooleanField(default=False, help_text="Out for offline labelling.")

    votes = models.JSONField(default=list, help_text="Each reviewer's standing label, “unsure” included.")
    gold = models.CharField(max_length=6, blank=True, help_text="Empty with no votes, or while they are deadlocked.")
    labelled = models.BooleanField(default=False, help_text="Has a vote or a ruling.")
    given = models.PositiveIntegerField(default=0, help_text="The length of `votes`.")
    ruled = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "sample"], name="entry_once")]
        indexes = [
            models.Index(fields=["stratum", "drawn", "key"], name="entry_draw_order"),
            models.Index(fields=["sample"], condition=Q(labelled=True), name="entry_labelled"),
            models.Index(fields=["sample", "reserved", "key"], condition=AWAITED, name="entry_awaited"),
            models.Index(fields=["sample", "key"], condition=DEADLOCKED, name="entry_deadlocked"),
        ]

    def __str__(self) -> str:
        return f"entry for item {self.item_id}"

    @property
    def is_awaited(self) -> bool:
        return self.given < self.wanted and not self.ruled

    @property
    def is_disputed(self) -> bool:
        return self.labelled and not self.gold and not self.is_awaited


class Label(models.Model):
    """Append-only: a change of mind or an undo is one more row, and only `standing` changes on the old one."""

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
    carried_from = models.BigIntegerField(
        null=True, blank=True, help_text="On a copy: the id of the earlier version's item, which may be deleted."
    )
    seconds = models.FloatField(null=True, blank=True)
    note = models.TextField(blank=True)
    standing = models.BooleanField(default=True, help_text="Not replaced or withdrawn since, and no withdrawal itself.")
    gold = models.CharField(max_length=6, blank=True, help_text="The item's gold label once this row was added.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["entry", "reviewer"], condition=Q(standing=True) & ~Q(source="ruling"), name="vote_once"
            ),
            models.UniqueConstraint(fields=["entry"], condition=Q(standing=True, source="ruling"), name="ruling_once"),
        ]

    def __str__(self) -> str:
        return f"{self.reviewer}: {self.value}"


class Comparison(models.Model):
    """The sample and the queue of two versions' changed prompts, or of the items on which two runs differ.

    The two criteria's samples are its lock. Its labels are the items' own, so each batch has them too, as picked ones.
    """

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="comparisons", db_index=False)
    baseline = models.ForeignKey(Criterion, models.CASCADE, related_name="comparisons_as_baseline")
    model = models.TextField(blank=True, help_text="Empty for the whole batch.")
    baseline_model = models.TextField(blank=True)
    run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="comparisons")
    baseline_run = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="comparisons_as_baseline")
    strata = models.JSONField(default=dict, help_text="By name: its size, and how many of it are drawn.")
    draw_keys = models.JSONField(default=list, help_text="For each offline draw, the key of its request.")
    salt = models.UUIDField(default=uuid.uuid4, help_text="Its sheets' tickets are derived from it.")
    max_drop = models.FloatField(null=True, blank=True, help_text="Its goal is to settle the gate at this.")
    goal = models.CharField(max_length=7, choices=Sample.Goal, blank=True)
    checked = models.PositiveBigIntegerField(default=0, help_text="The samples' revisions, added, at the last check.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["criterion", "baseline", "model", "baseline_model"],
                condition=Q(run=None),
                name="comparison_once",
            ),
            models.UniqueConstraint(fields=["run", "baseline_run"], name="proof_once"),
        ]

    def __str__(self) -> str:
        if self.run and self.baseline_run:
            return f"{self.criterion.title} · {self.run.judge} / {self.baseline_run.judge}"
        return f"{self.criterion.title} / {self.baseline.title}"


class ComparisonEntry(models.Model):
    """A changed prompt's place in a comparison's sample. Between two runs, `new` and `old` are one item."""

    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="entries", db_index=False)
    new = models.ForeignKey(Item, models.CASCADE, related_name="entries_as_new")
    old = models.ForeignKey(Item, models.CASCADE, related_name="entries_as_old")
    stratum = models.TextField()
    key = models.BigIntegerField(help_text="The comparison's own random order.")
    place = models.PositiveIntegerField(db_default=0, default=0, help_text="In the order of drawing; 0 until drawn.")
    asked = models.BooleanField(db_default=False, default=False, help_text="It lacked a label when it was drawn.")
    number = models.PositiveIntegerField(db_default=0, default=0, help_text="The last offline draw that had it.")
    reserved = models.BooleanField(db_default=False, default=False, help_text="Out for offline labelling.")

    class Meta:
        indexes = [models.Index(fields=["comparison", "place", "stratum", "key"], name="comparison_draw_order")]
        verbose_name_plural = "comparison entries"

    def __str__(self) -> str:
        return f"items {self.old_id} and {self.new_id}"


class Lease(models.Model):
    """One showing of an item to one person. The page holds only its id, so the order stays on the server.

    A row of a blind sheet is a showing too: it has no user, and its id is the row's ticket.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="leases", db_index=False)
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="leases")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, blank=True, related_name="leases")
    order = models.CharField(max_length=8)
    source = models.CharField(max_length=6, choices=Label.Source, default=Label.Source.QUEUE)
    queued = models.BooleanField(default=False, help_text="Served by a queue, which moves on afterwards.")
    used = models.BooleanField(default=False, help_text="A label has come of it.")
    note = models.TextField(blank=True, help_text="To show in the note's box: withdrawn by an undo, or not yet sent.")
    reading = models.UUIDField(null=True, blank=True, help_text="Equal for the leases that share one screen.")
    comparison = models.ForeignKey(
        Comparison, models.SET_NULL, null=True, blank=True, related_name="leases", db_index=False
    )
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True, blank=True, help_text="Until then it keeps others off the item.")

    class Meta:
        indexes = [models.Index(fields=["sample", "expires_at"], name="lease_by_expiry")]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def wants_vote(self) -> bool:
        """An item whose label was undone comes back, even if it has enough votes without that one."""
        return self.entry.is_awaited or (self.used and not self.entry.ruled)


class SecondOpinion(models.Model):
    """Another person's blind view of a label that looked wrong beside the judge's verdict. It enters no figure.

    It is asked for only where the judge disagrees, so counting it would mend those labels alone, and flatter the judge.
    """

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="second_opinions", db_index=False)
    asker = models.CharField(max_length=200, blank=True, help_text="Has seen the label, and so cannot answer.")
    reviewer = models.CharField(max_length=200, blank=True, help_text="Empty while it is awaited.")
    value = models.CharField(max_length=9, blank=True, help_text="The answer chosen, not its side.")
    order = models.CharField(max_length=8, blank=True, help_text="As shown.")
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["entry", "reviewer"], name="second_opinion_once")]

    def __str__(self) -> str:
        return f"second opinion on entry {self.entry_id}"


class Example(models.Model):
    """An item that had a label when a judge's prompt was written. It holds for that version and all later ones.

    It outlives the item's batch, and its fingerprint finds the same answer in any other.
    """

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="examples")
    item_number = models.BigIntegerField(help_text="The item's id.")
    fingerprint = models.BigIntegerField()
    held_out = models.BooleanField(help_text="The prompt's writer did not see it.")

    def __str__(self) -> str:
        return f"item {self.item_number} for {self.judge}"


class Draw(models.Model):
    """Items that were reserved together for offline labelling."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, help_text="Its sheet's tickets are derived from it.")
    sample = models.ForeignKey(Sample, models.CASCADE, related_name="draws", db_index=False)
    number = models.PositiveIntegerField()
    key = models.TextField(blank=True, help_text="Of the request, so that repeating it draws nothing more.")
    entry_ids = models.JSONField(help_text="In the order drawn.")
    shared = models.UUIDField(null=True, blank=True, help_text="Equal for several criteria's draws of the same items.")
    spared_ids = models.JSONField(default=list, help_text="Entries of a shared draw that were labelled or out already.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["sample", "number"], name="draw_once")]

    def __str__(self) -> str:
        return f"draw {self.number}"


class Assignment(models.Model):
    """To label limits both sides: the reviewer to the batches assigned, and the batch to the reviewers assigned."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="assignments")
    labels = models.BooleanField(default=True)
    adjudicates = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "user"], name="assignment_once")]

    def __str__(self) -> str:
        return f"{self.user} on {self.batch}"
