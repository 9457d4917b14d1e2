"""Disagreements, trials of a prompt, and what they keep from whoever writes it."""

import pytest
from django.core.management import CommandError
from django.urls import reverse

from calibration.workbench.cases import list_cases
from judging.batches.lookups import find_batch, find_judge, find_run
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.models import Judge, Run
from judging.series.inheritance import inherit_judging
from reviews.models import Sample
from reviews.sampling.samples import catch_up
from tests.support.improving import RULE, distance_rows, split_labelled
from tests.support.results import label_all, record, report_on, run_command

pytestmark = pytest.mark.django_db(transaction=True)


def lacks_unit(ids):
    return {each for each in ids if int(each[1:]) % 10 >= 7}


def test_it_lists_the_open_disagreements_and_what_a_prompt_mends_and_breaks(improving, admin_client):
    run = improving.begin(60, 60)
    shown, held = split_labelled(run)
    bench = improving.bench()
    assert lacks_unit(held) and bench["labels"] == len(shown)
    assert {each["id"] for each in bench["disagreements"]} == lacks_unit(shown)
    assert all(each["notes"] == ["No unit."] and "scripted" in each["replies"][0] for each in bench["disagreements"])
    assert bench["prompt"].startswith("You are") and "tags" not in bench["prompt"]

    sound, revision = min(each for each in shown if each[-1] in "123456"), catch_up(run.criterion).revision
    improving.server.requests.clear()
    trial = improving.try_prompt(f"{RULE}\n#{sound[1:]} => fail")
    assert (set(trial["mended"]), trial["broken"]) == (lacks_unit(shown), [sound])
    assert (trial["right"], trial["right_before"]) == (len(shown) - 1, len(shown - lacks_unit(shown)))
    assert len(improving.server.requests) == len(shown)
    assert find_judge("old").parameters == improving.old.parameters
    assert (find_run(run.criterion), catch_up(run.criterion).revision) == (run, revision)

    address = f"{reverse('workbench', args=[run.criterion.batch_id])}?draft={find_judge('new').pk}&list=mended"
    text = "".join(admin_client.get(f"{address}&page={page}").text for page in (1, 2))
    assert {each for each in shown | held if f"Item {each}<" in text} == lacks_unit(shown)


def test_trying_again_pays_only_for_a_new_prompt_and_a_version_can_be_restored(improving, admin_client):
    improving.begin(20, 20)
    for prompt in (RULE, RULE, "Be kind.", RULE):
        improving.try_prompt(prompt)
    assert Judge.objects.filter(name="new").count() == 3
    paid = [run.calls_made for run in Run.objects.filter(purpose="trial").order_by("pk")]
    assert paid[0] == paid[1] > 10 and paid[2] == 1  # It makes sure that the server still has the same model.
    assert run_command("judges", "diff", "new").splitlines()[-2:] == ["-Be kind.", f"+{RULE}"]
    assert "-You are" in run_command("judges", "diff", "new", "--to", 1)

    run_command("judges", "revert", "new", "--to", 2)
    newest = find_judge("new")
    assert (newest.version, newest.parameters["prompt"], newest.based_on) == (4, "Be kind.", improving.old)
    assert "<mark" in admin_client.get(reverse("judge-diff", args=[newest.pk])).text
    admin_client.post(reverse("judge-revert", args=[Judge.objects.get(name="new", version=1).pk]))
    assert find_judge("new").parameters["prompt"] == RULE


@pytest.mark.parametrize(
    ("name", "prompt", "cause"),
    [
        ("old", RULE, "no draft of"),
        ("other", RULE, "no draft of"),
        ("new", "Look at {anwser}.", "unknown placeholder"),
        ("new", "{answer_a} or {answer_b}?", "does not have"),
        ("new", " ", "Write the judge"),
    ],
)
def test_a_refused_prompt_changes_no_judge_and_stays_in_its_box(improving, admin_client, name, prompt, cause):
    run = improving.begin(10, 10)
    improving.server.add_judge("other")
    with pytest.raises(CommandError, match=cause):
        improving.try_prompt(prompt, name)
    page = admin_client.post(reverse("workbench-try", args=[run.criterion.batch_id]), {"name": name, "prompt": prompt})
    assert page.context["form"].errors and f"{prompt}</textarea>" in page.text
    assert [each.parameters.get("prompt", "") for each in Judge.objects.all()] == ["", ""]


