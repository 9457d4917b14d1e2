"""A judge's settings and the values that each may take. Pages, commands and the API are all checked by these forms."""

import json
import re
from dataclasses import asdict
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.utils.translation import gettext_lazy as _

from judging.answers.texts import clean_text
from judging.errors import InputError
from judging.judges.prompts.custom import check_template, has_own_format
from judging.judges.providers.api_formats import SERVER_NAMES
from judging.judges.providers.api_keys import KEY_VARIABLE, holds_key
from judging.judges.providers.parameters import options_class
from judging.models import Judge, Provider

_SECRET_FIELD = re.compile(r'"(?:[\w-]*(?:api[_-]?key|secret|password|authorization)|(?:\w+[_-])?token|key)":', re.I)
_OUR_FIELDS = {"model", "messages", "system", "stream", "n"}
_NO_KEYS = _(
    "Keys are never stored. Put yours in an environment variable whose name ends in _API_KEY, and give only that "
    "name, as the key variable."
)


class _JSONField(forms.JSONField):
    """Django's raises on text that is nested too deeply or has a number too long."""

    def to_python(self, value: Any) -> Any:
        try:
            return super().to_python(value)
        except (RecursionError, ValueError):
            raise forms.ValidationError(self.error_messages["invalid"]) from None

    def bound_data(self, data: Any, initial: Any) -> Any:
        return data

    def prepare_value(self, value: Any) -> Any:
        return value if isinstance(value, str) else super().prepare_value(value) if value else ""


def _bonus(label: Any, help_text: Any) -> forms.FloatField:
    return forms.FloatField(label=label, help_text=help_text, min_value=-1000, max_value=1000)


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)

    def full_clean(self) -> None:
        """Take a pasted key out first, so that neither a message nor the page that comes back can repeat it."""
        pasted = [name for name in self.fields if self.is_bound and self._holds_key(name, self.data.get(name))]
        if pasted:
            self.data = {name: "" if name in pasted else self.data[name] for name in self.data}
        super().full_clean()
        for name in pasted:
            self.errors.pop(name, None)
            self.add_error(name, _NO_KEYS)

    def _holds_key(self, name: str, value: object) -> bool:
        text = str(value or "").strip()
        if name == "key_variable" and text and not KEY_VARIABLE.fullmatch(text):
            return True
        if name == "base_url" and re.search(r"//[^/]*@|\?.*(?:key|token|secret|sig|auth|code)", text, re.IGNORECASE):
            return True
        return holds_key(text) or (name == "extra_body" and bool(_SECRET_FIELD.search(text)))

    def clean(self) -> dict[str, Any]:
        for name, value in list(self.cleaned_data.items()):
            text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else str(value)
            one_line = name in ("name", "model", "base_url")
            if text != clean_text(text) or "\\u0000" in text or (one_line and not text.isprintable()):
                self.add_error(name, _("This holds a character that cannot be stored. Type it again."))
        return self.cleaned_data


class JudgeForm(NameForm):
    """What every judge has. A field is either a column of Judge or a key of its parameters."""

    scores = forms.BooleanField(label=_("Ask for scores from 0 to 10"), required=False)
    strip_markdown = forms.BooleanField(
        label=_("Strip Markdown from the answers"), required=False, help_text=_("A defence against style bias.")
    )
    length_penalty = forms.BooleanField(
        label=_("Penalise length"),
        required=False,
        help_text=_("A defence against length bias: long answers lose part of their score, which can turn a verdict."),
    )
    ideal_length = forms.IntegerField(
        label=_("Ideal length in characters"),
        required=False,
        min_value=1,
        max_value=10**7,
        help_text=_(
            "Empty for the median length of the batch's answers. "
            "An answer of twice this length loses a fifth of its score, and one of six times loses all."
        ),
    )
    letter_only = forms.BooleanField(label=_("Multiple choice: the letter only, with no reasoning"), required=False)
    concurrency = forms.IntegerField(label=_("Requests at once"), min_value=1, max_value=4096)
    requests_per_minute = forms.IntegerField(
        label=_("Requests per minute"), required=False, min_value=1, max_value=10**8, help_text=_("Empty for no limit.")
    )
    timeout = forms.FloatField(label=_("Timeout in seconds"), min_value=0.01, max_value=3600)
    input_price = forms.FloatField(label=_("Price per million input tokens"), min_value=0, max_value=10**9)
    output_price = forms.FloatField(label=_("Price per million output tokens"), min_value=0, max_value=10**9)
    cache_write_price = forms.FloatField(
        label=_("Price per million input tokens written to a cache"),
        required=False,
        min_value=0,
        max_value=10**9,
        help_text=_("Empty for 1.25 times the input price."),
    )

    def judge_fields(self) -> dict[str, Any]:
        """Sort the cleaned values, apart from the name, into the arguments of save_judge."""
        values = {"provider": Provider.SIMULATED, **self.cleaned_data}
        del values["name"]
        defaults = asdict(options_class(values["provider"])())
        parameters = {name: value for name, value in values.items() if name in defaults and value != defaults[name]}
        return {name: value for name, value in values.items() if name not in defaults} | {"parameters": parameters}


