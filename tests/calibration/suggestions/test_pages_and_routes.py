import pytest
from django.urls import reverse

from benchmarks.servers import wait_until
from calibration.models import Suggestion
from tests.support.api import Api
from tests.support.suggestions import RULE, fenced


@pytest.mark.slow
def test_the_api_leaves_the_work_to_a_worker(scene, admin, worker):
    api, path = Api(admin), f"/batches/{scene.batch.pk}/suggestions"
    body = {"judge": "old", "writer": "writer", "name": "new"}
    address = f"/suggestions/{api.post(path, 201, **body)['id']}"
    wait_until(lambda: api.get(address)["state"] != "running", 60, "the suggestion")
    found = api.get(address)
    assert (found["state"], found["agreement"], found["improved"], found["calls_made"]) == ("agreed", 1, True, 19)
    assert RULE in found["rounds"][0]["prompt"] and "no evidence" in found["caveats"][0]
    assert api.post(path, 200, **body) == api.post(f"{address}/stop") == found
    assert "only be raised" in api.post(path, 400, **body, calls=30)["detail"]


def test_the_pages_start_stop_resume_and_show_one(scene, admin_client):
    start, form = reverse("suggestion-start", args=[scene.batch.pk]), {"name": "new", "writer": "writer", "calls": 2}
    refused = admin_client.post(start, form).text
    assert "at least 5 calls" in refused and 'value="new"' in refused

    page = admin_client.post(start, form | {"calls": 60}, follow=True)
    address = page.request["PATH_INFO"]
    assert "0 / 60" in admin_client.get(f"{address}progress/").text
    assert "stopped on request" in admin_client.post(f"{address}stop/", follow=True).text
    assert admin_client.get(f"{address}progress/")["HX-Refresh"] == "true"
    admin_client.post(f"{address}resume/", form | {"calls": 70})
    assert Suggestion.objects.values_list("state", "calls").get() == ("running", 70)

    scene.propose(fenced(f"{RULE} <script>"))
    draft = scene.improve().find_newest()
    text = admin_client.get(address).text
    assert "agrees with 100% of the open labels, and “old” with 66.7%" in text and "no evidence" in text
    assert f"draft={draft.pk}" in text and "&lt;script&gt;" in text and "<script>" not in text
