import json
import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest
from django.core.management import CommandError, call_command

from benchmarks.servers import wait_until
from judging.judges.versions import save_judge
from judging.models import Call, Run
from judging.runs.engine.lane_leases import held_lanes
from tests.support.batches import make_pairs
from tests.support.judge_server import HANG, error, prefer_longest, verdict
from tests.support.runs import longest_answers, read_outcomes, start
from tests.support.workers import run_command

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def server(judge_server):
    judge_server.add_judge("served", input_price=1, output_price=10, concurrency=2)
    return judge_server


@pytest.fixture
def evalsite(capsys):
    def call(line):
        capsys.readouterr()
        call_command(*line.split())
        return capsys.readouterr()

    return call


def test_judge_waits_and_a_second_time_calls_nothing(server, evalsite):
    batch = make_pairs(count=6)
    out, err = evalsite("judge pairs --judge served")
    run = Run.objects.get()
    assert read_outcomes(run) == longest_answers(batch)
    assert re.fullmatch(
        rf"Run {run.pk} finished: served, swap, 6 of 6 items, 12 calls, cost 0\.\d+\. Outcomes: a 6\.\n", out
    )
    assert "calls 12;" in err and "0/6 items" in err
    assert evalsite("judge pairs --judge served").out == out
    assert (len(server.requests), Run.objects.count()) == (12, 1)


def test_a_run_says_how_many_replies_were_reused(server, evalsite):
    make_pairs(count=6)
    assert "reused" not in evalsite("judge pairs --judge served").err
    out, err = evalsite("judge pairs --judge served --strategy single")
    assert "6 of 6 items, 1 calls" in out and "not paid for again: 5" in err


def test_the_flags_reach_the_run(evalsite):
    make_pairs()
    one, two, three = (save_judge(name, provider="simulated", input_price=1) for name in ("one", "two", "three"))
    out, _ = evalsite(
        "judge pairs --judge one --panel two --sit-out --second-judge three --conflicts-as-ties --context quality "
        "--category maths --where id=2 --where id=4 --where id=6 --where id=7 --sample 2 --seed 5 --cap 9"
    )
    run = Run.objects.get()
    assert (run.judge, run.panel.get(), run.second_judge, run.strategy) == (one, two, three, "panel")
    assert (run.recuse, run.conflicts_as_ties, run.context_columns, run.spending_cap) == (True, True, ["quality"], 9)
    assert len(read_outcomes(run).keys() & {"2", "4", "6"}) == run.total == 2
    assert "one (simulated)" in out


def test_an_estimate_calls_and_stores_nothing(server, evalsite):
    make_pairs(count=10)
    out, _ = evalsite("judge pairs --judge served --rounds 5 --estimate")
    assert out.splitlines()[:2] == ["Items: 10", "Calls: 30 to 50"]
    assert not server.requests and not Run.objects.exists()


def test_repeating_a_pilot_does_not_go_past_it(server, evalsite):
    make_pairs(count=10)
    for _ in range(2):
        out, err = evalsite("judge pairs --judge served --pilot 3")
        assert "paused: served, swap, 3 of 10 items" in out
        assert "The rest: items 7; calls 14;" in err
    assert len(server.requests) == 6
    assert "10 of 10 items, 20 calls" in evalsite("judge pairs --judge served").out


def test_a_refused_key_ends_with_the_servers_message_and_resumes(server, evalsite):
    make_pairs(count=4)
    server.respond = lambda asked: error(401, "No such key [bold]\x1b[2J")
    with pytest.raises(CommandError, match=r"is paused.*No such key \[bold\]") as stop:
        evalsite("judge pairs --judge served")
    assert stop.value.returncode == 1 and "\x1b" not in str(stop.value)
    server.respond = prefer_longest
    assert "4 of 4 items" in evalsite("judge pairs --judge served").out
    assert Run.objects.count() == 1


def test_the_cap_stops_a_run_until_it_is_raised(server, evalsite):
    make_pairs(count=20)
    with pytest.raises(CommandError, match="spending cap is reached"):
        evalsite("judge pairs --judge served --cap 0.003")
    with pytest.raises(CommandError, match="higher cap"):
        evalsite("judge pairs --judge served --cap 0.003")
    assert "20 of 20 items, 40 calls" in evalsite(f"run resume {Run.objects.get().pk} --cap 5").out


