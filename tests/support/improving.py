"""A judge on the scripted server that overlooks one fault until its prompt names it."""

import json
import re

import pytest

from judging.batches.lookups import find_batch, find_run
from reviews.sampling.samples import catch_up
from tests.support.judge_server import verdict
from tests.support.results import run_command

RULE = "Fail any answer that gives no unit."


def distance_rows(count, start=0):
    """A tenth are wrong, which any judge sees. Three tenths lack a unit, which people fail too."""
    return [
        {
            "id": f"q{n}",
            "prompt": f"How far is town {n} from the coast?",
            "answer": f"Town {n} is {'wrongly ' * (n % 10 == 0)}said to lie {n + 7}{' km' * (n % 10 < 7)} inland.",
        }
        for n in range(start, start + count)
    ]


def people_say(answer):
    return "pass" if " km" in answer and "wrongly" not in answer else "fail"


def obey(asked):
    """It follows the rule, and any line "QUESTION => verdict" or "#NUMBER => verdict", if its prompt has them."""
    system, [answer] = asked.body["messages"][0]["content"], asked.answers
    number = re.search(r"Town (\d+)", answer)[1]
    if recalled := re.search(rf"(?:town {number} from the coast\?|#{number}) => (\w+)", system):
        return verdict(recalled[1])
    return verdict(people_say(answer) if RULE in system else "fail" if "wrongly" in answer else "pass")


class Improving:
    """Does through the commands what a team would, with the judge "old"."""

    def __init__(self, versions, server, folder):
        self.versions, self.server, self._folder = versions, server, folder
        server.respond = obey
        self.old = server.add_judge("old", input_price=2, output_price=10)

    def begin(self, count=200, labels=80, name="towns", flags=()):
        self.versions.upload(name, distance_rows(count), *flags)
        run_command("judge", name, "--judge", "old")
        if labels:
            self.label(self.draw(labels, name=name), name)
        return find_run(find_batch(name).criteria.get(), "old")

    def draw(self, count, *flags, name="towns"):
        return list(map(json.loads, run_command("draw", name, "--count", count, *flags).splitlines()))

    def label(self, rows, name="towns", *flags):
        labels = [
            {"id": row["id"], "label": people_say(row["answer"]), "note": "No unit." * (" km" not in row["answer"])}
            for row in rows
        ]
        return run_command("label", name, self.versions.file(labels), "--reviewer", "scripted", *flags)

    def bench(self, *flags, name="towns"):
        return json.loads(run_command("workbench", name, "--judge", "old", "--json", *flags))

    def try_prompt(self, prompt, draft="new", name="towns"):
        path = self._folder / "prompt.txt"
        path.write_text(prompt)
        return self.bench("--name", draft, "--prompt-file", path, name=name)["trial"]

    def compare(self, *flags, new="new", name="towns"):
        return json.loads(run_command("compare", name, "--judge", new, "--baseline-judge", "old", "--json", *flags))

    def prove(self, new="new", name="towns", step=10):
        run_command("judge", name, "--judge", new)
        while (found := self.compare(new=new, name=name))["result"] == "undecided" and (
            rows := self.draw(step, "--judge", new, "--baseline-judge", "old", name=name)
        ):
            self.label(rows, name)
        return found


def split_labelled(run):
    """The ids of the labelled items: those that are open, and those that are held out."""
    sample = catch_up(run.criterion)
    entries = list(sample.entries.filter(labelled=True).select_related("item"))
    held = {each.item.external_id for each in entries if sample.holds_out(each.item_id, each.key)}
    return {each.item.external_id for each in entries} - held, held


@pytest.fixture
def improving(versions, judge_server, tmp_path):
    return Improving(versions, judge_server, tmp_path)
