"""Multiple choice from the file to the outcomes, against a server on loopback."""

import pytest
from django.core.management import call_command
from django.db.models import Avg

from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.models import Run
from judging.runs.strategies import count_kept_in_order
from tests.support.judge_server import verdict
from tests.support.runs import judge_batch

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def always_a(judge_server):
    judge_server.respond = lambda asked: verdict("A")
    judge_server.judge = judge_server.add_judge("model", parameters={"letter_only": True}, concurrency=32)
    return judge_server


@pytest.mark.parametrize(("strategy", "kept"), [("rotate", 2), ("derange", 2), ("single", 0)])
def test_questions_left_in_order_are_counted(always_a, strategy, kept):
    options = [["1", "2"], ["1", "2", "3"], ["1", "2", "Both A and B"], ["1", "2", "3", "None of the above"]]
    batch = create_batch(
        "bank", "choice", [ItemRow(str(n), "Which?", row, correct="a") for n, row in enumerate(options)]
    )
    assert count_kept_in_order(judge_batch(batch, always_a.judge, strategy=strategy)) == kept


def test_mingli_is_asked_with_the_birth_details(shared_data, always_a):
    call_command("upload", shared_data / "upstream" / "mingli" / "data.json", name="mingli")
    call_command("judge", "mingli", judge="model", strategy="derange")
    run = Run.objects.get()
    assert (run.concluded, run.outcomes.filter(value="failed").count()) == (160, 0)
    [first] = [asked for asked in always_a.requests if "患上严重抑郁痴" in asked.answers]
    assert "男命：1974年4月28日下午4:40分" in first.prompt and "此命1996年发生何事？" in first.prompt
    assert first.answers[0] != "患上严重抑郁痴"


def test_mingli_can_be_filtered_by_a_nested_column(shared_data, always_a):
    call_command("upload", shared_data / "upstream" / "mingli" / "data.json", name="mingli")
    call_command("judge", "mingli", judge="model", where=["birth_info.year=1974"], context=["birth_info.gender"])
    assert len(always_a.requests) == 4 * Run.objects.get().total > 0
    assert all("1974" in asked.prompt and "birth_info.gender: " in asked.prompt for asked in always_a.requests)


def test_always_saying_a_scores_a_quarter_on_mmlu(shared_data, always_a):
    call_command("upload", *sorted((shared_data / "upstream" / "mmlu").glob("*.csv")), name="mmlu")
    call_command("judge", "mmlu", judge="model", sample=200)
    run = Run.objects.get()
    rotated = run.outcomes.filter(trail__contains=" ")
    assert (run.criterion.batch.item_count, run.concluded) == (633, 200)
    assert 0 < count_kept_in_order(run) == 200 - rotated.count() < 25
    assert rotated.aggregate(accuracy=Avg("score"))["accuracy"] == 0.25
