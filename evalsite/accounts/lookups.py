"""Finding a request's session and account. Django's own queries for the two took a fifth of a key press."""

from typing import Any

from django.contrib.auth.backends import ModelBackend
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.utils import timezone

from evalsite.accounts.models import User
from judging.sql import select


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        for session in select(Session, "WHERE session_key = %s AND expire_date > %s", self.session_key, timezone.now()):
            return self.decode(session.session_data)
        return super().load()


class AccountBackend(ModelBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(select(User, "WHERE id = %s AND is_active", user_id)), None)
