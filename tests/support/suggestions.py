"""A judge that misses a rule which only reviewers' notes state, and a writer that can read it there."""

import re
from types import SimpleNamespace

import pytest

from calibration.suggestions.steering import start_suggestion
from calibration.suggestions.working import work_until_ended
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.formats.layouts.verdicts_and_labels import LabelRow
from reviews.offline.importing import import_labels
from reviews.sampling.samples import catch_up
from tests.support.judge_server import verdict
from tests.support.runs import judge_batch

RULE = "An answer that promises a refund fails."


def fenced(prompt):
    return f"Here they are.\n```\n{prompt}\n```"


def read_system(asked):
    return asked.body.get("system") or asked.body["messages"][0]["content"]


def judge_by_prompt(asked):
    """It passes everything, unless its prompt has the rule or tells it to fail answers with some word."""
    system = read_system(asked)
    words = re.findall(r"Fail (\w+)\.", system) + ["refund"] * (RULE in system)
    return verdict("fail" if any(word in asked.answers[0] for word in words) else "pass")


def copy_notes(asked):
    return fenced(" ".join(["Judge the answer.", *set(re.findall(r"<note-\w+>\n(.*)", asked.prompt))]))


class Scene(SimpleNamespace):
    @property
    def written(self):
        return [asked for asked in self.server.requests if asked.body["model"] == "writer"]

    def propose(self, *replies):
        """The writer's next replies. The last one is repeated."""
        left = list(replies)
        self.write = lambda asked: left.pop(0) if left[1:] else left[0]

    def start(self, **limits):
        return start_suggestion(self.base, self.writer, "new", **limits)[0]

    def improve(self, **limits):
        return work_until_ended(self.start(**limits).pk, lambda standing: None)


def make_scene(server, count=24, **prices):
    """Every third answer promises a refund, and people fail it. All are labelled, and some are held out."""
    rows = [
        ItemRow(str(at), f"Question q{at}q?", [f"Reply r{at}r {'thanks' if at % 3 else 'refund'} {'odd' * (at % 2)}"])
        for at in range(count)
    ]
    scene = Scene(server=server, batch=create_batch("support", "single", rows), write=copy_notes, judge=judge_by_prompt)
    server.respond = lambda asked: (scene.write if asked.body["model"] == "writer" else scene.judge)(asked)
    scene.base = judge_batch(scene.batch, server.add_judge("old", **prices))
    scene.writer = server.add_judge("writer", model="writer", **prices)
    labels = [
        LabelRow("row", str(at), "pass" if at % 3 else "fail", "Zelda", "" if at % 3 else f"{RULE}\nSee n{at}n.")
        for at in range(count)
    ]
    import_labels(scene.base.criterion, labels)
    sample = catch_up(scene.base.criterion)
    # The lots are fixed here, so that the same items are held out whatever the batch's seed.
    sample.entries.update(lot=99)
    scene.held_out = [str(at) for at in range(count) if at % 4 == 0]
    sample.entries.filter(item__external_id__in=scene.held_out).update(lot=0)
    server.requests.clear()
    return scene


@pytest.fixture
def scene(transactional_db, judge_server):
    return make_scene(judge_server)
