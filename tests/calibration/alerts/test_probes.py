"""The probes of length and style, from the command to the alert. The judges are simulated or scripted."""

import json
import re
from html import unescape

import pytest
from django.urls import reverse

from calibration.display.formatting import write_value
from calibration.models import Alert
from calibration.reports.figures.probes import measure_probe
from calibration.results.probe_offers import ProbeForm
from calibration.results.probes import read_probe
from evalsite.accounts.tokens import create_token
from judging.batches.saving import create_batch
from judging.formats.layouts.rows import ItemRow
from judging.judges.providers import prepare
from judging.models import Batch, Run
from judging.runs.cost_forecast import forecast_run
from judging.runs.starting import draft_run
from reviews.models import Entry
from reviews.sampling.samples import catch_up
from tests.support.batches import make_pairs
from tests.support.judge_server import verdict
from tests.support.probes import add_judge, make_prose
from tests.support.results import record, run_command
from tests.support.runs import judge_batch
from tests.support.streams import give_judge, make_rows, send, work

pytestmark = pytest.mark.django_db(transaction=True)

PROBES = [("pad", "length_bonus", "length_probe"), ("format", "style_bonus", "style_probe")]


def report(*flags):
    return json.loads(run_command("report", "prose", "--json", *flags))


def follow_links(client, url):
    """The page's text, once every link to a batch, a run or a judge on it has opened."""
    text = client.get(url).content.decode()
    for link in set(re.findall(r'href="(/(?:runs/|judges/\d|batches/[^"]*(?:probe|strategy)=)[^"]*)"', text)):
        assert client.get(unescape(link)).status_code == 200, link
    return text


@pytest.mark.parametrize(("strategy", "bonus", "alert"), PROBES)
@pytest.mark.parametrize(
    ("kind", "language", "scale"),
    [
        ("pair", "en", {}),
        pytest.param("pair", "zh", {}, marks=pytest.mark.slow),
        pytest.param("single", "en", {}, marks=pytest.mark.slow),
        pytest.param("single", "zh", {"scale_low": 1, "scale_high": 5}, marks=pytest.mark.slow),
    ],
)
def test_a_probe_catches_its_bias_and_passes_a_fair_judge(strategy, bonus, alert, kind, language, scale):
    batch = make_prose(kind, 60 if kind == "pair" or scale else 200, language)
    batch.criteria.update(**scale)
    add_judge("biased", **{bonus: 2})
    add_judge("fair", noise=0.7, position_bonus=1)
    said = [run_command("judge", "prose", "--judge", name, "--strategy", strategy) for name in ("biased", "fair")]
    biased, fair = report("--judge", "biased"), report("--judge", "fair")
    assert [each["kind"] for each in biased["alerts"]] == [alert] and biased["alerts"][0]["message"] in said[0]
    assert biased["probes"][strategy]["shift"]["low"] > 0.1 and biased["simulated"]
    assert fair["alerts"] == [] and "No alert" in said[1]
    assert fair["probes"][strategy]["shift"]["low"] < 0 < fair["probes"][strategy]["shift"]["high"]
    assert list(Alert.objects.values_list("kind", "run__judge__name")) == [(alert, "biased")]
    assert (biased["judged"], biased["judge_rate"]) == (0, None)
    catch_up(batch.criteria.get())
    assert not Entry.objects.exists()


@pytest.mark.parametrize(
    ("strategy", "parameters", "sign"),
    [
        ("pad", {"position_bonus": 99}, 0),
        ("pad", {"style_bonus": 99, "noise": 0}, 0),
        ("pad", {"length_bonus": -2}, -1),
    ],
)
def test_neither_position_nor_another_bias_nor_a_dislike_of_the_change_is_an_alert(strategy, parameters, sign):
    reading = read_probe(judge_batch(make_prose(count=30), add_judge(**parameters), strategy=strategy))
    shift = reading.result.shift.value
    assert (reading.finding, reading.is_enough, (shift > 0) - (shift < 0)) == (None, True, sign)


