"""The header's language switch."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.i18n import set_language

from evalsite.accounts.new_secrets import keep_secret


@login_not_required
@sensitive_post_parameters()
def switch_language(request: HttpRequest) -> HttpResponse:
    response = set_language(request)
    keep_secret(request, response)
    return response
