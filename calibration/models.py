"""Stored reports, goals, alerts, borrowed calibrations, drift checks and suggestions."""

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from judging.models import Criterion, Item, Judge, Run


class Snapshot(models.Model):
    """A run's latest report. It can always be worked out again, so a change of format only needs a new stamp."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="snapshot")
    stamp = models.TextField(blank=True, help_text="Names the state of everything that the report was made from.")
    report = models.TextField(blank=True)
    alerts_stamp = models.TextField(blank=True, help_text="The same for the run's stored alerts.")
    calibrated = models.BooleanField(default=False, help_text="Has enough labels of its own to lend q1 and q0.")
    rests_until = models.DateTimeField(default=timezone.now, help_text="Workers leave it alone until then.")

    def __str__(self) -> str:
        return f"report on run {self.pk}"


class Traits(models.Model):
    """A lone answer's amounts, or a pair's (A - B) / (A + B). Kept so that reports need not read the texts again."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="traits")
    length = models.FloatField()
    style = models.FloatField()
    complexity = models.FloatField()

    def __str__(self) -> str:
        return f"traits of item {self.pk}"


class Goal(models.Model):
    """What a criterion's labelling is to settle: a bar or a half-width. On a scale, both are in its units."""

    class Result(models.TextChoices):
        OPEN = ""
        PASS = "pass"
        FAIL = "fail"
        REACHED = "reached"
        EXHAUSTED = "exhausted"  # every item is labelled, and that did not settle it
        PARTIAL = "partial"  # the run covers a chosen part, so no label can

    criterion = models.OneToOneField(Criterion, models.CASCADE, primary_key=True, related_name="goal")
    min_rate = models.FloatField(null=True, blank=True)
    half_width = models.FloatField(null=True, blank=True)
    model = models.TextField(blank=True, help_text="Whose rate it is about; empty for the batch's own rate.")
    result = models.CharField(max_length=9, choices=Result, blank=True)
    revision = models.PositiveBigIntegerField(default=0, help_text="The sample's, when the result was worked out.")
    labels = models.PositiveIntegerField(default=0)
    simulated = models.BooleanField(default=False, help_text="Some of those labels are.")
    interval = models.JSONField(null=True, blank=True, help_text="The fields of the estimate that the result rests on.")
    posted = models.CharField(max_length=9, blank=True, help_text="The result that went to the webhook.")
    mailed = models.CharField(max_length=9, blank=True, help_text="The result that went out by email.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(min_rate__isnull=True) ^ models.Q(half_width__isnull=True), name="goal_has_one_aim"
            )
        ]

    def __str__(self) -> str:
        return f"goal of criterion {self.pk}"

    @property
    def is_settled(self) -> bool:
        return self.result in (self.Result.PASS, self.Result.FAIL, self.Result.REACHED)


class Severity(models.TextChoices):
    WARNING = "warning", _("Warning")
    CRITICAL = "critical", _("Critical")


class Alert(models.Model):
    class State(models.TextChoices):
        OPEN = "open", _("Open")
        ACKNOWLEDGED = "acknowledged", _("Acknowledged")
        RESOLVED = "resolved", _("Resolved")

    run = models.ForeignKey(Run, models.CASCADE, related_name="alerts", db_index=False)
    kind = models.CharField(max_length=20, help_text="A findings.AlertKind.")
    topic = models.CharField(max_length=20, blank=True, help_text="Tells apart alerts of one kind.")
    severity = models.CharField(max_length=8, choices=Severity)
    evidence = models.JSONField(help_text="The values that go into its message.")
    effects = models.JSONField(default=list, help_text="The other findings that it explains.")
    state = models.CharField(max_length=12, choices=State, default=State.OPEN)
    acknowledged_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True)
    posted = models.CharField(max_length=8, blank=True, help_text="The severity that went to the webhook.")
    mailed = models.CharField(max_length=8, blank=True, help_text="The severity that went out by email.")
    opened_at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["severity", "-id"]
        constraints = [models.UniqueConstraint(fields=["run", "kind", "topic"], name="alert_once")]

    def __str__(self) -> str:
        return f"{self.kind} ({self.severity})"


