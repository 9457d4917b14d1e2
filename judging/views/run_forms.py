"""The forms that start a run, import one, and raise its cap."""

from typing import Any

from django import forms
from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.http import QueryDict
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from judging.errors import InputError
from judging.kinds.values import Kind
from judging.models import Criterion, Judge, Provider, Strategy
from judging.runs.selection import list_columns, parse_selection
from judging.runs.starting import DEFAULT_ROUNDS, MAX_ROUNDS, PILOT_SIZE, Draft, draft_run
from judging.runs.strategies import STRATEGIES, can_conflict, default_strategy

_EXPLANATIONS = {
    Strategy.SINGLE: _("One call an item, as uploaded. The cheapest, with no defence against position bias."),
    Strategy.SWAP: _("Two calls a pair, with the sides swapped. A verdict that changes is a conflict."),
    Strategy.ROUNDS: _("Several calls, won by a majority. It stops as soon as there is one."),
    Strategy.PANEL: _("Several judges, with a vote each. It guards against one judge's tastes."),
    Strategy.ROTATE: _("Each answer takes each position once, so no position is favoured."),
    Strategy.DERANGE: _("One call in which no option keeps its place. It shows reliance on the published order."),
    Strategy.ANCHOR: _("Plants a hint for each side and measures the shift. It tests the judge and gives no result."),
}
_ONE_ANSWER = _("One call an answer.")


class _NamesJudges(forms.ModelChoiceField):
    def label_from_instance(self, judge: Any) -> str:
        return _("%(judge)s (simulated)") % {"judge": judge} if judge.simulated else str(judge)


class _NamesSeveralJudges(_NamesJudges, forms.ModelMultipleChoiceField):
    pass


def offer_judges(named: list[str]) -> QuerySet[Judge]:
    """Each judge's newest version, and any older one that a link named."""
    newest = Judge.objects.filter(name=OuterRef("name")).values("pk")[:1]
    older = [int(pk) for pk in named if pk.isdecimal() and len(pk) < 10]
    return Judge.objects.filter(Q(pk=Subquery(newest)) | Q(pk__in=older)).exclude(provider=Provider.RECORDED)


class RunForm(forms.Form):
    """Always bound: what a link or the page leaves out takes its default. A valid form has a `draft`."""

    judge = _NamesJudges(None, label=_("Judge"), empty_label=None)
    strategy = forms.ChoiceField(label=_("Strategy"), widget=forms.RadioSelect)
    rounds = forms.IntegerField(label=_("Rounds at most"), required=False)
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
    sample = forms.IntegerField(label=_("Size of a random sample"), required=False, min_value=1)
    seed = forms.IntegerField(label=_("The sample's seed"), required=False)
    context_columns = forms.MultipleChoiceField(
        label=_("Extra columns to show the judge"), required=False, widget=forms.CheckboxSelectMultiple
    )
    spending_cap = forms.FloatField(
        label=_("Spending cap"),
        required=False,
        help_text=_("The run pauses once it has spent this much, in the currency of the judge's prices."),
    )
    pilot = forms.BooleanField(required=False)

    def __init__(self, criterion: Criterion, given: QueryDict) -> None:
        self._criterion, batch = criterion, criterion.batch
        judges = offer_judges([pk for name in ("judge", "panel", "second_judge") for pk in given.getlist(name)])
        self.has_judges = bool(judges)
        data = given.copy()
        data.setdefault("judge", str(judges[0].pk) if judges else "")
        data.setdefault("strategy", default_strategy(batch.kind))
        data.setdefault("rounds", str(DEFAULT_ROUNDS))
        super().__init__(data)

        fields: dict[str, Any] = self.fields
        for name in ("judge", "panel", "second_judge"):
            fields[name].queryset = judges
        fields["rounds"].widget.attrs.update(min=2, max=MAX_ROUNDS)
        strategies, columns = STRATEGIES[batch.kind], list_columns(batch)
        fields["strategy"].choices = [(strategy.value, _explain(strategy, batch.kind)) for strategy in strategies]
        fields["category"].choices = [("", _("All")), *((name, name) for name in batch.categories)]
        fields["context_columns"].choices = [(column, column) for column in columns]
        if batch.kind == Kind.CHOICE:
            fields["judge"].label = _("Model under test")
        fits = {
            "rounds": Strategy.ROUNDS in strategies,
            "panel": Strategy.PANEL in strategies,
            "recuse": Strategy.PANEL in strategies and batch.model_names,
            "second_judge": batch.kind != Kind.CHOICE and len(judges) > 1,
            "conflicts_as_ties": batch.kind == Kind.PAIR,
            "category": batch.categories,
            "context_columns": columns,
        }
        self.fields = {name: field for name, field in fields.items() if fits.get(name, True)}

    @property
    def narrowed(self) -> bool:
        return any(self.data.get(name) for name in ("category", "where", "sample", "seed", "context_columns"))

    def clean(self) -> None:
        if not self.errors:
            try:
                self.draft = self._draft(self.cleaned_data)
            except InputError as error:
                self.add_error(None, str(error))

    def _draft(self, given: dict[str, Any]) -> Draft:
        """The page hides the fields that the chosen strategy has no use for, so what they hold is left out."""
        strategy, judge = given["strategy"], given["judge"]
        on_panel, settles = strategy == Strategy.PANEL, can_conflict(self._criterion.batch.kind, strategy)
        filters = filter(str.strip, given["where"].splitlines())
        return draft_run(
            self._criterion,
            judge,
            strategy=strategy,
            rounds=given["rounds"] if strategy == Strategy.ROUNDS else None,
            panel=[member for member in given["panel"] if member != judge] if on_panel else [],
            recuse=on_panel and given.get("recuse", False),
            second_judge=given.get("second_judge") if settles else None,
            conflicts_as_ties=settles and given.get("conflicts_as_ties", False),
            context_columns=given.get("context_columns", ()),
            selection=parse_selection(given.get("category"), filters, given["sample"], given["seed"]),
            pilot=PILOT_SIZE if given["pilot"] else None,
            spending_cap=given["spending_cap"],
        )


def _explain(strategy: Strategy, kind: str) -> str:
    explanation = _ONE_ANSWER if (strategy, kind) == (Strategy.SINGLE, Kind.SINGLE) else _EXPLANATIONS[strategy]
    return format_html('<span><strong>{}</strong> <span class="help">{}</span></span>', strategy.label, explanation)


class VerdictsForm(forms.Form):
    name = forms.CharField(label=_("The judge's name"), max_length=200)
    file = forms.FileField(
        label=_("File of verdicts"),
        help_text=_(
            "Columns: id; order (ab or ba, for pairs); verdict (first, second, tie, pass, fail or error); "
            "and reply, if you have it."
        ),
    )
    encoding = forms.CharField(label=_("Encoding, if not UTF-8"), required=False, max_length=40)


class CapForm(forms.Form):
    spending_cap = forms.FloatField(required=False)
