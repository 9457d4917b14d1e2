"""The forms that start a run, import one, and change its cap."""

from typing import Any

from django import forms
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from judging.errors import errors_on
from judging.kinds import KindSpec
from judging.kinds.values import TIE
from judging.models import Criterion, Judge, Provider
from judging.runs.selection import list_columns
from judging.runs.starting import DEFAULT_ROUNDS, MAX_ROUNDS, PILOT_SIZE, draft_run
from judging.runs.strategies import STRATEGIES, can_conflict
from judging.runs.strategies.catalogue import list_strategies
from judging.runs.strategies.pooling import POOLINGS
from judging.runs.strategies.probes import PROBE_SIZE
from judging.series.inheritance import inherit_judging

_ONE_ANSWER = _("One call an answer.")


class _NamesJudges(forms.ModelChoiceField):
    def label_from_instance(self, judge: Any) -> str:
        return _("%(judge)s (simulated)") % {"judge": judge} if judge.simulated else str(judge)


class _NamesSeveralJudges(_NamesJudges, forms.ModelMultipleChoiceField):
    pass


def offer_judges(named: list[str]) -> QuerySet[Judge]:
    """Each current judge's newest version, and any other that a link named."""
    newest = Judge.objects.filter(name=OuterRef("name")).values("pk")[:1]
    older = [int(pk) for pk in named if pk.isdecimal() and len(pk) < 10]
    return Judge.objects.filter(Q(pk=Subquery(newest), archived=False) | Q(pk__in=older)).exclude(
        provider=Provider.RECORDED
    )


class RunForm(forms.Form):
    """Always bound: what a link or the page leaves out takes its default. A valid form has a `draft`."""

    judge = _NamesJudges(None, label=_("Judge"), empty_label=None)
    strategy = forms.ChoiceField(label=_("Strategy"), widget=forms.RadioSelect)
    rounds = forms.IntegerField(required=False)
    panel = _NamesSeveralJudges(
        None, label=_("Other members of the panel"), required=False, widget=forms.CheckboxSelectMultiple
    )
    recuse = forms.BooleanField(label=_("A member sits out on its own family's answers"), required=False)
    second_judge = _NamesJudges(
        None,
        label=_("Second judge"),
        required=False,
        empty_label=_("None"),
        help_text=_("It hears each conflict first. People get those that it cannot settle."),
    )
    conflicts_as_ties = forms.BooleanField(
        label=_("Count conflicts as ties"),
        required=False,
        help_text=_("Otherwise every conflict goes to people."),
    )
    category = forms.ChoiceField(label=_("Category"), required=False)
    where = forms.CharField(
        label=_("Filters"),
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("One column=value a line, such as year=2024. Lines about the same column are alternatives."),
    )
    sample = forms.IntegerField(
        label=_("Size of a random sample"),
        required=False,
        min_value=1,
        help_text=format_lazy(_("Empty for all items, or {size} for a padding or Markdown probe."), size=PROBE_SIZE),
    )
    seed = forms.IntegerField(label=_("The sample's seed"), required=False)
    context_columns = forms.MultipleChoiceField(
        label=_("Extra columns to show only the judge"), required=False, widget=forms.CheckboxSelectMultiple
    )
    spending_cap = forms.FloatField(
        label=_("Spending cap"),
        required=False,
        help_text=_("The run pauses once it has spent this much, in the currency of the judge's prices."),
    )
    pilot = forms.BooleanField(required=False)

    def __init__(self, criterion: Criterion, given: QueryDict) -> None:
        self._criterion, batch, spec = criterion, criterion.batch, criterion.spec
        strategies, columns = (
            list_strategies(spec),
            [name for name in list_columns(batch) if name not in batch.context_columns],
        )
        data = given.copy()
        if "judge" not in data:
            _fill_in(data, inherit_judging(criterion))
        judges = offer_judges([pk for name in ("judge", "panel", "second_judge") for pk in data.getlist(name)])
        self.has_judges = bool(judges)
        data.setdefault("judge", str(judges[0].pk) if judges else "")
        data.setdefault("strategy", strategies[0])
        data.setdefault("rounds", str(DEFAULT_ROUNDS))
        super().__init__(data)

        fields: dict[str, Any] = self.fields
        for name in ("judge", "panel", "second_judge"):
            fields[name].queryset = judges
        fields["rounds"].label = POOLINGS[spec.pooling].rounds_label
        fields["rounds"].widget.attrs.update(min=2, max=MAX_ROUNDS)
        fields["strategy"].choices = [(name, _explain(name, spec)) for name in strategies]
        fields["category"].choices = [("", _("All")), *((name, name) for name in batch.categories)]
        fields["context_columns"].choices = [(column, column) for column in columns]
        fields["judge"].label = spec.judge_role
        fits = {
            "rounds": "rounds" in strategies,
            "panel": "panel" in strategies,
            "recuse": "panel" in strategies and batch.model_names,
            "second_judge": any(can_conflict(spec, name) for name in strategies) and len(judges) > 1,
            "conflicts_as_ties": TIE in spec.scores,
            "category": batch.categories,
            "context_columns": columns,
        }
        self.fields = {name: field for name, field in fields.items() if fits.get(name, True)}

    @property
    def narrowed(self) -> bool:
        return any(self.data.get(name) for name in ("category", "where", "sample", "seed", "context_columns"))

    def clean(self) -> None:
        """The page hides the fields that the chosen strategy has no use for, so what they hold is left out."""
        if self.errors:
            return
        given, strategy = self.cleaned_data, self.cleaned_data["strategy"]
        options: dict[str, Any] = given | {
            "panel": [member for member in given.get("panel", ()) if member != given["judge"]],
            "where": filter(str.strip, given["where"].splitlines()),
            "pilot": PILOT_SIZE if given["pilot"] else None,
        }
        used = {"rounds": strategy == "rounds"} | dict.fromkeys(["panel", "recuse"], strategy == "panel")
        used |= dict.fromkeys(["second_judge", "conflicts_as_ties"], can_conflict(self._criterion.spec, strategy))
        with errors_on(self):
            self.draft = draft_run(self._criterion, **{name: options[name] for name in options if used.get(name, True)})


def _fill_in(data: QueryDict, options: dict[str, Any]) -> None:
    for name, chosen in options.items():
        if chosen and name not in data:
            listed = chosen if isinstance(chosen, list) else [chosen]
            data.setlist(name, [str(each.pk if isinstance(each, Judge) else each) for each in listed])


def _explain(name: str, spec: KindSpec) -> str:
    strategy = STRATEGIES[name]
    explanation = POOLINGS[spec.pooling].explanations.get(name, strategy.explanation)
    if (name, spec.sizes[-1]) == ("single", 1):
        explanation = _ONE_ANSWER
    return format_html('<span><strong>{}</strong> <span class="help">{}</span></span>', strategy.label, explanation)


class VerdictsForm(forms.Form):
    name = forms.CharField(label=_("The judge's name"), max_length=200)
    file = forms.FileField(
        label=_("File of verdicts"),
        help_text=_(
            "Columns: id; order (ab or ba, for pairs); verdict (first, second, tie, pass, fail, a score on the "
            "criterion's scale, or error); and reply and probability, if you have them. MT-Bench's files work too."
        ),
    )
    column = forms.CharField(
        label=_("Column"),
        required=False,
        max_length=500,
        help_text=_("For a file from Inspect, promptfoo, DeepEval or AlpacaEval that has several scorers or metrics."),
    )
    encoding = forms.CharField(label=_("Encoding, if not UTF-8"), required=False, max_length=40)


class CapForm(forms.Form):
    spending_cap = forms.FloatField(required=False)
