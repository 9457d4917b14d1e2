"""The page, the commands and the API each choose a column of another tool's file."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from judging.models import Batch, Run
from tests.support.api import Api
from tests.support.tool_files import FOLDER, labels, outcomes, upload

pytestmark = pytest.mark.django_db

EXACT = {"France": "pass", "2 + 2": "fail", "colours": "fail", "ocean": "fail"}


def sent(name):
    return SimpleUploadedFile(name, (FOLDER / name).read_bytes())


def check_stored(batch):
    assert outcomes(Run.objects.get(judge__name="exact")) == EXACT
    assert [value for _topic, _reviewer, value in labels(batch)] == ["fail", "pass", "pass", "fail"]


def test_commands():
    call_command("upload", FOLDER / "deepeval.json", name="b")
    call_command("judge", "b", judge="exact", verdicts=FOLDER / "deepeval.json", column="Exact Match")
    call_command("label", "b", FOLDER / "label_studio.csv", column=["correct"])
    check_stored(Batch.objects.get())
    with pytest.raises(CommandError, match="--verdicts FILE"):
        call_command("judge", "b", judge="exact", column="Exact Match")


def test_api(admin):
    api = Api(admin)
    api.send("/uploads", 201, files=[sent("deepeval.json")])
    batch = Batch.objects.get()
    api.send(f"/batches/{batch.pk}/verdicts", file=sent("deepeval.json"), judge="exact", column="Exact Match")
    api.send(f"/batches/{batch.pk}/labels", file=sent("label_studio.csv"), column=["correct"])
    check_stored(batch)


def test_pages(admin_client):
    batch = upload("deepeval.json")
    verdicts = {"file": sent("deepeval.json"), "name": "exact", "column": "Exact Match"}
    admin_client.post(reverse("run-import", args=[batch.pk]), verdicts)
    admin_client.post(
        reverse("labelling-import", args=[batch.pk]), {"file": sent("label_studio.csv"), "column": "correct"}
    )
    check_stored(batch)