@pytest.mark.parametrize(
    ("strategy", "bias", "defence"),
    [("pad", {"length_bonus": 1}, "length_penalty"), ("format", {"style_bonus": 1}, "strip_markdown")],
)
def test_a_defence_that_works_resolves_the_alert(strategy, bias, defence):
    batch = make_prose()
    judge_batch(batch, add_judge(**bias), strategy=strategy)
    assert Alert.objects.get().state == "open"
    judge_batch(batch, add_judge(**bias, **{defence: True}), strategy=strategy)
    assert Alert.objects.get().state == "resolved" and report()["alerts"] == []


def test_what_cannot_be_changed_or_failed_is_left_out_and_the_forecast_is_exact(judge_server):
    odd = [["", "Words."], ["Same.", "Same."], ["```\nx\n```", "Words."], ["Refuse me.", "Other words."]]
    batch = make_prose(count=4, more=[ItemRow(f"odd{at}", "Odd?", answers) for at, answers in enumerate(odd)])

    def take_the_padded(asked):
        sent = asked.body["messages"][-1]["content"]
        if "In summary: Refuse" in sent:
            return "No comment."
        return verdict("A" if sent.index("In summary") < sent.index("<answer_B") else "B")

    judge_server.respond = take_the_padded
    judge = judge_server.add_judge()
    forecast = forecast_run(draft_run(batch.criteria.get(), judge, strategy="pad"))
    run = judge_batch(batch, judge, strategy="pad")
    found = measure_probe(run)
    assert (found.shift.value, found.items, found.toward, found.away, found.skipped, found.failed) == (1, 4, 4, 0, 3, 1)
    assert forecast.least.calls == forecast.most.calls == run.calls.count() == 10


def test_the_forecast_counts_both_forms_of_a_single_answer():
    criterion, judge = make_prose("single", 5).criteria.get(), add_judge()
    draft = draft_run(criterion, judge, strategy="pad")
    items = criterion.batch.items.select_related("text")
    sent = [prepare(judge, draft.run, item, "a", round).input_tokens for item in items for round in (0, 1)]
    assert forecast_run(draft).least.input_tokens == sum(sent)


def test_a_probe_takes_a_sample_unless_told_otherwise():
    criterion, judge = make_pairs(count=230).criteria.get(), add_judge()
    totals = [draft_run(criterion, judge, strategy="pad", sample=size).run.total for size in (None, 20, 999)]
    assert totals == [200, 20, 230]


def test_shared_prompts_widen_the_interval():
    judge, widths = add_judge(length_bonus=2, noise=0), []
    for prompts in (40, 4):
        rows = [
            ItemRow(str(n), f"Q{n % prompts}?", ["One thing.", "Two things."], extra={"quality": [9 * (n % 2), 0]})
            for n in range(40)
        ]
        shift = measure_probe(judge_batch(create_batch(f"of {prompts}", "pair", rows), judge, strategy="pad")).shift
        widths.append(shift.half_width)
        assert shift.value == 0.5
    assert widths[1] > 2 * widths[0]


@pytest.mark.slow
def test_a_probe_joins_the_report_on_its_judges_run_and_changes_nothing_else(admin_client):
    batch, judge = make_prose(), add_judge(style_bonus=2)
    run = judge_batch(batch, judge)
    before = report()
    probe = judge_batch(batch, judge, strategy="format")
    judge_batch(batch, judge, strategy="format", sample=3)
    after = report()
    assert before["probes"] == {} and after["probes"]["format"]["run"] == probe.pk
    assert {key for key in after if after[key] != before[key]} == {"probes", "alerts"}
    assert Alert.objects.get(kind="style_probe").run == run

    newer = judge_batch(batch, add_judge(style_bonus=2, strip_markdown=True), strategy="format")
    assert report()["probes"] == after["probes"] and f"in run {newer.pk}." in report()["notes"][-1]
    shift = write_value(measure_probe(probe).shift, "signed")
    for page in ("biases", "comparison"):
        text = follow_links(admin_client, reverse(page, args=[batch.pk]))
        assert shift in text and reverse("run", args=[newer.pk]) in text


