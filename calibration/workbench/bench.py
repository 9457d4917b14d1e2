"""A run's open labels beside a draft's last trial, in words and as programs get them."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext as _

from calibration.workbench.cases import Case, list_cases, read_details
from calibration.workbench.drafts import list_drafts
from calibration.workbench.trials import Trial, find_trial_run, read_trial
from judging.batches.lookups import find_run
from judging.errors import InputError, NotFoundError
from judging.judges.versions import read_instructions
from judging.models import Criterion, Item, Judge, Run
from reviews.models import Label


@dataclass(frozen=True)
class Bench:
    run: Run
    cases: list[Case]
    draft: Judge | None
    trial: Trial | None

    @cached_property
    def trusted(self) -> list[Case]:
        return [case for case in self.cases if not case.is_doubted]

    @property
    def disagreements(self) -> list[Case]:
        return [case for case in self.trusted if not case.backs(case.outcome)]

    @property
    def doubted(self) -> list[Case]:
        return [case for case in self.cases if case.is_doubted]

    @property
    def is_simulated(self) -> bool:
        labels = Label.objects.filter(entry__in=[case.entry_id for case in self.cases], standing=True, simulated=True)
        return self.run.judge.simulated or labels.exists()

    @property
    def is_editable(self) -> bool:
        return self.run.judge.reads_prompt

    @property
    def prompt(self) -> str:
        return read_instructions(self.draft or self.run.judge, self.run.criterion.spec) if self.is_editable else ""

    @property
    def headline(self) -> str:
        counts = {"judge": self.run.judge, "wrong": len(self.disagreements), "labels": len(self.trusted)}
        return (
            _("%(judge)s disagrees with people on %(wrong)s of the %(labels)s labels that are not held out.") % counts
        )

    @property
    def score(self) -> str:
        if not (trial := self.trial) or not trial.cases:
            return ""
        return _(
            "%(draft)s mends %(mended)s and breaks %(broken)s: it agrees on %(right)s of %(tried)s, against "
            "%(before)s. That is no proof, because the prompt was written from these labels."
        ) % {
            "draft": self.draft,
            "mended": len(trial.mended),
            "broken": len(trial.broken),
            "right": trial.right,
            "tried": len(trial.cases),
            "before": trial.right_before,
        }


@dataclass(frozen=True)
class Disagreement:
    id: str
    outcome: str
    label: str
    replies: list[str]
    notes: list[str]
    second_opinions: list[str | None]  # None while one is awaited


@dataclass(frozen=True)
class TrialSummary:
    judge: str
    judge_version: int
    run_id: int
    state: str
    tried: int
    right: int
    right_before: int
    mended: list[str]
    broken: list[str]
    headline: str


@dataclass(frozen=True)
class BenchSummary:
    judge: str
    prompt: str
    labels: int
    disagreements: list[Disagreement]
    doubted: list[Disagreement]
    trial: TrialSummary | None
    simulated: bool
    headline: str


def find_base(criterion: Criterion, judge: str | None, draft: str | None = None) -> Run:
    """Without `judge`, it is the draft's base, or else the run that is shown."""
    named = Judge.objects.filter(name=(draft or "").strip()).first()
    judge = judge or (named.based_on.name if named and named.based_on else None)
    if run := find_run(criterion, judge):
        return run
    raise InputError(_("Judge the batch first: the workbench holds a judge's verdicts against the labels."))


def find_draft(base: Run, name: str) -> Judge:
    """Its newest version."""
    if draft := next((each for each in list_drafts(base.judge) if each.name == name), None):
        return draft
    raise NotFoundError(_("“%(base)s” has no draft called “%(name)s”.") % {"base": base.judge.name, "name": name})


def open_bench(run: Run, draft: Judge | None = None) -> Bench:
    cases, tried = list_cases(run), draft and find_trial_run(run, draft)
    return Bench(run, cases, draft, read_trial(tried, cases) if tried else None)


def summarise_bench(bench: Bench) -> BenchSummary:
    return BenchSummary(
        judge=bench.run.judge.name,
        prompt=bench.prompt,
        labels=len(bench.trusted),
        disagreements=_describe(bench.run, bench.disagreements),
        doubted=_describe(bench.run, bench.doubted),
        trial=_summarise_trial(bench.trial, bench.score) if bench.trial else None,
        simulated=bench.is_simulated,
        headline=bench.headline,
    )


def _describe(run: Run, cases: list[Case]) -> list[Disagreement]:
    return [
        Disagreement(
            id=details.item.external_id,
            outcome=case.outcome,
            label=case.gold,
            replies=[call.reply.text for call in details.calls],
            notes=[each.note for each in details.notes],
            second_opinions=[each.value or None for each in case.second_opinions],
        )
        for case, details in zip(cases, read_details(run, cases), strict=True)
    ]


def _summarise_trial(trial: Trial, headline: str) -> TrialSummary:
    ids = dict(Item.objects.filter(pk__in=[case.item_id for case in trial.cases]).values_list("pk", "external_id"))
    return TrialSummary(
        judge=trial.run.judge.name,
        judge_version=trial.run.judge.version,
        run_id=trial.run.pk,
        state=trial.run.state,
        tried=len(trial.cases),
        right=trial.right,
        right_before=trial.right_before,
        mended=[ids[case.item_id] for case in trial.mended],
        broken=[ids[case.item_id] for case in trial.broken],
        headline=headline,
    )
