"""What was uploaded, and the questions asked of it."""

import json
from typing import Any, NamedTuple

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from judging.kinds import SPECS, KindSpec
from judging.kinds.orders import stable_key
from judging.kinds.scales import Scale
from judging.kinds.score import find_spec
from judging.kinds.values import Kind
from judging.models.series import Series

DEFAULT_CRITERION = "overall quality"


class Briefing(NamedTuple):
    """What judge and reviewers get beside an item's own texts."""

    guidelines: str = ""
    context: tuple[str, ...] = ()  # extra columns
    keeps_thinking: bool = False


class Batch(models.Model):
    name = models.CharField(_("name"), max_length=200, unique=True)
    kind = models.CharField(max_length=10, choices=Kind)
    seed = models.CharField(max_length=64)
    # Items are written in short transactions, so as not to lock reviewers out. Until the last, the batch is hidden.
    ready = models.BooleanField(default=False)
    # A live batch grows by one item with each "pick the best" call, or is a stream's open period.
    live = models.BooleanField(default=False)
    digest = models.CharField(max_length=64, blank=True, help_text="Of the items, not of the file's bytes.")
    item_count = models.PositiveIntegerField(default=0)
    model_names = models.JSONField(default=list)
    categories = models.JSONField(default=list)
    subject = models.TextField(blank=True, help_text="The model whose rate is reported; empty for side A.")
    notes = models.JSONField(default=list, help_text="What the reader skipped or assumed.")
    skipped = models.PositiveIntegerField(default=0, help_text="Rows of the file that did not become items.")
    extra_columns = models.JSONField(default=list, help_text="The keys of its items' `extra`.")
    text_columns = models.JSONField(default=list, help_text="The files' columns that became its items' texts.")
    context_columns = models.JSONField(default=list, help_text="The extra columns that judge and reviewers see.")
    keeps_thinking = models.BooleanField(default=False, help_text="A <think> block counts as part of its answer.")
    archived = models.BooleanField(default=False, help_text="Kept whole, but off the lists of current work.")
    series = models.ForeignKey(Series, models.SET_NULL, null=True, blank=True, related_name="batches")
    numbered = models.BooleanField(default=False, help_text="Its files had no ids, so the rows were numbered.")
    fingerprinted = models.TextField(blank=True, help_text="What was shown of its items when they got fingerprints.")
    # Only a stream's period has these.
    starts_on = models.DateField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    closes_at = models.DateTimeField(null=True, blank=True, help_text="Unless another row comes first.")
    late = models.PositiveIntegerField(default=0, db_default=0, help_text="Rows whose own period had closed.")
    created_at = models.DateTimeField(auto_now_add=True)
    touched_at = models.DateTimeField(null=True, blank=True, help_text="While hidden: when it was last worked on.")

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["series", "starts_on"], condition=models.Q(ready=True), name="period_once")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def spec(self) -> KindSpec:
        return SPECS[self.kind]

    @property
    def shown_columns(self) -> list[str]:
        return [*self.text_columns, *self.context_columns]

    @property
    def metadata_columns(self) -> list[str]:
        return [column for column in self.extra_columns if column not in self.context_columns]

    @property
    def is_period(self) -> bool:
        return self.starts_on is not None

    @property
    def place_in_series(self) -> tuple[int, int]:
        """Sorts as `list_batches` does: periods by their dates, and versions as they were uploaded."""
        return self.starts_on.toordinal() if self.starts_on else 0, self.pk

    @property
    def is_open_period(self) -> bool:
        return self.is_period and self.live

    @property
    def is_over(self) -> bool:
        """False only for the period of the present."""
        return not (self.live and self.ends_at) or self.ends_at <= timezone.now()

    def key_of(self, external_id: str) -> int:
        return stable_key(self.seed, external_id)


def _translate_name(name: str) -> str:
    """The default name is ours, so it is given in the reader's language."""
    return gettext("overall quality") if name == DEFAULT_CRITERION else name


