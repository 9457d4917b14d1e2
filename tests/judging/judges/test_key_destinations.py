"""Which keys a judge may name. Nothing here is called."""

import pytest
from django.core.management import CommandError

from judging.judges.forms import list_settings
from judging.judges.versions import save_judge
from judging.models import Judge
from tests.support.api import Api
from tests.support.results import run_command

pytestmark = pytest.mark.django_db

OWN = "http://127.0.0.1:9/v1"


@pytest.mark.parametrize(
    ("variable", "url", "set_aside", "allowed"),
    [
        ("OPENAI_API_KEY", "https://api.openai.com/v1", "", True),
        ("OPENAI_API_KEY", "https://eu.api.openai.com/v1", "", True),
        ("AZURE_OPENAI_API_KEY", "https://team.openai.azure.com/openai/v1/", "", True),
        ("OPENAI_API_KEY", "http://api.openai.com/v1", "", False),
        ("OPENAI_API_KEY", "https://api.openai.com.example/v1", "", False),
        ("OPENAI_API_KEY", "https://openrouter.ai/api/v1", "", False),
        ("OPENAI_API_KEY", OWN, "OPENAI_API_KEY", False),
        ("OPENAI_API_KEY", OWN, "OPENAI_API_KEY=http://127.0.0.1:9", True),
        ("JUDGE_API_KEY", OWN, "", True),
        ("BILLING_API_KEY", OWN, "", False),
        ("BILLING_API_KEY", "https://api.openai.com/v1", "LOCAL_API_KEY", False),
        ("LOCAL_API_KEY", OWN, "X_API_KEY, LOCAL_API_KEY", True),
        ("LOCAL_API_KEY", OWN, "LOCAL_API_KEY=http://127.0.0.1:10", False),
    ],
)
def test_the_page_and_the_api_send_a_key_only_where_it_belongs(
    admin, admin_client, monkeypatch, variable, url, set_aside, allowed
):
    monkeypatch.setenv("EVALSITE_JUDGE_KEYS", set_aside)
    fields = {"base_url": url, "model": "m", "key_variable": variable}
    said = Api(admin).post("/judges", 200 if allowed else 400, name="api", **fields)
    form = {
        name: value for name, value in list_settings(Judge(name="page", **fields)).items() if value not in (None, {})
    }
    page = admin_client.post("/judges/new/", form)
    assert Judge.objects.count() == 2 * allowed
    assert allowed or ("EVALSITE_JUDGE_KEYS" in said["detail"] and "EVALSITE_JUDGE_KEYS" in page.text)


def test_the_operator_sets_a_variable_aside_with_the_command_but_not_a_presets(admin):
    run_command("addjudge", "own", "--base-url", OWN, "--model", "m", "--key-variable", "LOCAL_API_KEY")
    with pytest.raises(CommandError, match="sent only to OpenAI"):
        run_command("addjudge", "gateway", "--preset", "openai", "--base-url", OWN, "--model", "m")
    Api(admin).post("/judges", 400, name="own", base_url="http://127.0.0.1:10/v1", key_variable="LOCAL_API_KEY")
    assert list(Judge.objects.values_list("base_url", "key_variable")) == [(OWN, "LOCAL_API_KEY")]


def test_a_stored_judge_keeps_its_key_through_edits():
    Judge.objects.create(name="old", base_url=OWN, model="m", key_variable="OPENAI_API_KEY")
    assert save_judge("old", model="n", key_variable="OPENAI_API_KEY", concurrency=2).key_variable == "OPENAI_API_KEY"


def test_the_azure_preset_needs_the_resources_name():
    with pytest.raises(CommandError, match="in place of <resource>"):
        run_command("addjudge", "azure", "--preset", "azure", "--model", "m")
    run_command("addjudge", "azure", "--base-url", "https://team.services.ai.azure.com/openai/v1/", "--model", "m")
    judge = Judge.objects.get()
    assert (judge.base_url, judge.key_variable) == (
        "https://team.services.ai.azure.com/openai/v1",
        "AZURE_OPENAI_API_KEY",
    )
