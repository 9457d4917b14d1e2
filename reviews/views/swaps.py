"""What the review pages share in talking to review.js."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from judging.answers.texts import clean_text
from judging.errors import InputError

# review.js replaces the item on screen only with a response that carries this header.
ACCEPTED = {"Review-Accepted": "true"}


def swap(context: dict[str, Any], template: str = "reviews/showing.html") -> HttpResponse:
    return HttpResponse(render_to_string(template, context), headers=ACCEPTED)


def refuse(error: InputError) -> HttpResponse:
    return HttpResponse(str(error), status=422, content_type="text/plain; charset=utf-8")


def read_note(text: str) -> str:
    return clean_text(text).replace("\r\n", "\n")


def read_lease_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise InputError(_("The request names no item, so nothing was saved. Reload the page.")) from None
