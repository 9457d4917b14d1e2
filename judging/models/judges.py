"""Judges and their versions."""

from enum import StrEnum

from django.db import models
from django.utils.translation import gettext_lazy as _

_CACHE_WRITE_MARKUP = 1.25  # as OpenAI and Anthropic charge by default


class Provider(StrEnum):
    """The default, and the two that call no server. The others are keys of API_FORMATS."""

    OPENAI = "openai"
    SIMULATED = "simulated"
    RECORDED = "recorded"


class Judge(models.Model):
    """One version of a judge. Once it has a run, whatever can change a verdict is frozen."""

    name = models.CharField(_("name"), max_length=200)
    version = models.PositiveIntegerField(default=1)

    provider = models.CharField(_("provider"), max_length=10, default="openai")
    base_url = models.CharField(_("base URL"), max_length=500, blank=True)
    model = models.CharField(_("model"), max_length=200, blank=True)
    parameters = models.JSONField(_("parameters"), default=dict, blank=True)

    # These change no verdict, so they can be edited in place.
    key_variable = models.CharField(_("key variable"), max_length=100, blank=True)
    concurrency = models.PositiveIntegerField(_("concurrency"), default=8)
    requests_per_minute = models.PositiveIntegerField(_("requests per minute"), null=True, blank=True)
    timeout = models.FloatField(_("timeout in seconds"), default=600)
    input_price = models.FloatField(_("price per million input tokens"), default=0)
    output_price = models.FloatField(_("price per million output tokens"), default=0)
    cache_write_price = models.FloatField(null=True, blank=True, help_text="Per million; empty for the usual markup.")
    archived = models.BooleanField(default=False, help_text="Off the lists of judges. All versions agree on it.")

    based_on = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="drafts",
        help_text="Whose prompt it sets out to mend.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "-version"]
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="judge_version_once")]

    def __str__(self) -> str:
        return self.name if self.version == 1 else f"{self.name} v{self.version}"

    @property
    def simulated(self) -> bool:
        return self.provider == Provider.SIMULATED

    @property
    def reads_prompt(self) -> bool:
        return self.provider not in (Provider.RECORDED, Provider.SIMULATED)

    @property
    def has_prices(self) -> bool:
        return bool(self.input_price or self.output_price)

    def price(self, input_tokens: float, output_tokens: float, cache_write_tokens: float = 0) -> float:
        """Cache writes are a part of the input."""
        writing = _CACHE_WRITE_MARKUP * self.input_price if self.cache_write_price is None else self.cache_write_price
        reading = (input_tokens - cache_write_tokens) * self.input_price + cache_write_tokens * writing
        return (reading + output_tokens * self.output_price) / 1e6
