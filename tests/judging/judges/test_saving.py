import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.models import Call, Judge, Run
from tests.support.batches import make_pairs

pytestmark = pytest.mark.django_db

SERVER = {"base_url": "http://localhost:8080/v1", "model": "m"}
KEY = "sk-made-up-0123456789abcdef"


@pytest.fixture(autouse=True)
def _set_aside(monkeypatch):
    monkeypatch.setenv("EVALSITE_JUDGE_KEYS", "X_API_KEY,OTHER_API_KEY")


def use(judge, **fields):
    criterion = make_pairs(count=1).criteria.get()
    return Run.objects.create(criterion=criterion, judge=judge, strategy="swap", **fields)


def test_an_unused_judge_is_edited_in_place():
    first = save_judge("j", **SERVER, concurrency=3)
    second = save_judge(" j ", model="other")
    assert (second.pk, second.version, second.model, second.concurrency) == (first.pk, 1, "other", 3)


@pytest.mark.parametrize("change", [{"model": "n"}, {"provider": "anthropic"}, {"parameters": {"scores": True}}])
def test_a_used_judge_gets_a_new_version(change):
    use(save_judge("j", **SERVER))
    assert str(save_judge("j", **change)) == str(save_judge("j", **change)) == "j v2"
    assert Judge.objects.values_list("provider", "model", "parameters").get(version=1) == ("openai", "m", {})


@pytest.mark.parametrize("part", ["panel", "second"])
def test_any_part_in_a_run_is_use(part):
    judge = save_judge("j", **SERVER)
    run = use(save_judge("lead", **SERVER), second_judge=judge if part == "second" else None)
    run.panel.set([judge] if part == "panel" else [])
    assert save_judge("j", model="n").version == 2


def test_limits_prices_and_spelled_out_defaults_make_no_version():
    use(save_judge("j", **SERVER))
    judge = save_judge("j", concurrency=99, input_price=2, key_variable="X_API_KEY", parameters={"language": "en"})
    assert (judge.version, judge.concurrency, judge.price(10**6, 0)) == (1, 99, 2)


def test_limits_reach_older_versions_on_the_same_server():
    use(save_judge("j", **SERVER))
    save_judge("j", parameters={"scores": True}, concurrency=2)
    save_judge("j", base_url="http://localhost:9090/v1", key_variable="OTHER_API_KEY")
    assert Judge.objects.values_list("concurrency", "key_variable").get(version=1) == (2, "")


@pytest.mark.parametrize(("state", "version"), [("pending", 1), ("done", 2), ("failed", 2)])
def test_a_judge_can_be_mended_until_its_first_reply(state, version):
    judge = save_judge("j", **SERVER)
    run = use(judge, state="paused")
    Call.objects.create(run=run, item=run.criterion.batch.items.get(), judge=judge, order="ab", state=state)
    assert save_judge("j", model="right").version == version


def test_a_key_does_not_follow_a_judge_to_another_host():
    save_judge("j", **SERVER, key_variable="X_API_KEY")
    assert save_judge("j", base_url="http://localhost:8080/v2").key_variable == "X_API_KEY"
    assert save_judge("j", base_url="http://localhost:9090/v1").key_variable == ""


def test_a_models_name_is_not_taken_for_a_key():
    assert save_judge("j", **SERVER | {"model": "xai-grok-4-fast-reasoning"}).model == "xai-grok-4-fast-reasoning"


def test_values_are_stored_tidily():
    parameters = {"temperature": 0, "prompt": "Be\r\nfair", "extra_body": {"seed": 1}, "probabilities": True}
    judge = save_judge("j", base_url=" http://localhost/v1/chat/completions/ ", model="m", parameters=parameters)
    assert judge.base_url == "http://localhost/v1"
    assert judge.parameters == {"temperature": 0, "prompt": "Be\nfair", "extra_body": {"seed": 1}}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        *[({"base_url": url}, "Base URL") for url in ["", "localhost:80", "ftp://x", "http://", "http://x:99999"]],
        *[({"base_url": url}, "Base URL") for url in ["http://[", "http://a b", "http://x/?a=1", "http://a..b"]],
        ({"model": ""}, "Model"),
        ({"model": "a\x00"}, "Model"),
        ({"model": "a\ud800"}, "Model"),
        ({"model": "a\x1b[2J"}, "Model"),
        ({"provider": "recorded"}, "provider must be"),
        ({"provider": "simulated"}, "calls no server"),
        ({"concurrency": 0}, "Requests at once"),
        ({"requests_per_minute": 10**30}, "Requests per minute"),
        ({"timeout": math.nan}, "Timeout"),
        ({"input_price": -1}, "Price"),
        ({"parameters": []}, "JSON object"),
        ({"parameters": {"noise": 1}}, "no parameter “noise”"),
        ({"parameters": {"scores": "no"}}, "true or false"),
        ({"parameters": {"language": "fr"}}, "Language"),
        ({"parameters": {"prompt": "{answr_a}"}}, "unknown placeholder {answr_a}"),
        ({"parameters": {"prompt": "{answer_a}"}}, "Place both"),
        ({"parameters": {"prompt": "[[A]]", "length_penalty": True}}, "gets no scores"),
        *[({"parameters": {"extra_body": body}}, "More fields") for body in [[1], {"a": math.inf}, {"a": "\x00"}]],
        ({"parameters": {"extra_body": "[" * 100_000}}, "More fields"),
        ({"parameters": {"extra_body": {"stream": True}}}, "sets “stream” itself"),
    ],
)
def test_bad_settings_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        save_judge("j", **SERVER | fields)
    assert not Judge.objects.exists()


@pytest.mark.parametrize(
    "fields",
    [
        {"key_variable": KEY},
        {"key_variable": "0123456789abcdef"},
        {"key_variable": "MY_API_KEY=0123456789abcdef"},
        {"base_url": "http://me:0123456789abcdef@localhost/v1"},
        {"base_url": "http://localhost/v1?key=0123456789abcdef"},
        {"base_url": f"http://localhost/{KEY}/v1"},
        {"model": "plain0123456789abcdef"},
        {"name": KEY},
        {"provider": KEY},
        {"parameters": {KEY: 1}},
        {"parameters": {"api_key": KEY}},
        {"parameters": {"language": KEY}},
        {"parameters": {"prompt": f"Use {KEY}"}},
        {"parameters": {"extra_body": {"headers": {"X-Api-Key": "0123456789abcdef"}}}},
    ],
)
def test_a_pasted_key_is_refused_and_not_repeated(fields, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", "plain0123456789abcdef")
    with pytest.raises(InputError) as raised:
        save_judge(**{"name": "j", **SERVER, **fields})
    assert "0123456789" not in str(raised.value)
    assert not Judge.objects.exists()


def test_simulated_recorded_and_real_judges_never_share_a_name():
    save_judge("sim", provider="simulated")
    Judge.objects.create(name="old", provider="recorded")
    for name in ("sim", "old"):
        with pytest.raises(InputError, match="another kind"):
            save_judge(name, provider="openai", **SERVER)


@pytest.mark.django_db(transaction=True)
def test_simultaneous_saves_make_one_version(postgresql):
    use(save_judge("j", **SERVER))

    def save(_):
        try:
            return save_judge("j", model="n").version
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(save, range(6))) == [2] * 6
