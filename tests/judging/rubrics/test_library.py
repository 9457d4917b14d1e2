"""Keeping rubrics by command, on the pages and through the API."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from evalsite.accounts.models import Change
from judging.batches.definitions import Definition
from judging.judges.versions import save_judge
from judging.kinds.scales import Scale
from judging.models import Rubric, Run
from judging.rubrics.library import find_rubric
from tests.support.api import Api
from tests.support.batches import make_singles
from tests.support.results import run_command

pytestmark = pytest.mark.django_db

FORM = {"name": "house", "1-name": "tone", "2-name": "<b>wit</b>", "2-scale": "1-3", "2-levels": "1 = Dull\r\n3：妙"}
WIT = Definition("<b>wit</b>", scale=Scale(1, 3, ((1, "Dull"), (3, "妙"))))


def test_a_rubric_goes_through_a_file_and_a_batch_unchanged(tmp_path):
    make_singles(count=2)
    run_command("rubric", "export", "summaries", "-o", tmp_path / "r.toml")
    run_command("rubric", "import", tmp_path / "r.toml", "--name", "ours")
    run_command("rubric", "apply", "ours", "singles")
    run_command("rubric", "save", "again", "singles")
    assert find_rubric("again").criteria == find_rubric("summaries").criteria
    run_command("rubric", "delete", "ours")
    assert run_command("rubric").startswith("again: accuracy (1-5), coverage (1-5), readability (1-5), follows")
    assert "  1 = Cannot be understood" in run_command("rubric", "show", "again")


def test_a_name_in_use_is_overwritten_only_on_request_and_a_starter_never():
    make_singles(count=2)
    for _repeat in range(2):
        run_command("rubric", "save", "ours", "singles")
    for arguments, message in [
        (["save", "ours", "singles", "--description", "New"], "Another rubric is called"),
        (["save", "summaries", "singles", "--replace"], "A starter is called"),
        (["delete", "summaries"], "A starter cannot"),
        (["apply", "ours", "singles", "--cap", 1], "--cap is for runs"),
        (["show", "their"], "There are: ours, grounded-answers"),
    ]:
        with pytest.raises(CommandError, match=message):
            run_command("rubric", *arguments)
    run_command("rubric", "save", "ours", "singles", "--description", "New", "--replace")
    assert list(Rubric.objects.values_list("name", "description")) == [("ours", "New")]


def test_the_pages_make_change_and_delete_a_rubric(admin_client):
    page = admin_client.post("/rubrics/new/", FORM | {"3-name": ""}, follow=True)
    url = page.request["PATH_INFO"]
    assert find_rubric("house").criteria == (Definition("tone"), WIT)
    assert "&lt;b&gt;wit" in page.text and "<b>" not in page.text
    file = SimpleUploadedFile("r.toml", admin_client.get(f"{url}download/").content)
    admin_client.post(f"{url}edit/", FORM | {"name": "home", "1-question": "Kind?"})
    admin_client.post("/rubrics/upload/", {"file": file})
    assert [find_rubric(name).criteria[0].question for name in ("home", "house")] == ["Kind?", ""]
    admin_client.post(f"{url}delete/")
    assert list(Change.objects.order_by("pk").values_list("action", "subject")) == [
        ("Added a rubric", "house"),
        ("Changed a rubric", "house → home"),
        ("Added a rubric", "house"),
        ("Deleted a rubric", "home"),
    ]


@pytest.mark.parametrize(
    ("pressed", "names"),
    [
        ({"add": ""}, ["tone", WIT.name, None]),
        ({"up": 2}, [WIT.name, "tone"]),
        ({"remove": 1}, [WIT.name]),
        ({"remove": "x"}, ["tone", WIT.name]),
        ({"1-scale": "1-99"}, ["tone", WIT.name]),
        ({"1-name": WIT.name}, [WIT.name, WIT.name]),
    ],
)
def test_rearranging_or_a_mistake_saves_nothing_and_keeps_what_was_typed(admin_client, pressed, names):
    page = admin_client.post("/rubrics/new/", FORM | pressed)
    assert [form["name"].value() for form in page.context["form"].criteria] == names
    assert "3：妙" in page.text and not Rubric.objects.exists()


def test_one_form_applies_a_rubric_and_starts_its_runs(admin_client):
    batch, judge = make_singles(count=3), save_judge("sim", provider="simulated")
    url, given = f"/batches/{batch.pk}/rubric/", {"rubric": "summaries", "judge": judge.pk}
    assert "<dt>Calls</dt><dd>12</dd>" in admin_client.get(f"{url}forecast/", given).text
    assert "has no prices" in admin_client.post(url, given | {"spending_cap": 1}).text
    assert batch.criteria.get().name == "overall quality"
    admin_client.post(url, given | {"only": "", "spending_cap": "much"})
    assert (batch.criteria.count(), Run.objects.count()) == (4, 0)
    for _click in range(2):
        assert admin_client.post(url, given).status_code == 302
    assert (batch.criteria.count(), Run.objects.count()) == (4, 4)


def test_the_api_keeps_and_applies_rubrics(admin):
    api, batch = Api(admin), make_singles(count=3)
    save_judge("sim", provider="simulated")
    [starter] = api.get("/rubrics", name="summaries")["items"]
    saved = api.post("/rubrics", name="ours", criteria=starter["criteria"])
    assert (saved["criteria"], saved["starter"], starter["starter"]) == (starter["criteria"], False, True)
    file = SimpleUploadedFile("r.toml", api.get(f"/rubrics/{saved['id']}/file"))
    assert api.send("/rubric-files", file=file) == saved
    wrong = api.post("/rubrics", 400, name="x", criteria=[{"name": "a", "scale": "1-50"}])
    assert wrong["detail"].startswith("Criterion 1, “a”: scale:")

    url, body = f"/batches/{batch.pk}/rubric", {"rubric": "ours", "judge": "sim"}
    assert api.post(f"{url}/forecast", **body)["most"]["calls"] == 12
    api.post(url, 400, rubric="ours", spending_cap=1)
    assert api.post(url, rubric="ours")["runs"] == []
    first, again = api.post(url, 201, **body), api.post(url, 200, **body)
    assert [run["id"] for run in first["runs"]] == [run["id"] for run in again["runs"]]
    assert [run["criterion"] for run in first["runs"]] == [each["name"] for each in starter["criteria"]]
    assert api.post(f"{url}/save", name="copy")["criteria"] == starter["criteria"]
    api.delete(f"/rubrics/{saved['id']}")
    api.get(f"/rubrics/{saved['id']}", 404)