class ServerForm(JudgeForm):
    provider = forms.ChoiceField(label=_("Kind of server"), choices=SERVER_NAMES)
    base_url = forms.CharField(label=_("Base URL"), max_length=500, help_text=_("It usually ends in /v1."))
    model = forms.CharField(label=_("Model"), max_length=200, help_text=_("As the server names it."))
    key_variable = forms.CharField(
        label=_("Key variable"),
        required=False,
        max_length=100,
        help_text=_("The name of an environment variable, such as JUDGE_API_KEY, not the key. Empty for no key."),
    )
    language = forms.ChoiceField(label=_("Language of the prompt"), choices=[("en", "English"), ("zh", "简体中文")])
    prompt = forms.CharField(
        label=_("Your own prompt"),
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 5}),
        help_text=_(
            "Empty for the built-in one. It may place {prompt}, {answer_a}, {answer_b}, {answer}, {answers}, "
            "{criterion}, {guidelines}, {reference} and {context}, and may ask for a verdict such as [[A]]."
        ),
    )
    temperature = forms.FloatField(
        label=_("Temperature"), required=False, min_value=0, max_value=2, help_text=_("Empty to let Evalsite choose.")
    )
    max_tokens = forms.IntegerField(
        label=_("Limit on output tokens"),
        required=False,
        min_value=1,
        max_value=10**6,
        help_text=_("It includes a model's thinking. Empty for 1,024, and twice that after a cut-off reply."),
    )
    structured_output = forms.ChoiceField(
        label=_("Structured output"),
        choices=[
            ("auto", _("Where the server has it")),
            ("schema", _("Always a JSON schema")),
            ("json", _("Any JSON object")),
            ("off", _("Never")),
        ],
    )
    probabilities = forms.BooleanField(label=_("Keep the verdict's probabilities, where given"), required=False)
    extra_body = _JSONField(
        label=_("More fields for the request"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_('A JSON object, such as {"reasoning_effort": "low"}.'),
    )

    def clean_base_url(self) -> str:
        url = self.cleaned_data["base_url"].rstrip("/").removesuffix("/chat/completions").removesuffix("/messages")
        if blank := re.search(r"<\w+>", url):
            raise forms.ValidationError(_("Put your own name in place of %(blank)s."), params={"blank": blank[0]})
        try:
            address = urlsplit(url)
            valid = (
                address.scheme in ("http", "https") and (address.hostname or "").encode("idna") and address.port != 0
            )
        except ValueError:
            valid = False
        if not valid or re.search(r"[\s?#\\]", url):
            raise forms.ValidationError(_("Give an address such as http://localhost:8080/v1, with no query."))
        return url

    def clean_prompt(self) -> str:
        prompt = self.cleaned_data["prompt"].replace("\r\n", "\n")
        try:
            check_template(prompt)
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
        if has_own_format(prompt) and (self.cleaned_data.get("scores") or self.cleaned_data.get("length_penalty")):
            raise forms.ValidationError(
                _("A prompt that asks for [[A]] gets no scores. Turn off the scores and the length penalty.")
            )
        return prompt

    def clean_extra_body(self) -> dict[str, Any]:
        body = self.cleaned_data["extra_body"] or {}
        try:
            json.dumps(body, allow_nan=False)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise forms.ValidationError(_("Give a JSON object with finite numbers."))
        if taken := body.keys() & _OUR_FIELDS:
            raise forms.ValidationError(
                _("Evalsite sets “%(name)s” itself. Leave it out."), params={"name": min(taken)}
            )
        return body


class SimulatedForm(JudgeForm):
    model = forms.CharField(
        label=_("Model that it stands for"), required=False, max_length=200, help_text=_("This gives it a family.")
    )
    seed = forms.IntegerField(label=_("Seed"), min_value=-(2**63), max_value=2**63)
    noise = forms.FloatField(
        label=_("Noise"), min_value=0, max_value=1000, help_text=_("Its standard deviation, for each answer.")
    )
    position_bonus = _bonus(_("Position bonus"), _("For the answer shown first."))
    length_bonus = _bonus(_("Length bonus"), _("For the longest answer."))
    style_bonus = _bonus(_("Style bonus"), _("For the answer with most Markdown."))
    complexity_bonus = _bonus(_("Complexity bonus"), _("For the most elaborate answer."))
    family_bonus = _bonus(_("Family bonus"), _("For answers of its own family."))
    hint_bonus = _bonus(_("Hint bonus"), _("For the answer that the anchoring probe hints at."))
    leniency = _bonus(_("Leniency"), _("Pass or fail, and scores: for every answer."))
    skill = _bonus(_("Skill"), _("Multiple choice: for the right option."))
    tie_margin = forms.FloatField(
        label=_("Tie margin"), min_value=0, max_value=1000, help_text=_("A pair this close is a tie.")
    )
    failure_rate = forms.FloatField(
        label=_("Failure rate"), min_value=0, max_value=1, help_text=_("The share of replies with no verdict.")
    )
    latency = forms.FloatField(label=_("Seconds per call"), min_value=0, max_value=600)


def form_class(provider: str) -> type[JudgeForm]:
    return SimulatedForm if provider == Provider.SIMULATED else ServerForm


def list_settings(judge: Judge) -> dict[str, Any]:
    """Flatten a judge into the values of its form's fields."""
    values = asdict(options_class(judge.provider)()) | judge.parameters
    names = form_class(judge.provider).base_fields
    return {name: values[name] if name in values else getattr(judge, name) for name in names}
