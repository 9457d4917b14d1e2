"""Runs, the calls that they make and what they conclude."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from judging.models.batches import Briefing, Criterion, Item
from judging.models.judges import Judge, Provider


class Run(models.Model):
    class State(models.TextChoices):
        RUNNING = "running", _("Running")
        PAUSED = "paused", _("Paused")
        FINISHED = "finished", _("Finished")
        CANCELLED = "cancelled", _("Cancelled")

    class Purpose(models.TextChoices):
        """Only an evaluation feeds the sample and the report; the others measure the judge."""

        EVALUATION = "evaluation"
        ANCHORING = "anchoring"
        DRIFT = "drift"
        PROBE = "probe"  # of length or style
        TRIAL = "trial"  # of a new prompt, on labelled items

    PROBING = (Purpose.ANCHORING, Purpose.PROBE)

    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="runs")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="runs")
    panel = models.ManyToManyField(Judge, related_name="panel_runs", help_text="The members beside `judge`.")
    second_judge = models.ForeignKey(Judge, models.PROTECT, null=True, blank=True, related_name="second_runs")
    strategy = models.CharField(max_length=10, help_text="A key of STRATEGIES.")
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.EVALUATION)
    rounds = models.PositiveSmallIntegerField(default=7)
    conflicts_as_ties = models.BooleanField(default=False)
    recuse = models.BooleanField(default=False, help_text="A panel's member sits out on its own family's answers.")
    context_columns = models.JSONField(default=list, help_text="Extra columns that only the judge sees.")
    # The criterion's briefing when the run began, so that all of its calls are asked alike.
    guidelines = models.TextField(blank=True)
    batch_context = models.JSONField(default=list)
    keeps_thinking = models.BooleanField(default=False)
    unbriefed = models.BooleanField(default=False, help_text="Begun by 0.1.0: no briefing, and no pair skipped.")
    median_length = models.PositiveIntegerField(
        null=True, blank=True, help_text="Of the batch's answers when the run began, if a length penalty needs it."
    )
    selection = models.JSONField(default=dict, help_text="Which items the run covers; empty for all.")
    pilot = models.PositiveIntegerField(null=True, blank=True, help_text="Pause after this many items.")
    spending_cap = models.FloatField(null=True, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.RUNNING)
    pause_reason = models.TextField(blank=True)
    total = models.PositiveIntegerField(default=0, help_text="Items that the run covers.")
    concluded = models.PositiveIntegerField(default=0, help_text="Items with an outcome.")
    revision = models.PositiveBigIntegerField(default=0, help_text="Goes up whenever the outcomes change.")
    calls_made = models.PositiveIntegerField(default=0)
    calls_reused = models.PositiveIntegerField(default=0)
    calls_lost = models.PositiveIntegerField(default=0, help_text="They count as paid for, but left no reply.")
    spent = models.FloatField(default=0)
    faults = models.JSONField(default=dict, help_text="By judge's id: its server's last error, until it answers again.")

    live = models.BooleanField(default=False, help_text="Takes items as they are submitted, so it never finishes.")
    planned = models.PositiveIntegerField(default=0, help_text="Items whose first calls have been written down.")
    last_key = models.BigIntegerField(default=-1, help_text="Items are planned in key order, and this far.")
    last_item = models.BigIntegerField(
        null=True, blank=True, help_text="Set if it covers a stream's period: all items up to this id are planned."
    )
    recent_items = models.FloatField(default=0, help_text="With `recent_seconds`, a fading measure of the rate.")
    recent_seconds = models.FloatField(default=0)

    created_at = models.DateTimeField(auto_now_add=True)
    awaited_at = models.DateTimeField(null=True, blank=True, help_text="When a worker or a command last asked for it.")
    progressed_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.judge} ({self.strategy})"

    @property
    def method(self) -> dict[str, Any]:
        """How the run asks and concludes, apart from its panel. Runs that agree on this are comparable."""
        names = ("judge", "second_judge", "strategy", "rounds", "conflicts_as_ties", "recuse", "context_columns")
        return {name: getattr(self, name) for name in names}

    @property
    def judges(self) -> list[Judge]:
        return [self.judge, *self.panel.order_by("pk"), *filter(None, [self.second_judge])]

    @property
    def briefing(self) -> Briefing:
        return Briefing(self.guidelines, tuple(self.batch_context), self.keeps_thinking)

    @property
    def differs_from_review(self) -> bool:
        """What a recorded judge was shown is not known."""
        shown = self.briefing._replace(context=tuple(sorted({*self.batch_context, *self.context_columns})))
        now = self.criterion.briefing
        has_reviewers = not self.criterion.spec.exact_match and self.judge.provider != Provider.RECORDED
        return has_reviewers and shown != now._replace(context=tuple(sorted(now.context)))

    @staticmethod
    def briefed(briefing: Briefing) -> dict[str, Any]:
        """The fields of a run with this briefing, to make one or to find one."""
        guidelines, context, keeps_thinking = briefing
        return {"guidelines": guidelines, "batch_context": list(context), "keeps_thinking": keeps_thinking}

    def skips(self, item: Item) -> bool:
        """Equal answers are a tie with no call. A drift check asks about every item that its baseline was asked."""
        return item.equal and not self.unbriefed and self.purpose != self.Purpose.DRIFT

    @property
    def is_representative(self) -> bool:
        """Whether the run is meant to cover the whole batch, or a random part of it."""
        return not self.selection.keys() & {"items", "category", "where", "recorded"}

    @property
    def is_probe(self) -> bool:
        return self.purpose in self.PROBING

    @property
    def covers_period(self) -> bool:
        return self.last_item is not None

    @property
    def spending_limit(self) -> float | None:
        """The part of the cap that may be spent by now. See runs/following.py."""
        return self.spending_cap and (self.spending_cap / 2 if self.live and self.covers_period else self.spending_cap)

    @property
    def has_work(self) -> bool:
        return self.state == self.State.RUNNING and self.concluded < self.total


class Call(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="calls", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="calls")
    judge = models.ForeignKey(Judge, models.PROTECT, related_name="calls", db_index=False)
    order = models.CharField(max_length=26)
    round = models.PositiveSmallIntegerField(default=0)

    state = models.CharField(max_length=7, choices=State, default=State.PENDING)
    verdict = models.CharField(max_length=6, blank=True, help_text="The answer chosen, not its position.")
    scores = models.JSONField(null=True, blank=True, help_text="0 to 10 per answer, in uploaded order.")
    probabilities = models.JSONField(null=True, blank=True, help_text="By verdict, where the server gave them.")
    served_model = models.TextField(blank=True)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cache_write_tokens = models.PositiveIntegerField(null=True, blank=True, help_text="A part of the input.")
    reused = models.BooleanField(default=False, help_text="Copied from an identical request, so not paid for.")
    digest = models.CharField(  # noqa: DJ001
        max_length=64, null=True, blank=True, help_text="Of the request, if this reply may be reused."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "item", "judge", "order", "round"], name="call_once")]
        indexes = [
            models.Index(fields=["run", "judge", "id"], condition=models.Q(state="pending"), name="call_pending"),
            models.Index(fields=["digest"], condition=models.Q(digest__isnull=False), name="call_by_digest"),
        ]

    def __str__(self) -> str:
        return f"{self.order}: {self.verdict or self.state}"


class Reply(models.Model):
    """The words of a call that has ended."""

    call = models.OneToOneField(Call, models.CASCADE, primary_key=True, related_name="reply")
    text = models.TextField(blank=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"reply to call {self.pk}"


class Outcome(models.Model):
    """What a run concluded for an item. A run's outcomes are written under its row lock, so their ids rise."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outcomes", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="outcomes", db_index=False)
    value = models.CharField(
        max_length=8, help_text="An answer's letter, a level, tie, pass, fail, conflict or failed."
    )
    score = models.FloatField(
        help_text="From 0 to 1: the value's, the exact place on a scale, or the share of right calls."
    )
    flipped = models.BooleanField(default=False, help_text="The orders disagreed, even if a rule then settled it.")
    trail = models.TextField(help_text="See orders.write_trail. A second judge's calls are left out.")  # empty: skipped
    ranking = models.CharField(max_length=8, blank=True, help_text="Rankings: the answers' letters, best first.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "run"], name="outcome_once")]
        indexes = [
            models.Index(fields=["run", "id"], name="outcome_by_run"),
            models.Index(fields=["run", "value"], condition=models.Q(value="failed"), name="outcome_failed"),
        ]

    def __str__(self) -> str:
        return self.value
