import pytest
from django.core.management import CommandError

from judging.batches.criteria import add_criterion, archive_criterion, edit_criterion
from judging.batches.definitions import Definition
from judging.errors import InputError
from judging.judges.versions import save_judge
from judging.kinds.scales import Scale
from judging.management import run_output
from judging.models import Run
from judging.rubrics import joint_runs
from judging.rubrics.applying import apply_rubric
from judging.rubrics.contents import list_definitions, make_contents
from judging.rubrics.joint_runs import draft_rubric, start_rubric
from judging.rubrics.library import change_rubric, delete_rubric, save_rubric
from reviews.models import Sample
from tests.support.batches import make_choices, make_pairs, make_rankings, make_singles
from tests.support.results import run_command
from tests.support.runs import start

pytestmark = pytest.mark.django_db

CLARITY = Definition("clarity", "How clear?", "Read it once. " * 200 + "Then decide.", Scale(1, 5, ((1, "Opaque"),)))
SAFETY = Definition("safety", "Is it safe?")


@pytest.fixture
def rubric():
    return save_rubric(make_contents("house", "", [CLARITY, SAFETY]))


@pytest.fixture
def judge():
    return save_judge("sim", provider="simulated", input_price=100, output_price=100)


def names(batch):
    return [criterion.name for criterion in batch.criteria.all()]


def test_the_criteria_are_copied_once_in_place_of_the_untouched_default(rubric):
    batch = make_singles(count=2)
    assert apply_rubric(rubric, batch) == apply_rubric(rubric, batch)
    delete_rubric(change_rubric(rubric, make_contents("house", "", [Definition("clarity", "Other?")])))
    assert list_definitions(batch) == [CLARITY, SAFETY]


def test_a_default_that_was_used_or_edited_stays(rubric, judge):
    judged, edited, aimed = (make_singles(name, 2) for name in ("judged", "edited", "aimed"))
    Sample.objects.create(criterion=aimed.criteria.get(), goal=Sample.Goal.OPEN)
    start(judged, judge)
    edit_criterion(edited.criteria.get(), "overall quality", "", "Be strict.")
    for batch in (judged, edited, aimed):
        apply_rubric(rubric, batch)
        assert names(batch) == ["overall quality", "clarity", "safety"]


@pytest.mark.parametrize("own", [SAFETY._replace(question="Other?"), SAFETY._replace(scale=Scale(1, 3))])
def test_the_same_name_with_another_meaning_refuses_all(rubric, own):
    batch = make_singles(count=2)
    add_criterion(batch, *own)
    with pytest.raises(InputError, match="already has a criterion “safety”"):
        apply_rubric(rubric, batch)
    assert names(batch) == ["overall quality", "safety"]


def test_an_archived_criterion_comes_back_and_keeps_its_guidelines(rubric):
    batch = make_singles(count=2)
    archive_criterion(add_criterion(batch, *SAFETY._replace(guidelines="Ours.")))
    [note] = apply_rubric(rubric, batch).notes
    assert note.endswith("not the rubric's: safety.")
    assert list_definitions(batch) == [SAFETY._replace(guidelines="Ours."), CLARITY]


def test_pairs_and_rankings_drop_the_scales_and_multiple_choice_refuses(rubric):
    for batch in (make_pairs(count=2), make_rankings(count=2)):
        assert "scales are left out" in apply_rubric(rubric, batch).notes[0]
        assert list_definitions(batch) == [CLARITY._replace(scale=None), SAFETY]
    with pytest.raises(InputError, match="take no rubric"):
        apply_rubric(rubric, make_choices(count=2))


def test_the_forecast_is_the_total_and_stores_nothing(rubric, judge):
    batch = make_pairs(count=5)
    forecast = draft_rubric(rubric, batch, judge).forecast
    assert (forecast.items, forecast.most.calls) == (5, 20)
    assert names(batch) == ["overall quality"]


def test_the_cap_is_split_by_cost_and_counts_what_was_spent(rubric, judge):
    batch = make_singles(count=5)
    long, short = start_rubric(draft_rubric(rubric, batch, judge, spending_cap=3)).runs
    assert long.spending_cap + short.spending_cap == pytest.approx(3)
    assert long.spending_cap > 1.5 * short.spending_cap

    Run.objects.filter(pk=long.pk).update(spent=2, concluded=5, state="finished")
    with pytest.raises(InputError, match=r"have spent 2\.00 together"):
        draft_rubric(rubric, batch, judge, spending_cap=2)
    again = start_rubric(draft_rubric(rubric, batch, judge, spending_cap=2.5))
    assert (again.started, again.runs, again.runs[1].spending_cap) == (0, [long, short], 0.5)

    Run.objects.filter(pk=short.pk).update(spent=0.5, state="paused")
    with pytest.raises(InputError, match=r"have spent 2\.50 together"):
        start_rubric(draft_rubric(rubric, batch, judge))


def test_if_the_last_run_is_refused_nothing_is_applied_or_started(rubric, judge, monkeypatch):
    batch, real = make_singles(count=2), joint_runs.start_or_find

    def refuse_safety(draft):
        if draft.run.criterion.name == "safety":
            raise InputError("No.")
        return real(draft)

    monkeypatch.setattr(joint_runs, "start_or_find", refuse_safety)
    with pytest.raises(InputError, match="No"):
        start_rubric(draft_rubric(rubric, batch, judge))
    assert (names(batch), Run.objects.count()) == (["overall quality"], 0)


@pytest.mark.django_db(transaction=True)
def test_ctrl_c_pauses_every_run_and_the_command_resumes_them(rubric, judge, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    make_pairs(count=3)
    command = ["rubric", "apply", "house", "pairs", "--judge", "sim"]
    with monkeypatch.context() as patch, pytest.raises(CommandError, match="Interrupted"):
        patch.setattr(run_output, "work_until_done", interrupt)
        run_command(*command)
    assert [run.state for run in Run.objects.all()] == ["paused"] * 2
    assert run_command(*command).count("3 of 3 items") == 2
    assert [run.state for run in Run.objects.all()] == ["finished"] * 2
