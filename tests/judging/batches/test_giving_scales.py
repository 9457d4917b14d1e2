"""A criterion gets its scale from an upload, a command, the Settings tab or the API."""

import pytest
from django.core.management import CommandError

from judging.batches.criteria import add_criterion, edit_criterion, rename_criterion
from judging.batches.definitions import Definition
from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.kinds.scales import Scale
from judging.models import Batch, Upload
from judging.rubrics.contents import list_definitions
from judging.runs.starting import start_run
from judging.uploads import importing
from tests.support.api import Api, jsonl_file
from tests.support.batches import make_singles
from tests.support.results import run_command

pytestmark = pytest.mark.django_db

SCALE = Scale(1, 5, ((1, "Cannot be followed"),))
FLAGS = ["--scale", "1-5", "--level", "1=Cannot be followed"]
ROWS = [{"prompt": "Q", "answer": "A"}]


@pytest.fixture
def upload(tmp_path):
    (tmp_path / "b.csv").write_text("prompt,answer\nWhy?,Because.\n")

    def run(*flags):
        run_command("upload", tmp_path / "b.csv", *flags)
        return list_definitions(Batch.objects.get())

    return run


def test_commands_give_and_list_a_scale(upload):
    assert upload(*FLAGS) == [Definition(scale=SCALE)]
    run_command("addcriterion", "b", "wit", "--scale", "0-10", "--question", "Funny?")
    assert run_command("criteria", "b") == "overall quality (1-5)\n  1 = Cannot be followed\nwit (0-10): Funny?\n"
    for flags, message in [(["--level", "1=x"], "need a scale"), ([*FLAGS, "--level", "1=x"], "twice")]:
        with pytest.raises(CommandError, match=message):
            run_command("addcriterion", "b", "tone", *flags)


def test_uploading_again_adds_a_new_criterion_and_refuses_to_change_one(upload):
    clarity = Definition("clarity", "Clear?", scale=SCALE)
    assert upload() == [Definition()]
    assert upload("--criterion", "clarity", "--question", "Clear?", *FLAGS) == [clarity]
    assert upload() == upload("--criterion", "clarity", "--scale", "1-5") == [clarity]
    for flags in (["--scale", "1-7"], ["--question", "Plain?"], ["--guidelines", "Be strict."]):
        with pytest.raises(CommandError, match="already has a criterion “clarity”"):
            upload("--criterion", "clarity", *flags)
    assert upload("--criterion", "tone") == [clarity, Definition("tone")]
    assert len(upload("--rubric", "summaries")) == 6


def test_a_scale_on_pairs_is_refused_before_anything_is_stored(tmp_path, monkeypatch):
    (tmp_path / "p.csv").write_text("prompt,answer_a,answer_b\nWhy?,Because.,So.\n")
    monkeypatch.delattr(importing, "store_batch")
    with pytest.raises(CommandError, match="one answer at a time"):
        run_command("upload", tmp_path / "p.csv", *FLAGS)


def test_a_criterion_that_clashes_with_the_rubric_stores_nothing(upload):
    with pytest.raises(CommandError, match="“accuracy”, with another question"):
        upload("--criterion", "accuracy", "--rubric", "summaries")
    assert not Batch.objects.exists()


def test_the_preview_takes_a_scale_for_an_upload_from_an_earlier_release(admin_client):
    url = admin_client.post("/upload/", {"file": jsonl_file("b.jsonl", ROWS)}).url
    Upload.objects.update(options={"kind": "", "columns": {}, "subject": "", "seed": ""})
    assert "Single answers" in admin_client.get(url).text
    given = {"name": "b", "criterion": "clarity", "scale": "1-5", "levels": "1 = Cannot be followed", "import": ""}
    assert admin_client.post(url, given | {"levels": "9 = x"}).context["form"].errors.keys() == {"levels"}
    assert "clarity (1-5)" in admin_client.post(url, given, follow=True).text
    assert list_definitions(Batch.objects.get()) == [Definition("clarity", scale=SCALE)]


def test_the_settings_change_a_scale_until_the_criterion_has_a_run(admin_client):
    batch = make_singles(count=2)
    url = f"/batches/{batch.pk}/settings/"
    given = {"action": "criterion", "criterion-name": "clarity", "criterion-scale": "1-5"}
    admin_client.post(url, given | {"criterion-levels": "1 = Cannot be followed"})
    start_run(batch.criteria.get(), save_judge("sim", provider="simulated"))
    admin_client.post(url, given | {"criterion-scale": "1-7", "criterion-guidelines": "Be strict."})
    admin_client.post(url, {"action": "new", "new-name": "wit", "new-scale": "0-3"})
    assert list_definitions(batch) == [
        Definition("clarity", "", "Be strict.", SCALE),
        Definition("wit", scale=Scale(0, 3)),
    ]
    for other in (None, Scale(1, 5)):
        with pytest.raises(InputError, match="scale and levels are fixed"):
            edit_criterion(batch.criteria.first(), "clarity", "", "", other)


def test_renaming_keeps_the_scale():
    assert rename_criterion(add_criterion(make_singles(count=2), "a", scale=SCALE), "b").scale == SCALE


def test_the_api_takes_and_shows_scales(admin):
    api = Api(admin)
    given = {"criterion": "clarity", "scale": "1-5", "level": ["1=Cannot be followed"]}
    batch = api.send("/uploads", 201, files=jsonl_file("b.jsonl", ROWS), **given)["batch"]
    [first] = batch["criteria"]
    assert (first["scale"], first["levels"]) == ({"low": 1, "high": 5}, {"1": "Cannot be followed"})
    url = f"/batches/{batch['id']}/criteria"
    for scale in ("1-5", first["scale"]):
        assert api.post(url, name="clarity", scale=scale, levels=first["levels"]) == first
    assert api.post(url, name="tone")["scale"] is None
    api.post(url, 400, name="wit", scale={"low": -1, "high": 5})
