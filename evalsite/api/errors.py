"""Every refusal is {"detail": "a sentence"}."""

from typing import Any

from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.utils.translation import gettext as _
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, ValidationError

from judging.errors import InputError, NotFoundError
from judging.formats.faults import quote

_FAULTS_SHOWN = 10

ERROR_RESPONSE = {
    "description": "Refused",
    "content": {
        "application/json": {
            "schema": {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
        }
    },
}


def handle_errors(api: NinjaAPI) -> None:
    kinds = [InputError, ValidationError, AuthenticationError, Http404, ObjectDoesNotExist]
    for kind in [*kinds, SuspiciousOperation, MultiPartParserError]:
        api.add_exception_handler(kind, _refuse)


def _refuse(request: HttpRequest, error: Any) -> JsonResponse:
    status, detail = _explain(error)
    return JsonResponse(
        {"detail": detail}, status=status, headers={"WWW-Authenticate": "Bearer"} if status == 401 else {}
    )


def _explain(error: Exception) -> tuple[int, str]:
    match error:
        case NotFoundError():
            return 404, str(error)
        case InputError():
            return 400, str(error)
        case ValidationError():
            return 422, "\n".join(
                f"{_name_field(fault['loc'])}: {fault['msg']}" for fault in error.errors[:_FAULTS_SHOWN]
            )
        case AuthenticationError():
            return 401, _("Send a valid API token, as the header “Authorization: Bearer TOKEN”.")
        case Http404() | ObjectDoesNotExist():
            return 404, _("There is nothing with this id. It may have been deleted.")
        case RequestDataTooBig():
            return 413, _("The request is too large. Send long texts as a file.")
        case _:
            return 400, _("The request cannot be read (%(cause)s).") % {"cause": quote(error, 200)}


def _name_field(location: tuple[object, ...]) -> str:
    """Leave out where it was sent and, for a body, the name of the route's argument."""
    return quote(".".join(map(str, location[2:] if location[0] == "body" else location[1:])), 100) or "body"
