import pytest
from django.urls import reverse
from django.utils.html import escape

from judging.judges.forms import list_settings
from judging.judges.providers.presets import PRESETS
from judging.judges.versions import save_judge
from judging.models import Judge, Run
from tests.support.batches import make_pairs
from tests.support.calls import make_request
from tests.support.judge_server import error


def submit(client, address, **changes):
    """Post the form as a browser would, with the values that the page shows."""
    shown = {field.name: field.value() for field in client.get(address).context["form"]} | changes
    sent = {name: value for name, value in shown.items() if value is not None and value is not False}
    return client.post(address, sent, follow=True)


@pytest.mark.parametrize("preset", sorted(PRESETS.keys() - {"azure"}))
def test_a_preset_needs_only_a_name_and_a_model(admin_client, preset):
    page = submit(admin_client, f"{reverse('judge-new')}?preset={preset}", name="j", model="m")
    assert "Test it before" in page.text
    assert Judge.objects.values(*PRESETS[preset].judge_fields()).get() == PRESETS[preset].judge_fields()


def test_a_simulated_judge_is_marked_on_each_page(admin_client):
    page = submit(admin_client, f"{reverse('judge-new')}?preset=simulated", name="j", position_bonus="0.8")
    assert Judge.objects.get(provider="simulated").parameters == {"position_bonus": 0.8}
    assert ">simulated<" in page.text
    assert ">simulated<" in admin_client.get(reverse("judges")).text


def test_a_new_judge_leads_to_a_run_with_it(admin_client):
    batch = make_pairs()
    page = submit(admin_client, f"{reverse('judge-new')}?preset=simulated", name="j")
    assert f'href="{reverse("run-new", args=[batch.pk])}?judge={Judge.objects.get().pk}"' in page.text


def test_adding_does_not_overwrite(admin_client, judge_server):
    judge_server.add_judge("j")
    page = submit(admin_client, f"{reverse('judge-new')}?preset=vllm", name="j", model="other")
    assert "There is a judge of this name already" in page.text
    assert Judge.objects.get().model == "test-model"


def test_a_pasted_key_does_not_come_back_and_the_rest_does(admin_client):
    address = f"{reverse('judge-new')}?preset=vllm"
    page = submit(admin_client, address, name="my judge", model="m", key_variable="made-up-0123456789")
    assert "Keys are never stored" in page.text
    assert "0123456789" not in page.text
    assert 'value="my judge"' in page.text


def test_saving_an_untouched_form_changes_nothing_and_an_edit_makes_a_version(admin_client, judge_server):
    parameters = {"prompt": "Be\nfair", "extra_body": {"seed": 1}, "temperature": 0.5, "probabilities": False}
    judge = judge_server.add_judge("j", parameters=parameters)
    Run.objects.create(criterion=make_pairs(count=1).criteria.get(), judge=judge, strategy="swap")
    address = reverse("judge-edit", args=[judge.pk])
    assert "is saved as version 2" in admin_client.get(address).text
    assert "The judge is saved." in submit(admin_client, address, name="renamed").text
    assert list_settings(Judge.objects.get()) == list_settings(judge)

    page = submit(admin_client, f"{address}?defence=style")
    assert "Saved as version 2." in page.text
    assert "Changed: Strip Markdown from the answers · <" in page.text
    assert "This is an earlier version." in admin_client.get(reverse("judge", args=[judge.pk])).text
    assert admin_client.get(reverse("judges")).context["rows"] == [(Judge.objects.get(version=2), 1)]


@pytest.mark.parametrize(
    ("defence", "parameters"),
    [("length", {"prompt": "Be fair", "length_penalty": True}), ("rules", {})],
)
def test_a_link_switches_on_a_defence(admin_client, judge_server, defence, parameters):
    judge = judge_server.add_judge(parameters={"prompt": "Be fair"})
    address = f"{reverse('judge-edit', args=[judge.pk])}?defence={defence}"
    submit(admin_client, address)
    assert Judge.objects.get().parameters == parameters
    assert "has that defence already" in admin_client.get(address).text


@pytest.mark.parametrize("text", ["[" * 100_000, "9" * 5000, "{nope"], ids=range(3))
def test_bad_json_comes_back_as_typed(admin_client, text):
    page = submit(admin_client, f"{reverse('judge-new')}?preset=vllm", name="j", model="m", extra_body=text)
    assert "Enter a valid JSON" in page.text
    assert text in page.text


def test_the_page_shows_the_prompt_as_sent(admin_client, judge_server):
    judge = judge_server.add_judge("<b>j</b>", parameters={"prompt": "<script>Be fair"})
    page = admin_client.get(reverse("judge", args=[judge.pk]), {"kind": "single"}).text
    assert escape(make_request(judge, ["x"], kind="single").prompt.system) in page
    assert "&lt;script&gt;Be fair" in page and "&lt;b&gt;j" in page
    assert "<b>j" not in page
    assert "<script>Be" not in page


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_a_test_explains_a_failure(admin_client, judge_server, headers):
    judge_server.script(error(401, "<i>Who?</i>"))
    page = admin_client.post(reverse("judge-test", args=[judge_server.add_judge().pk]), headers=headers).text
    assert "&lt;i&gt;Who?&lt;/i&gt;\nNo key was sent" in page
    assert ("<html" in page) == (not headers)


def test_a_recorded_judge_can_only_be_looked_at(admin_client):
    judge = Judge.objects.create(name="old", provider="recorded")
    assert "recorded elsewhere and imported" in admin_client.get(reverse("judge", args=[judge.pk])).text
    for name in ("judge-edit", "judge-test"):
        assert admin_client.post(reverse(name, args=[judge.pk])).status_code == 404


def test_viewers_look_and_reviewers_do_not(client, viewer, reviewer):
    judge = save_judge("j", provider="simulated")
    looking = [reverse("judges"), reverse("judge", args=[judge.pk])]
    changing = [reverse("judge-new"), reverse("judge-edit", args=[judge.pk]), reverse("judge-test", args=[judge.pk])]
    for user, status in [(viewer, 200), (reviewer, 403)]:
        client.force_login(user)
        assert [client.get(address).status_code for address in looking] == [status] * 2
        assert [client.post(address).status_code for address in changing] == [403] * 3
