"""What an admin does from the page of a comparison, whether of two versions or of two judges."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from judging.access import may_manage
from judging.errors import InputError
from judging.formats.writers import send_file
from reviews.versions import prompt_draws
from reviews.versions.prompt_draws import Compared
from reviews.views.forms import DrawForm, ReleaseForm

Action = Callable[..., HttpResponseBase | str]
View = Callable[..., HttpResponseBase]


def acting_on(read: Callable[[HttpRequest, int], tuple[Any, str]]) -> Callable[[Action], View]:
    """`read` gives what the address names, if anything, and its page. An action's text is added to that address."""

    def decorate(act: Action) -> View:
        @may_manage
        @wraps(act)
        def view(request: HttpRequest, batch_id: int, **parts: int) -> HttpResponseBase:
            named, page = read(request, batch_id)
            try:
                done = act(request, named, **parts) if named else ""
            except InputError as error:
                messages.error(request, str(error))
                done = ""
            return redirect(page + done) if isinstance(done, str) else done

        return view

    return decorate


def read_form(form: BaseForm) -> dict[str, Any]:
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise InputError(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data


def list_offline_routes(page: str, acting: Callable[[Action], View]) -> list[URLPattern]:
    prefix = f"batches/<int:batch_id>/{page}"
    return [
        path(f"{prefix}/draw/", require_POST(acting(_draw)), name=f"{page}-draw"),
        path(f"{prefix}/draws/<int:number>/", acting(_download), name=f"{page}-download"),
        path(f"{prefix}/release/", require_POST(acting(_release)), name=f"{page}-release"),
    ]


def _draw(request: HttpRequest, sides: Compared) -> str:
    given = read_form(DrawForm(None, request.POST))
    comparison, number = prompt_draws.draw_offline(sides, given["count"], given["key"])
    if not number:
        raise InputError(prompt_draws.explain_few_prompts(comparison))
    return f"&drawn={number}&format={given['format']}"


def _download(request: HttpRequest, sides: Compared, number: int) -> HttpResponseBase:
    sheet = request.GET.get("format") != "jsonl"
    pieces = prompt_draws.write_prompts(prompt_draws.find_drawn(sides, number), number, sheet=sheet)
    stem = f"{slugify(sides.criteria[0].batch.name, allow_unicode=True)}-changes-{number}"
    return send_file(pieces, stem, "csv" if sheet else "jsonl")


def _release(request: HttpRequest, sides: Compared) -> str:
    count = prompt_draws.release_prompts(sides, **read_form(ReleaseForm(request.POST)))
    messages.success(request, _("Items given back to the queue: %(count)s.") % {"count": count})
    return ""
