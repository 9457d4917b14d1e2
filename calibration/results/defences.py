"""Where an alert leads: to the items that show it, and to what can be done about it."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse
from django.utils.translation import gettext as _

from calibration.alerts.findings import PROBE_ALERTS, TRAIT_ALERTS, AlertKind, Finding
from calibration.reports.probe_runs import find_probes
from judging.batches.scope import Scope
from judging.kinds.values import FAIL, FAILED
from judging.models import Provider, Run
from judging.runs.strategies.catalogue import STRATEGIES, list_strategies

_ANCHORING_SIZE = 100
_PROBES = {kind.value: name for name, kind in PROBE_ALERTS.items()}
_TESTED_BY = {AlertKind.LENGTH_BIAS.value: "pad", AlertKind.STYLE_BIAS.value: "format"}
_MISGRADING = [AlertKind.HARSH_JUDGE, AlertKind.LENIENT_JUDGE, "length_bias scores"]
_FILTERS: dict[str, dict[str, str]] = {
    **{kind: {"bias": trait} for trait, kind in TRAIT_ALERTS.items()},
    AlertKind.POSITION_BIAS: {"bias": "position"},
    AlertKind.LOW_CONSISTENCY: {"bias": "position"},
    **{problem: {"label": "disagrees"} for problem in [AlertKind.WEAK_JUDGE, *_MISGRADING]},
    AlertKind.FAILED_CALLS: {"outcome": FAILED},
    AlertKind.STALE_CALIBRATION: {},
    "drift judge": {"bias": "drift"},
    "drift loan": {"label": "disagrees"},
    "drift mix": {},
    AlertKind.RATE_DROP: {"bias": "low"},
}


class Link(NamedTuple):
    text: str
    url: str


def find_items_url(run: Run, finding: Finding) -> str:
    if finding.kind in _PROBES:
        return f"{_scope(run).url('items')}&probe={_find_source(run, finding.kind).pk}"
    filters = _FILTERS[finding.problem]
    if finding.topic == "letter" and run.strategy != "rotate":
        filters = {"outcome": FAIL}  # With one order, only the wrong picks show a liking for a letter.
    elif finding.topic == "served" and not finding.effects:
        filters = {}
    return f"{_scope(run).url('items')}&{urlencode(filters)}".removesuffix("&")


def _find_source(run: Run, problem: str) -> Run:
    """The run that shows the problem, which may be a probe of this run's judge."""
    return find_probes(run).get(_PROBES[problem], run) if problem in _PROBES and not run.is_probe else run


def choose_defence(run: Run, problem: str) -> Link:
    """`problem` is a finding's."""
    if problem == AlertKind.RATE_DROP and not run.criterion.batch.is_period:
        return Link(_("Compare versions"), _scope(run).url("versions"))
    upkeep = {
        AlertKind.FAILED_CALLS: Link(_("See the errors"), reverse("run", args=[run.pk])),
        AlertKind.STALE_CALIBRATION: Link(_("Check the calibration"), _scope(run).url("batch") + "#watch"),
        AlertKind.RATE_DROP: Link(_("Ask for labels"), _scope(run).url("labelling")),
        "drift judge": Link(_("This judge over time"), reverse("judge-history", args=[run.judge_id])),
        **dict.fromkeys(
            ["drift loan", "drift mix"], Link(_("Label this batch"), reverse("review", args=[run.criterion_id]))
        ),
    }
    if problem in upkeep:
        return upkeep[problem]
    if run.judge.provider == Provider.RECORDED:
        return Link(_("Add a judge that Evalsite can call"), reverse("judge-new"))
    # A length penalty changes only which of several answers wins.
    if problem in _MISGRADING or (problem == AlertKind.LENGTH_PROBE and not run.criterion.spec.has_sides):
        return Link(_("Sharpen the guidelines"), _scope(run).url("batch-settings"))
    if problem == AlertKind.SELF_PREFERENCE:
        return _rerun(run, _("Judge with a panel"), strategy="panel", recuse=1)
    if problem in (AlertKind.POSITION_BIAS, AlertKind.LOW_CONSISTENCY):
        return _ask_more_often(run)
    edits: dict[str, tuple[str, str]] = {
        AlertKind.LENGTH_BIAS: (_("Add a length penalty"), "length"),
        AlertKind.STYLE_BIAS: (_("Strip Markdown"), "style"),
        AlertKind.LENGTH_PROBE: (_("Add a length penalty"), "length"),
        AlertKind.STYLE_PROBE: (_("Strip Markdown"), "style"),
        AlertKind.COMPLEXITY_BIAS: (_("Use the built-in rules"), "rules"),
        AlertKind.ANCHORING: (_("Ask for reasons first"), "rules"),
    }
    if problem not in edits:
        return _rerun(run, _("Try another judge or strategy"))
    text, defence = edits[problem]
    again = _find_source(run, problem)
    return Link(text, f"{reverse('judge-edit', args=[run.judge_id])}?defence={defence}&run={again.pk}")


def offer_probe(run: Run, name: str) -> Link:
    if run.judge.provider == Provider.RECORDED:
        return choose_defence(run, AlertKind.ANCHORING)
    size = {} if STRATEGIES[name].sample else {"sample": _ANCHORING_SIZE}
    return _rerun(run, _("Run the probe"), strategy=name, **size)


def suggest_study(run: Run, finding: Finding) -> Link | None:
    """Where to learn the cause. Labels show that a trait goes with the errors, and a probe whether it causes them."""
    if finding.problem in (AlertKind.WEAK_JUDGE, *_MISGRADING) and run.judge.reads_prompt:
        return Link(_("Improve the prompt"), _scope(run).url("workbench"))
    if finding.kind not in _TESTED_BY or run.judge.provider == Provider.RECORDED:
        return None
    return offer_probe(run, _TESTED_BY[finding.kind])


def _ask_more_often(run: Run) -> Link:
    """The next strategy up from the run's own."""
    ladder = {"swap": _("Judge in both orders"), "rotate": _("Judge in every order"), "rounds": _("Judge in rounds")}
    steps = [name for name in ladder if name in list_strategies(run.criterion.spec)]
    above = steps[steps.index(run.strategy) + 1 :] if run.strategy in steps else steps
    if not above or run.strategy == "panel":
        return _rerun(run, _("Try another judge or strategy"))
    return _rerun(run, ladder[above[0]], strategy=above[0])


def _rerun(run: Run, text: str, **options: object) -> Link:
    if run.spending_cap is not None:
        options["spending_cap"] = run.spending_cap
    query = urlencode({"criterion": run.criterion_id, "judge": run.judge_id} | options)
    return Link(text, f"{reverse('run-new', args=[run.criterion.batch_id])}?{query}")


def _scope(run: Run) -> Scope:
    return Scope(run.criterion.batch, run.criterion, run)