class Criterion(models.Model):
    """The question put to judge and people alike. A batch has at least one, and the first is its default."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="criteria")
    name = models.CharField(_("name"), max_length=100, default=DEFAULT_CRITERION)
    question = models.TextField(_("question"), blank=True)
    guidelines = models.TextField(_("guidelines"), blank=True)
    scale_low = models.PositiveSmallIntegerField(null=True, blank=True)
    scale_high = models.PositiveSmallIntegerField(null=True, blank=True)
    levels = models.JSONField(default=dict, help_text="By level of the scale, its words.")
    revised_at = models.DateTimeField(null=True, blank=True, help_text="When the guidelines last changed.")
    asked_as = models.CharField(
        max_length=100, blank=True, help_text="Its name when it was first answered, if renamed."
    )
    archived = models.BooleanField(default=False, help_text="Kept whole, but off the lists of current work.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["batch", "name"], name="criterion_name_once"),
            models.CheckConstraint(
                condition=models.Q(scale_low=None, scale_high=None)
                | models.Q(
                    scale_low__isnull=False,
                    scale_high__isnull=False,
                    scale_low__lt=models.F("scale_high"),
                    scale_high__lte=10,
                ),
                name="criterion_scale_rises",
            ),
        ]

    def __str__(self) -> str:
        return _translate_name(self.name)

    @property
    def asked_name(self) -> str:
        """The name is a part of the question, so judge and reviewers keep the one that was first answered."""
        return self.asked_as or self.name

    @property
    def topic(self) -> str:
        """`asked_name` in the reader's language."""
        return _translate_name(self.asked_name)

    @property
    def title(self) -> str:
        """With its batch, and without the default name, which says nothing."""
        return self.batch.name if self.name == DEFAULT_CRITERION else f"{self.batch.name} · {self}"

    def same_name_in_runs(self) -> models.Q:
        """Selects the runs whose criterion was asked under the same name, and on the same scale."""
        unchanged = models.Q(criterion__asked_as="", criterion__name=self.asked_name)
        scaled = models.Q(criterion__scale_low=self.scale_low, criterion__scale_high=self.scale_high)
        return scaled & (unchanged | models.Q(criterion__asked_as=self.asked_name))

    def asks_the_same(self, other: "Criterion") -> bool:
        """Whether answers to the two can be set side by side. Guidelines may differ, as they may over time in one."""
        named = bool({self.name, self.asked_name} & {other.name, other.asked_name})
        return named and (self.question.split(), self.scale) == (other.question.split(), other.scale)

    @property
    def scale(self) -> Scale | None:
        if self.scale_low is None or self.scale_high is None:
            return None
        words = sorted((int(level), said) for level, said in self.levels.items())
        return Scale(self.scale_low, self.scale_high, tuple(words))

    @staticmethod
    def scaled(scale: Scale | None) -> dict[str, Any]:
        """The fields of a criterion with this scale."""
        levels = {str(level): said for level, said in scale.words} if scale else {}
        return {"scale_low": scale and scale.low, "scale_high": scale and scale.high, "levels": levels}

    @property
    def spec(self) -> KindSpec:
        """What can be said in answer to it, and how that is scored."""
        return find_spec(self.batch.spec, self.scale)

    @property
    def briefing(self) -> Briefing:
        return Briefing(self.guidelines, tuple(self.batch.context_columns), self.batch.keeps_thinking)


class Item(models.Model):
    """The narrow row that is counted and queued; the words are in `text`."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="items", db_index=False)
    external_id = models.TextField()
    key = models.BigIntegerField(help_text="Batch.key_of(external_id): a random order, and the index for ids.")
    prompt_key = models.BigIntegerField(help_text="Equal for items that share a prompt.")
    category = models.TextField(blank=True)
    size = models.PositiveSmallIntegerField(help_text="How many answers or options.")
    lineup = models.TextField(default="[]", help_text="The answers' models as JSON text, which is cheap to group by.")
    equal = models.BooleanField(db_default=False, default=False, help_text="A pair whose two answers read the same.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "key"], name="item_key_once")]

    def __str__(self) -> str:
        return self.external_id

    @property
    def model_names(self) -> list[str]:
        """One name per answer ("" where unknown), or none at all."""
        return json.loads(self.lineup)


class ItemText(models.Model):
    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="text")
    prompt = models.JSONField(help_text="A texts.Text.")
    answers = models.JSONField(help_text="A texts.Text per answer or option.")
    reference = models.TextField(blank=True)
    correct = models.CharField(max_length=1, blank=True, help_text="Multiple choice: the right option's letter.")
    claim = models.CharField(max_length=4, blank=True, help_text="The file's own preference: unchecked, never shown.")
    extra = models.JSONField(default=dict, help_text="The file's other columns.")

    def __str__(self) -> str:
        return f"text of item {self.pk}"


class Receipt(models.Model):
    """A stream has stored this row."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="receipt")
    series = models.ForeignKey(Series, models.CASCADE, related_name="receipts", db_index=False)
    key = models.BigIntegerField(help_text="A hash of all that the row said.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["series", "key"], name="row_once")]

    def __str__(self) -> str:
        return f"receipt for item {self.pk}"


class Fingerprint(models.Model):
    """Hashes of what is shown of an item, by which other batches' items are matched to it. They can be made again."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="fingerprint")
    question = models.BigIntegerField(help_text="The prompt without its system turn.")
    setting = models.BigIntegerField(help_text="The question with its context.")
    whole = models.BigIntegerField(db_index=True, help_text="All that judge and reviewers see.")

    def __str__(self) -> str:
        return f"fingerprint of item {self.pk}"
