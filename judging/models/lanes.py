"""What the engine keeps between workers."""

from django.db import models


class Lane(models.Model):
    """The right to call a judge. One process holds it at a time, so the judge's limits hold across all of them."""

    name = models.CharField(max_length=200, unique=True, help_text="The judge's name: its versions share a lane.")
    holder = models.CharField(max_length=32, blank=True, help_text="A token, new for every claim.")
    leased_until = models.DateTimeField(null=True, blank=True, help_text="By the database's clock.")
    ready_at = models.FloatField(default=0, help_text="The Unix time before which the next request must not start.")

    def __str__(self) -> str:
        return self.name


class Heartbeat(models.Model):
    """One row: when a worker last ran the sweep, which takes beat, the broker and a worker."""

    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.at.isoformat()
