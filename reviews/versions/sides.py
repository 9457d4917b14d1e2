"""The two things that are compared: two batches, or two models within one."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from judging.batches.lookups import annotate_failures, choose_run, evaluations, find_run
from judging.errors import InputError
from judging.formats.faults import quote
from judging.models import Batch, Criterion, Run
from judging.series.membership import find_previous
from reviews.models import Comparison


@dataclass(frozen=True)
class Side:
    criterion: Criterion
    model: str = ""  # empty for the whole batch

    @property
    def batch(self) -> Batch:
        return self.criterion.batch

    @property
    def name(self) -> str:
        return f"{self.batch.name} · {self.model}" if self.model else self.batch.name

    @property
    def subject(self) -> str:
        """The model whose answers are scored, where that is one model."""
        return self.model or self.batch.subject

    @property
    def has_several_models(self) -> bool:
        return len(self.batch.model_names) > self.batch.spec.sizes[-1]

    @property
    def opponents(self) -> set[str]:
        return set(self.batch.model_names) - {self.subject} if self.batch.spec.has_sides and self.subject else set()


@dataclass(frozen=True)
class Sides:
    new: Side
    old: Side

    @classmethod
    def of(cls, comparison: Comparison) -> "Sides":
        return cls(Side(comparison.criterion, comparison.model), Side(comparison.baseline, comparison.baseline_model))

    @property
    def criteria(self) -> list[Criterion]:
        return [self.new.criterion, self.old.criterion]

    @property
    def fields(self) -> dict[str, Any]:
        """Those of its Comparison."""
        models = {"model": self.new.model, "baseline_model": self.old.model}
        return {"criterion": self.new.criterion, "baseline": self.old.criterion, "run": None, **models}

    def find_comparison(self) -> Comparison | None:
        """There is one from the first time that people are asked."""
        return Comparison.objects.filter(**self.fields).first()


def choose_sides(
    criterion: Criterion, baseline: Batch | None = None, model: str | None = "", baseline_model: str | None = ""
) -> Sides:
    """The baseline's default is the batch itself if a baseline model is named, and else the version before it."""
    batch = criterion.batch
    if not batch.spec.has_rate or batch.spec.exact_match:
        raise InputError(_("Versions can be compared on pairs and on single answers only."))
    if not (baseline := baseline or (batch if baseline_model else find_previous(batch))):
        raise InputError(_("Name a baseline. It can be left out only where a series has an earlier batch."))
    if baseline.kind != batch.kind:
        raise InputError(_("“%(name)s” holds another kind of item, so it cannot be the baseline.") % {"name": baseline})
    if not baseline_model and baseline != batch and model in baseline.model_names:
        baseline_model = model
    old = _make_side(criterion if baseline == batch else _find_counterpart(criterion, baseline), baseline_model or "")
    sides = Sides(_make_side(criterion, model or ""), old)
    _check_models(sides, named=bool(model or baseline_model))
    return sides


def _find_counterpart(criterion: Criterion, baseline: Batch) -> Criterion:
    theirs = sorted(baseline.criteria.all(), key=lambda each: each.name != criterion.name)
    if found := next(filter(criterion.asks_the_same, theirs), None):
        return found
    names = {"batch": baseline.name, "name": criterion, "known": quote(", ".join(map(str, theirs)), 300)}
    if theirs[0].name == criterion.name:
        cause = _("In “%(batch)s”, the criterion “%(name)s” has another question or scale, so the two do not compare.")
    else:
        cause = _("The baseline “%(batch)s” has no criterion “%(name)s”. It has: %(known)s.")
    raise InputError(cause % names)


def _make_side(criterion: Criterion, model: str) -> Side:
    batch = criterion.batch
    if model and model not in batch.model_names:
        cause = _("“%(batch)s” has no model “%(name)s”. Its models are: %(known)s.")
        raise InputError(cause % {"batch": batch, "name": quote(model), "known": _list_models(batch)})
    return Side(criterion, "" if model == batch.subject else model)


def _list_models(batch: Batch) -> str:
    return quote(", ".join(batch.model_names), 500) or _("none")


def _check_models(sides: Sides, named: bool) -> None:
    new, old = sides.new, sides.old
    if new == old:
        raise InputError(_("A batch cannot be its own baseline. Name another batch, or two of this one's models."))
    if not named and set(new.batch.model_names) == set(old.batch.model_names) and new.subject == old.subject:
        return
    for side in (new, old):
        if side.has_several_models and not side.model:
            cause = _("“%(batch)s” has several models, so name the one to compare: %(known)s.")
            raise InputError(cause % {"batch": side.batch, "known": _list_models(side.batch)})
    if new.batch.spec.has_sides and any(side.batch.model_names and not side.subject for side in (new, old)):
        raise InputError(_("One of the two reports the wins of side A and not of a model. Name the model to compare."))
    if not named and (new.subject in old.opponents or old.subject in new.opponents):
        cause = _(
            "“%(new)s” reports the wins of %(ours)s and “%(old)s” those of %(theirs)s, and one of the two is the "
            "other batch's opponent. Name the model to compare in each."
        )
        raise InputError(cause % {"new": new.batch, "ours": new.subject, "old": old.batch, "theirs": old.subject})


def choose_runs(sides: Sides, judge: str | None = None) -> tuple[Run | None, Run | None]:
    """The new side's usual run, and of the old side's the one that is most like it."""
    new = find_run(sides.new.criterion, judge)
    if new is None or sides.new.criterion == sides.old.criterion:
        return new, new or find_run(sides.old.criterion)
    runs = annotate_failures(evaluations(sides.old.criterion))
    if (kin := choose_run(runs.filter(judge__name=new.judge.name))) is None:
        return new, choose_run(runs)
    twin = choose_run(runs.filter(**new.method))
    return new, twin if twin and twin.concluded >= kin.concluded else kin
