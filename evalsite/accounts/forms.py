from django import forms
from django.contrib.auth.forms import UsernameField
from django.utils.translation import gettext_lazy as _

from evalsite.accounts.models import Role


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label=_("Password"),
        help_text=_("At least 10 characters, and not a common password."),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label=_("Password again"), strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return self.cleaned_data["again"]


class NewAccountForm(NewPasswordForm):
    username = UsernameField(label=_("Username"), help_text=_("Your team sees it beside your labels."), max_length=150)
    field_order = ["username"]


class InvitationForm(forms.Form):
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.REVIEWER)
    note = forms.CharField(
        label=_("Who it is for"), help_text=_("Optional: a reminder for admins."), max_length=100, required=False
    )
