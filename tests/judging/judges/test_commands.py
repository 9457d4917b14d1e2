import pytest
from django.core.management import CommandError, call_command

from judging.models import Judge, Run
from tests.support.batches import make_pairs
from tests.support.judge_server import error, verdict

pytestmark = pytest.mark.django_db


@pytest.fixture
def run_command(capsys):
    def run(line, *more):
        call_command(*line.split(), *more)
        return capsys.readouterr().out

    return run


def prefer_right(asked):
    return verdict("A" if "42" in asked.answers[0] else "B")


def test_a_url_and_a_model_make_a_judge_that_works(run_command, judge_server):
    judge_server.respond = prefer_right
    assert run_command(f"addjudge j --base-url {judge_server.url} --model m --concurrency 3") == "Added the judge j.\n"
    assert Judge.objects.values_list("concurrency", "key_variable", "parameters").get() == (3, "", {})
    said = run_command("testjudge j")
    assert said.startswith("j works.")
    assert said.count("judged rightly") == 2


@pytest.mark.parametrize("start", ["--preset anthropic", "--base-url https://api.anthropic.com/v1/"])
def test_a_preset_fills_in_the_server(run_command, start):
    run_command(f"addjudge j {start} --model m --language zh")
    assert Judge.objects.values_list("provider", "base_url", "key_variable", "parameters").get() == (
        "anthropic",
        "https://api.anthropic.com/v1",
        "ANTHROPIC_API_KEY",
        {"max_tokens": 8192, "language": "zh"},
    )


def test_running_it_again_changes_only_what_is_given(run_command):
    assert "simulated judge s" in run_command("addjudge s --simulated --position-bonus 0.8 --strip-markdown")
    Run.objects.create(criterion=make_pairs(count=1).criteria.get(), judge=Judge.objects.get())
    assert "s v2. Earlier runs keep version 1." in run_command("addjudge s --noise 0 --no-strip-markdown")
    assert Judge.objects.first().parameters == {"position_bonus": 0.8, "noise": 0}
    assert "This judge is simulated" in run_command("testjudge s")


def test_a_prompt_from_a_file(run_command, judge_server, tmp_path):
    (tmp_path / "prompt").write_text("{answer} 对吗？[[pass]] or [[fail]]", encoding="utf-8-sig")
    judge_server.script("[[pass]]")
    run_command(f"addjudge j --base-url {judge_server.url} --model m --prompt-file", tmp_path / "prompt")
    assert "A right answer: judged rightly" in run_command("testjudge j")
    assert judge_server.requests[0].prompt.endswith("对吗？[[pass]] or [[fail]]")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("addjudge j --model m", "Give --base-url"),
        ("addjudge j --preset vllm", "Model: This field is required"),
        ("addjudge j --preset vllm --model m --noise 1", "no parameter “noise”"),
        ("addjudge j --preset vllm --model m --api-key 12345", "Keys are never stored"),
        ("addjudge j --preset vllm --model m --prompt-file missing.txt", "cannot be read"),
        ("addjudge j --simulated --failure-rate 2", "Failure rate"),
        ("testjudge nobody", "no judge called"),
    ],
)
def test_bad_input_gets_one_message(run_command, line, message):
    with pytest.raises(CommandError, match=message):
        run_command(line)
    assert not Judge.objects.exists()


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(404, "The model m does not exist"), "does not exist\nCheck the model's name"),
        (error(429, "Slow down"), "Slow down\nThe server is busy"),
        (error(503, "Loading model"), "Loading model\nCheck that the server is running"),
        ("I like \x1b[2J both.", "states no verdict.\nRead the reply below.*\nI like \ufffd"),
    ],
)
def test_a_failed_test_says_what_to_change(run_command, judge_server, reply, message):
    judge_server.add_judge("j")
    judge_server.script(reply)
    with pytest.raises(CommandError, match=message):
        run_command("testjudge j")
    assert len(judge_server.requests) == 1


def test_a_test_reports_a_flip_and_what_the_server_lacks(run_command, judge_server):
    judge_server.add_judge("j")
    judge_server.script(error(400, "Unknown field logprobs"), verdict("A"), verdict("A"))
    said = run_command("testjudge j")
    assert "Its verdict changed with the order" in said
    assert "omits them: logprobs." in said