def test_failed_items_are_explained_and_can_be_retried(server, evalsite, capsys):
    make_pairs(count=3)
    server.respond = lambda asked: verdict("Paris")
    with pytest.raises(CommandError, match="Every item failed"):
        evalsite("judge pairs --judge served")
    err = capsys.readouterr().err
    assert "3 failed: " in err and f"evalsite run retry {Run.objects.get().pk}" in err
    server.respond = lambda asked: verdict("tie")
    assert "Outcomes: tie 3." in evalsite(f"run retry {Run.objects.get().pk}").out


def test_run_lists_pauses_and_cancels(evalsite):
    assert "There are no runs" in evalsite("run").err
    run = start(make_pairs(count=5), save_judge("sim", provider="simulated"))
    assert evalsite(f"run pause {run.pk}").out == f"Run {run.pk} is paused.\n"
    row = re.split(r"\s{2,}", evalsite("run --batch pairs").out.splitlines()[1])
    assert row == [
        str(run.pk),
        "pairs",
        "overall quality",
        "sim (simulated)",
        "swap",
        "paused",
        "0/5",
        "0",
        "0",
        "0.00",
    ]
    assert evalsite(f"run resume {run.pk} --no-wait").out == f"Run {run.pk} is running.\n"
    assert evalsite(f"run cancel {run.pk}").out == f"Run {run.pk} is cancelled.\n"


def test_verdicts_are_imported_and_create_their_judge(evalsite, tmp_path):
    make_pairs(count=1)
    rows = [{"id": "1", "order": order, "verdict": "first"} for order in ("ab", "ba")]
    (path := tmp_path / "verdicts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert (
        "gpt, swap, 1 of 1 items, 2 calls. Outcomes: conflict 1."
        in evalsite(f"judge pairs --judge gpt --verdicts {path}").out
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("judge none --judge sim", "no batch called “none”. The newest are: pairs."),
        ("judge pairs --judge sim --strategy panel", "with --panel NAME"),
        ("judge pairs --judge none", "no judge called “none”"),
        ("judge pairs --judge sim --strategy rotate", "Choose from: swap"),
        ("judge pairs --judge sim --cap inf", "above zero"),
        ("judge pairs --judge old --verdicts none.jsonl", "There is no file"),
        ("judge pairs --judge old --verdicts none.jsonl --sample 0", "leave out --sample"),
        ("run pause", "Give the run's number"),
        (f"run pause {10**30}", "There is no run"),
        ("run pause 1 --cap 3", "goes with resume"),
    ],
)
def test_bad_input_ends_with_one_message(evalsite, line, message):
    make_pairs(count=1)
    save_judge("sim", provider="simulated")
    with pytest.raises(CommandError, match=message) as stop:
        evalsite(line)
    assert stop.value.returncode == 2


@pytest.mark.slow
def test_ctrl_c_pauses_cleanly_and_running_again_repeats_no_stored_call(server, evalsite):
    batch = make_pairs(count=10)
    server.respond = lambda asked: prefer_longest(asked) if len(server.requests) <= 6 else HANG
    with run_command("judge", "pairs", "--judge", "served", output=subprocess.PIPE) as process:
        wait_until(lambda: Call.objects.filter(state="done").count() == 6, 120)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, out) == (130, "")
    assert "is paused and keeps what it has" in err and "Traceback" not in err
    assert Run.objects.get().state == "paused"
    server.respond, server.requests = prefer_longest, []
    evalsite("judge pairs --judge served")
    assert (len(server.requests), read_outcomes(Run.objects.get())) == (14, longest_answers(batch))


@pytest.mark.slow
def test_ctrl_c_waits_for_the_replies_that_are_on_their_way(server):
    make_pairs(count=10)
    server.latency = 1
    with run_command("judge", "pairs", "--judge", "served", output=subprocess.PIPE) as process:
        wait_until(lambda: len(server.requests) >= 4, 120)
        process.send_signal(signal.SIGINT)
        _out, err = process.communicate(timeout=60)
    assert "Traceback" not in err
    assert Call.objects.filter(state="done").count() == Run.objects.get().calls_made == len(server.requests)
    assert not held_lanes().exists()


@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_the_rate_and_the_time_left(server):
    make_pairs(count=12)
    server.latency = 0.15
    screen, terminal = pty.openpty()
    shown = b""
    with run_command("judge", "pairs", "--judge", "served", output=terminal, TERM="xterm", COLUMNS="140") as process:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while chunk := os.read(screen, 4096):
                shown += chunk
        assert process.wait() == 0
    os.close(screen)
    assert re.search(
        r"━.*/12 items, spent [\d.]+, [\d.]+ items a \w+, .* left, last progress \d+ s ago", shown.decode()
    )
