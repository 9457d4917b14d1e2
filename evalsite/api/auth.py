"""Bearer tokens, which act with their owner's role."""

from django.http import HttpRequest
from django.utils.translation import gettext as _
from ninja.errors import AuthorizationError
from ninja.security import HttpBearer

from evalsite.accounts.models import User
from evalsite.accounts.tokens import authenticate
from judging.access import MANAGE, VIEW


class Token(HttpBearer):
    """A session never counts, so no other site can make a browser call the API."""

    def __init__(self, permission: str | None = None) -> None:
        super().__init__()
        self.permission = permission

    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        user = authenticate(token.strip())
        if user is None:
            return None
        request.user = user
        if self.permission and not user.has_perm(self.permission):
            message = _("This token has the role “%(role)s”, which may not do this.") % {"role": user.role}
            raise AuthorizationError(message=message)
        return user


ANYONE = Token()
VIEWERS = Token(VIEW)
ADMINS = Token(MANAGE)