def test_a_judge_with_no_run_is_probed_from_its_page_and_read_everywhere(admin, admin_client):
    batch, judge = make_prose("single", 40), add_judge(style_bonus=3)
    address, chosen = reverse("judge-probe", args=[judge.pk]), {"criterion": batch.criteria.get().pk}
    assert address in admin_client.get(reverse("judge", args=[judge.pk])).content.decode()
    assert admin_client.get(address, chosen).url == reverse("judge", args=[judge.pk])
    draft = admin_client.get(address, chosen | {"strategy": "format"}, follow=True).context["form"].draft
    assert (draft.run.judge, draft.run.strategy, Run.objects.count()) == (judge, "format", 0)

    run = judge_batch(batch, judge, strategy="format")
    found = report()["probes"]["format"]
    shift = write_value(measure_probe(run).shift, "signed")
    pages = [("run", run.pk), ("biases", batch.pk), ("comparison", batch.pk), ("alerts",), ("dashboard",)]
    for name, *arguments in pages:
        assert shift in follow_links(admin_client, reverse(name, args=arguments)), name
    headers = {"Authorization": f"Bearer {create_token(admin, 'test')}"}
    assert admin_client.get(reverse("api:read_run", args=[run.pk]), headers=headers).json()["probe"] == found
    answer = admin_client.get(reverse("api:report", args=[batch.pk]), {"judge": "sim"}, headers=headers).json()
    assert answer["probes"] == {"format": found}

    rows = admin_client.get(reverse("items", args=[batch.pk]), {"probe": run.pk}).context["rows"]
    assert len(rows) == found["toward"]
    calls = admin_client.get(reverse("item", args=[batch.pk, rows[0][0].pk])).context["probe_calls"]
    assert [(said, forms, "**" in sent) for _call, said, forms, sent in calls] == [
        ("pass", "as Markdown", True),
        ("fail", "as plain text", False),
    ]
    back = admin_client.post(reverse("alert-acknowledge", args=[Alert.objects.get().pk]), {"back": "batch"})
    assert back.url == reverse("run", args=[run.pk])


@pytest.mark.parametrize(("kind", "strategy"), [("length_bias", "pad"), ("style_bias", "format")])
def test_the_alerts_that_rest_on_labels_offer_their_probe(admin_client, kind, strategy):
    batch = make_pairs(count=3)
    for run in (judge_batch(batch, add_judge()), record(batch)):
        Alert.objects.create(run=run, kind=kind, severity="warning", evidence={"value": "1", "low": "1", "high": "1"})
    assert follow_links(admin_client, reverse("alerts")).count(f"strategy={strategy}") == 1


@pytest.mark.slow
@pytest.mark.usefixtures("clock")
def test_a_probe_of_a_streams_period_neither_follows_it_nor_stands_in_for_its_run(admin_client):
    send([row | {"quality": [0]} for row in make_rows(40)])
    batch = Batch.objects.get()
    probe = judge_batch(batch, add_judge("other", style_bonus=1, leniency=0.6), strategy="format")
    give_judge()
    send(make_rows(5, tag="later"))
    work()
    assert list(Run.objects.values_list("purpose", "concluded")) == [("evaluation", 45), ("probe", 40)]
    assert Alert.objects.get().run == probe
    assert "Markdown" in follow_links(admin_client, reverse("series", args=[batch.series_id]))


def test_the_newest_batch_is_offered_first_and_the_newest_probe_is_shown_first(admin_client):
    older, newer = make_prose("single", 2, name="older"), make_prose("single", 2, name="newer")
    assert [criterion.batch for criterion in ProbeForm().criteria.values()] == [newer, older]
    first, second = (judge_batch(newer, add_judge(), strategy=name) for name in ("pad", "format"))
    page = admin_client.get(reverse("item", args=[newer.pk, newer.items.first().pk]))
    assert [call.run for call, *_ in page.context["probe_calls"]] == [second, second, first, first]