class Loan(models.Model):
    """The q1 and q0 that a run borrows, as they stood when it took them."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="loan")
    batch_name = models.TextField(help_text="Of the lender, which may since have been deleted.")
    category = models.TextField(blank=True)
    periods = models.PositiveSmallIntegerField(default=0, help_text="How many of a stream's lent together.")
    q1 = models.FloatField()
    q0 = models.FloatField()
    m1 = models.FloatField()
    m0 = models.FloatField()
    simulated = models.BooleanField(help_text="Some of the labels behind it are.")
    with_equal = models.BooleanField(default=False, help_text="Taken by 0.1.0, whose q1 and q0 cover equal answers.")
    measured_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"loan from {self.batch_name}"


class Watch(models.Model):
    """A standing order to judge a fixed set of a run's labelled items again, and compare."""

    run = models.OneToOneField(Run, models.CASCADE, related_name="watch")
    item_ids = models.JSONField()
    every_days = models.PositiveSmallIntegerField(null=True, blank=True, help_text="Empty when it is switched off.")
    checked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"watch on run {self.run_id}"


class DriftCheck(models.Model):
    watch = models.ForeignKey(Watch, models.CASCADE, related_name="checks")
    run = models.OneToOneField(Run, models.CASCADE, related_name="drift_check")
    result = models.TextField(blank=True, help_text="Filled in once the run has finished.")
    revision = models.PositiveBigIntegerField(default=0, help_text="Of the run, when the result was worked out.")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"drift check {self.run_id}"


class Suggestion(models.Model):
    """A writer model's search for a better prompt for a run's judge. Its row is the lock for its rounds."""

    class State(models.TextChoices):
        RUNNING = "running", _("Running")
        AGREED = "agreed", _("No disagreement left")
        STUCK = "stuck", _("No new proposal")
        SPENT = "spent", _("Budget used")
        CAPPED = "capped", _("Cap reached")
        STOPPED = "stopped", _("Stopped")
        FAILED = "failed", _("Stopped by an error")

    base = models.ForeignKey(Run, models.CASCADE, related_name="suggestions", db_index=False)
    writer = models.ForeignKey(Judge, models.SET_NULL, null=True, blank=True, related_name="suggestions")
    name = models.CharField(max_length=200, help_text="Of the draft, when the suggestion began.")
    calls = models.PositiveIntegerField(help_text="The budget, for the writer and the trials together.")
    spending_cap = models.FloatField(null=True, blank=True)
    cases = models.JSONField(help_text="As they were at the start: item, entry, gold label, outcome and weight.")
    trial_calls = models.PositiveIntegerField(help_text="The most that one trial can take.")
    state = models.CharField(max_length=7, choices=State, default=State.RUNNING)
    error = models.TextField(blank=True)
    resumed_after = models.PositiveIntegerField(default=0, help_text="The rounds that it had when it was last resumed.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["base", "name"], name="suggestion_once")]

    def __str__(self) -> str:
        return f"{self.base.judge} → {self.name}"

    @property
    def is_running(self) -> bool:
        return self.state == self.State.RUNNING


class Proposal(models.Model):
    """One round of a suggestion: a request to the writer, its reply, and the trial of the prompt in that."""

    suggestion = models.ForeignKey(Suggestion, models.CASCADE, related_name="proposals", db_index=False)
    number = models.PositiveIntegerField()
    request = models.TextField()
    reply = models.TextField(blank=True)
    spent = models.FloatField(default=0, help_text="On the writer's call.")
    fault = models.TextField(blank=True, help_text="The last error of the writer's server, in place of a whole reply.")
    answered = models.BooleanField(default=False, help_text="The writer's call came to an end.")
    prompt = models.TextField(blank=True, help_text="Empty unless the reply had a new one that can be tried.")
    problem = models.TextField(blank=True, help_text="Why there is nothing to score.")
    trial = models.ForeignKey(Run, models.CASCADE, null=True, blank=True, related_name="proposals")
    mended = models.PositiveIntegerField(null=True, blank=True)
    broken = models.PositiveIntegerField(null=True, blank=True)
    agreement = models.FloatField(null=True, blank=True, help_text="The weighted share, once it is tried in full.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["suggestion", "number"], name="proposal_once")]

    def __str__(self) -> str:
        return f"round {self.number} of suggestion {self.suggestion_id}"

    @property
    def awaits_score(self) -> bool:
        return bool(self.prompt) and not self.problem and self.agreement is None
