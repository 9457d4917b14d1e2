"""From reviewers' notes to a proof, by the commands."""

import re

import pytest

from tests.support.improving import RULE, distance_rows, obey, split_labelled
from tests.support.results import holds, run_command

pytestmark = pytest.mark.django_db(transaction=True)


def improve(improving, write):
    """Return what the writer was sent."""
    sent = []

    def respond(asked):
        if asked.body["model"] != "writer":
            return obey(asked)
        sent.append(asked.prompt)
        return f"```\n{write(sent)}\n```"

    improving.server.respond = respond
    improving.server.add_judge("writer", model="writer")
    run_command("improve", "towns", "--judge", "old", "--writer", "writer", "--name", "new", "--calls", 200)
    return "\n".join(sent)


def test_a_rule_that_only_the_notes_have_is_proven_better_on_fresh_labels(improving):
    _shown, held = split_labelled(improving.begin(200, 50))
    sent = improve(improving, lambda sent: RULE if "No unit." in sent[-1] else "Be careful.")
    hidden = [row[part] for row in distance_rows(200) if row["id"] in held for part in ("prompt", "answer")]
    assert hidden and not any(text in sent for text in hidden)
    found = improving.prove()
    assert (found["result"], found["broken"]) == ("better", 0) and holds(found["difference"], 0.3)


@pytest.mark.slow
def test_a_writer_that_memorises_its_examples_gains_nothing(improving):
    def memorise(sent):
        return "\n".join(f"#{number} => fail" for number in sorted(set(re.findall(r"Town (\d+)", " ".join(sent)))))

    improving.begin(200, 50)
    improve(improving, memorise)
    assert improving.bench("--name", "new")["trial"]["mended"]
    found = improving.prove()
    assert (found["result"], found["changed"]) == ("undecided", 0)
