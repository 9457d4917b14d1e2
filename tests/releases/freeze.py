"""Store what this version writes, for later versions to open: python -m tests.releases.freeze

Run it once for a release that adds a migration. The judges and the labels are simulated.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

from benchmarks.installation import open_installation

PASSWORD = "a password from an old release"


def fill():
    from calibration.alerts.lifecycle import acknowledge_alert, list_alerts
    from calibration.goals.settling import set_goal
    from calibration.reports.borrowing import borrow_calibration
    from calibration.reports.drift_checks import set_watch, start_check
    from calibration.results.updates import update_outdated_runs
    from evalsite.accounts import people, tokens
    from evalsite.demo.answers import make_questions, make_rows
    from judging.batches.saving import create_batch
    from judging.formats.layouts.rows import ItemRow
    from judging.judges.versions import save_judge
    from judging.runs.best_of_n import pick_best
    from judging.runs.engine import work_until_done
    from judging.runs.starting import start_run
    from reviews.models import Assignment, Sample
    from reviews.offline.draws import draw_items
    from reviews.queue.leases import serve_next, undo_label
    from tests.support.queues import label_ids, vote

    admin, first, second = map(people.create_account, ["admin", "first", "second"], ["admin", "reviewer", "reviewer"])
    people.set_password(admin, PASSWORD)
    judge = save_judge("hasty", provider="simulated", parameters={"noise": 0.3, "position_bonus": 1}, concurrency=32)

    def judged(name, kind, rows, **options):
        run = start_run(create_batch(name, kind, rows).criteria.get(), judge, **options)
        return work_until_done(run)

    def label_drawn(run, count, choose):
        for item in draw_items(run.criterion, count):
            label_ids(run.criterion, [item.external_id], choose(item.text.extra["quality"]), simulated=True)

    two = ["new-model", "old-model"]
    pairs = judged("pairs", "pair", make_rows("pairs", 60, 2, two))
    label_drawn(pairs, 60, lambda quality: "a" if quality[0] > quality[1] else "b")
    work_until_done(start_check(set_watch(pairs, 7)))
    set_goal(pairs.criterion, 0.5)
    borrow_calibration(judged("borrower", "pair", make_rows("borrower", 10, 2, two)), pairs)
    label_drawn(judged("singles", "single", make_rows("singles", 10, 1, two[:1])), 6, lambda quality: "pass")
    label_drawn(judged("rankings", "ranking", make_rows("rankings", 6, 4)), 4, lambda quality: "c")
    judged("quiz", "choice", make_questions("quiz", 6))
    judged("paused", "pair", make_rows("paused", 10, 2), pilot=4)
    pick_best(judge, "Which greets best?", ["Hello", "Hi", "你好"], batch_name="live")

    chat = [{"role": "user", "content": "制表符\t与 😀"}]
    team = judged("team", "pair", [ItemRow(f"00{n}", chat, ["=1+1", f"<b>{n}</b>"]) for n in range(6)]).criterion
    team.batch.criteria.create(name="tone", question="Which is kinder?", guidelines="Length does not count.")
    Sample.objects.update_or_create(criterion=team, defaults={"overlap_percent": 100})
    for user in (first, second):
        Assignment.objects.create(batch=team.batch, user=user)
    vote(vote(vote(serve_next(team, first), "a"), "tie"), "unsure")
    vote(vote(serve_next(team, second), "b"), "tie")
    undo_label(team, second, "queue", None)
    team.sample.entries.get(labelled=True, gold="")  # one dispute waits

    fill_daily_work(judge, admin, first)
    save_judge("hasty", parameters={"noise": 0.1})
    update_outdated_runs()
    acknowledge_alert(list_alerts().filter(run=pairs).first(), admin)
    return tokens.create_token(admin, "gate")


def fill_daily_work(judge, admin, reviewer):
    """A rubric, a series, a stream and a better judge. The served judge is a script on loopback."""

    from calibration.versions.comparison_goals import set_drop_goal, set_proof_goal
    from judging.batches.lookups import find_batch
    from reviews.queue import second_opinions
    from reviews.versions import blind_queue
    from reviews.versions.rivals import choose_rivals
    from reviews.versions.sides import choose_sides
    from tests.support.improving import RULE, Improving, distance_rows, obey
    from tests.support.judge_server import JudgeServer
    from tests.support.results import run_command
    from tests.support.versions import Versions, answer_rows

    with TemporaryDirectory() as folder, JudgeServer() as server:

        def save(name, rows):
            path = Path(folder, name)
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
            return SimpleNamespace(path=path)

        versions = Versions(save)
        team = Improving(versions, server, Path(folder))
        team.begin(40, 0, flags=["--series", "towns"])
        team.label(team.draw(20), "towns", "--simulated")
        server.respond = lambda asked: f"```\n{RULE}\n```" if asked.body["model"] == "writer" else obey(asked)
        server.add_judge("writer", model="writer")
        run_command("improve", "towns", "--judge", "old", "--writer", "writer", "--name", "new")
        run_command("judge", "towns", "--judge", "new")
        run_command("judge", "towns", "--judge", "old", "--strategy", "pad", "--sample", 5)
        towns = find_batch("towns").criteria.get()
        for each in team.bench()["disagreements"][:2]:
            team.bench("--second-opinion", each["id"])
        second_opinions.save_opinion(towns, reviewer, second_opinions.serve_item(towns, reviewer).pk, "pass", "Fine.")
        set_proof_goal(choose_rivals(towns, "new", "old"))
        team.label(team.draw(3, "--judge", "new", "--baseline-judge", "old"), "towns", "--simulated")

        rows = distance_rows(30) + [row | {"answer": f"{row['answer']} Roughly."} for row in distance_rows(10, 30)]
        later = versions.upload("towns v2", rows, "--series", "towns")
        run_command("judge", later.name)
        set_drop_goal(sides := choose_sides(later.criteria.get()), 0.05)
        blind_queue.save_answer(
            sides.find_comparison(), admin, blind_queue.serve_answer(sides.find_comparison(), admin).pk, "pass", ""
        )

        rows = [row | {"time": f"2026-03-0{1 + n % 2}T12:00:00Z"} for n, row in enumerate(answer_rows(6))]
        run_command("upload", versions.file(rows), "--series", "traffic", "--every", "day")
        versions.upload("essays", answer_rows(6), "--scale", "1-5")
        run_command("judge", "essays", "--judge", judge.name)
        run_command("label", "essays", versions.file([{"id": "q1", "label": 4}]), "--simulated")
        run_command("rubric", "save", "house", "essays")


def main():
    folder = Path(__file__).with_name(version("evalsite"))
    folder.mkdir()
    with open_installation(""):
        from django.conf import settings

        from evalsite.backups.dumping import write_backup
        from tests.releases.reading import read_site

        token = fill()
        said = {"token": token, "password": PASSWORD, "answers": read_site(token, PASSWORD)}
        (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(said).encode()))
        write_backup(folder / "backup.gz")
        with closing(sqlite3.connect(settings.DATABASES["default"]["NAME"])) as database:
            database.execute("DELETE FROM django_session")
            (folder / "sqlite.sql.gz").write_bytes(gzip.compress("\n".join(database.iterdump()).encode()))


if __name__ == "__main__":
    main()
