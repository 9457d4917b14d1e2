"""The form of a stream's settings."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from judging.models import Series
from judging.streams.stream_settings import MOST_LABELS


class StreamForm(forms.Form):
    spending_cap = forms.FloatField(
        label=_("Spending cap for each period"),
        required=False,
        help_text=_("In the unit of the judge's prices. Half of it is kept until the period closes. Empty for no cap."),
    )
    labels = forms.IntegerField(
        label=_("Labels for each period"),
        min_value=0,
        max_value=MOST_LABELS,
        help_text=_("Reviewers get this many items for each criterion when a period closes."),
    )

    def __init__(self, data: Any, series: Series) -> None:
        super().__init__(data, initial={"spending_cap": series.spending_cap, "labels": series.labels})