def test_a_copy_of_a_held_out_item_is_no_case(improving):
    rows = distance_rows(30)
    improving.versions.upload("towns", rows + [row | {"id": f"copy{row['id']}"} for row in rows])
    run_command("judge", "towns", "--judge", "old")
    improving.label(improving.draw(60))
    run = find_run(find_batch("towns").criteria.get())
    shown, held = split_labelled(run)
    hidden = {each.removeprefix("copy") for each in held}
    listed = set(
        run.criterion.batch.items.filter(pk__in=[case.item_id for case in list_cases(run)]).values_list(
            "external_id", flat=True
        )
    )
    assert shown > listed == {each for each in shown if each.removeprefix("copy") not in hidden}


def test_a_label_stays_held_out_or_open_in_later_versions(improving, admin_client):
    first = improving.begin(60, 60, "v1", ["--series", "towns"])
    later = [improving.begin(60, 0, name, ["--series", "towns"]) for name in ("v2", "v3")]
    shown, held = split_labelled(first)
    assert held and all(split_labelled(run) == (shown, held) for run in later)
    page = admin_client.get(reverse("items", args=[later[1].criterion.batch_id]), {"label": "disagrees"})
    assert {each for each in shown | held if f">{each}<" in page.text} == lacks_unit(shown)


def test_a_memorising_prompt_gets_no_credit_in_its_report_and_does_not_take_over_the_series(improving):
    run = improving.begin(100, 100, flags=["--series", "towns"])
    shown, held = split_labelled(run)
    improving.try_prompt("\n".join(f"#{each[1:]} => fail" for each in lacks_unit(shown)))
    run_command("judge", "towns", "--judge", "new")
    report = report_on(run.criterion.batch, "new")
    failing = [each for each in held if each[-1] in "0789"]
    assert report["corrected_rate"]["value"] == pytest.approx(0.6)
    assert report["q0"]["value"] < 0.5 and len(failing) > 4
    assert any(f"written from: {len(shown)}." in note for note in report["notes"])
    following = improving.versions.upload("next", distance_rows(5), "--series", "towns")
    assert inherit_judging(following.criteria.get())["judge"] == improving.old


def test_a_draft_finds_its_base_and_its_own_trial_and_an_archived_one_is_not_tried(improving):
    run = improving.begin(10, 10)
    improving.try_prompt(RULE)
    run_command("judge", "towns", "--judge", "new")
    assert run_command("workbench", "towns", "--name", "new").startswith("old disagrees")

    run_command("judge", "towns", "--judge", "old", "--rounds", 2)
    assert improving.bench("--name", "new")["trial"] is None

    run_command("judges", "archive", "new")
    with pytest.raises(CommandError, match="is archived"):
        improving.try_prompt("Be kind.")
    assert run.criterion.runs.filter(purpose="trial").count() == 1


def test_a_report_says_why_a_draft_that_saw_every_label_has_no_q1(improving):
    run = improving.begin(10, 10)
    Sample.objects.update(held_out_percent=0)
    improving.try_prompt(RULE)
    run_command("judge", "towns", "--judge", "new")
    report = report_on(run.criterion.batch, "new")
    assert report["q1"] is None and any("Too few labels are left" in note for note in report["notes"])


def test_a_held_out_pair_with_its_sides_swapped_is_no_case():
    rows = [
        ItemRow(f"{n}{side}", f"Question {n}?", ["Yes", "No"][::step])
        for n in range(30)
        for side, step in (("", 1), ("s", -1))
    ]
    batch = create_batch("pairs", "pair", rows)
    run = record(batch, lambda item: "a")
    label_all(batch, lambda item: "b")
    shown, held = split_labelled(run)
    hidden = {each.rstrip("s") for each in held}
    assert len(list_cases(run)) == sum(each.rstrip("s") not in hidden for each in shown) < len(shown)


def test_a_prompt_that_is_edited_in_place_gets_no_credit_for_the_open_labels(improving):
    run = improving.begin(100, 100)
    shown, _held = split_labelled(run)
    improving.server.add_judge(
        "old", parameters={"prompt": "\n".join(f"#{each[1:]} => fail" for each in lacks_unit(shown))}
    )
    run_command("judge", "towns", "--judge", "old")
    assert find_run(run.criterion).judge.version == 2 and report_on(run.criterion.batch)["q0"]["value"] < 0.5
