from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, UsernameField
from django.utils.translation import gettext_lazy as _

from evalsite.accounts.models import Role
from evalsite.accounts.throttling import check_password
from judging.errors import InputError


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "username" in given and "password" in given:
            assert self.request is not None
            try:
                self.user_cache = check_password(self.request, given["username"], given["password"])
            except InputError as error:
                raise forms.ValidationError(str(error)) from error
        return given


class NewPasswordForm(forms.Form):
    password = forms.CharField(
        label=_("New password"),
        help_text=_("At least 10 characters, and not a common password."),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    again = forms.CharField(
        label=_("New password again"), strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def clean_again(self) -> str:
        if self.cleaned_data["again"] != self.cleaned_data.get("password"):
            raise forms.ValidationError(_("The two passwords differ."))
        return self.cleaned_data["again"]


class NewAccountForm(NewPasswordForm):
    username = UsernameField(label=_("Username"), help_text=_("Your team sees it beside your labels."), max_length=150)
    field_order = ["username"]


class ChangePasswordForm(NewPasswordForm):
    current = forms.CharField(
        label=_("Current password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )
    field_order = ["current"]


class TokenForm(forms.Form):
    name = forms.CharField(label=_("Name"), help_text=_("What will use it, such as “release gate”."), max_length=100)


class InvitationForm(forms.Form):
    role = forms.ChoiceField(
        label=_("Role"),
        help_text=_("Reviewers label and see no results. Viewers see results and change nothing. Admins do all."),
        choices=Role.choices,
        initial=Role.REVIEWER,
    )
    note = forms.CharField(
        label=_("Who it is for"), help_text=_("Optional: a reminder for admins."), max_length=100, required=False
    )
