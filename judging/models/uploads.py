"""Files on their way to becoming batches."""

import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from judging.models.batches import Batch


class Upload(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", _("Not imported yet")
        WAITING = "waiting", _("Waiting for a worker")
        IMPORTING = "importing", _("Importing")
        DONE = "done", _("Imported")
        FAILED = "failed", _("Failed")

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=200)
    file_names = models.JSONField(help_text="As the user knows them. On disk the files are numbered.")
    encoding = models.CharField(max_length=40, blank=True)
    options = models.JSONField(default=dict, help_text="An importing.ImportOptions.")
    language = models.CharField(max_length=20, help_text="In which a worker words its messages.")

    state = models.CharField(max_length=9, choices=State, default=State.DRAFT)
    attempts = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0, help_text="The share of the files that has been read.")
    error = models.TextField(blank=True)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True, related_name="uploads")
    delivered = models.JSONField(null=True, blank=True, help_text="For a stream: a deliveries.Delivered.")
    touched_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-touched_at"]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> Path:
        return Path(settings.MEDIA_ROOT) / str(self.pk)

    @property
    def under_way(self) -> bool:
        return self.state in (self.State.WAITING, self.State.IMPORTING)
