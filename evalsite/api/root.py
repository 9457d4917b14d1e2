"""The API as a whole, and its description."""

from importlib.metadata import version
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from ninja import NinjaAPI, Schema
from ninja.parser import Parser
from ninja.security import django_auth

from evalsite.accounts.models import Role, User
from evalsite.accounts.visitors import current_user
from evalsite.api import (
    alerts,
    batches,
    best_of_n,
    criteria,
    goals,
    improving,
    judges,
    labels,
    results,
    rubrics,
    runs,
    series,
    streams,
    suggestions,
    versions,
)
from evalsite.api.auth import ADMINS, ANYONE
from evalsite.api.errors import ERROR_RESPONSE, handle_errors
from judging.answers.texts import clean_values


class _API(NinjaAPI):
    def get_openapi_operation_id(self, operation: Any) -> str:
        return operation.view_func.__name__


class _Parser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return clean_values(super().parse_body(request))

    def parse_querydict(self, *arguments: Any) -> Any:
        return clean_values(super().parse_querydict(*arguments))


api = _API(
    parser=_Parser(),
    title="Evalsite API",
    version=version("evalsite"),
    description="Make a token on your account page. It acts with your role: admins may do everything, viewers read.",
    urls_namespace="api",
    auth=ADMINS,
    openapi_url=None,
    docs_url=None,
)
handle_errors(api)
for module in (
    *(batches, streams, criteria, rubrics, judges, runs, labels, goals),
    *(results, series, versions, improving, suggestions, alerts, best_of_n),
):
    api.add_router("", module.router)


class AccountOut(Schema):
    username: str
    role: Role


@api.get("/me", auth=ANYONE, response=AccountOut, tags=["Account"])
def read_account(request: HttpRequest) -> User:
    """Whose token this is."""
    return current_user(request)


@api.get("/openapi.json", auth=[ANYONE, django_auth], include_in_schema=False)
def read_openapi(request: HttpRequest) -> dict[str, Any]:
    schema = api.get_openapi_schema(path_prefix=reverse("api-reference"))
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"]["4XX"] = ERROR_RESPONSE
    return schema
