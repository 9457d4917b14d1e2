"""Leading a browser from an address that only takes a form to the page that holds the form."""

from collections.abc import Callable
from pathlib import PurePosixPath

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import is_valid_path


def redirect_to_form_page(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Answer a browser's GET of a POST-only address with the nearest page above it, in place of a 405.

    A refused form leaves such an address in the address bar, and the language switch and signing in return to it.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code != 405 or request.method != "GET" or not _wants_page(request):
            return response
        above = (f"{parent}/" for parent in PurePosixPath(request.path).parents)
        query = request.GET.urlencode()
        return HttpResponseRedirect(next(filter(is_valid_path, above), "/") + (query and f"?{query}"))

    return middleware


def _wants_page(request: HttpRequest) -> bool:
    return "text/html" in request.headers.get("Accept", "") and not request.path.startswith("/api/")
