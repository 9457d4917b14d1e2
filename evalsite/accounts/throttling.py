"""Checking passwords, with a limit on guesses that holds across processes."""

import logging
from datetime import timedelta

from django.conf import settings
from django.contrib.auth import authenticate
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from evalsite.accounts.models import Attempt, User
from judging.errors import InputError

logger = logging.getLogger(__name__)

WINDOW = timedelta(minutes=15)
# The tight limit is on the pair, so that one stranger cannot lock a person out from everywhere.
PER_NAME_AND_ADDRESS = 5
PER_ADDRESS = 30
PER_NAME = 50


def check_password(request: HttpRequest, username: str, password: str) -> User:
    """Return the active account with this name, in any case, and this password."""
    account = User.objects.filter(username__iexact=username).first()
    # One spelling for each account, or every variant of its name would get guesses of its own.
    username = account.username if account else username.lower()
    attempt = _count_attempt(username, _address_of(request))
    user = authenticate(request, username=username, password=password)
    if user is None:
        logger.warning("Failed sign-in as %s from %r", account or "an unknown name", attempt.address)
        raise InputError(_("The username or the password is wrong."))
    Attempt.objects.filter(name=attempt.name, address=attempt.address).delete()
    return user


def _count_attempt(username: str, address: str) -> Attempt:
    name = salted_hmac(__name__, username, algorithm="sha256").hexdigest()
    Attempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
    # Written before it is counted, so guesses sent side by side see one another.
    attempt = Attempt.objects.create(name=name, address=address)
    if (
        Attempt.objects.filter(name=name, address=address).count() > PER_NAME_AND_ADDRESS
        or Attempt.objects.filter(address=address).count() > PER_ADDRESS
        or Attempt.objects.filter(name=name).count() > PER_NAME
    ):
        attempt.delete()
        logger.warning("Throttled a sign-in from %r", address)
        raise InputError(_("Too many wrong passwords. Try again in 15 minutes, or ask an admin for a link."))
    return attempt


def _address_of(request: HttpRequest) -> str:
    # The proxy adds the last entry; any before it are the client's own claim.
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.BEHIND_PROXY else ""
    return (forwarded.rpartition(",")[2].strip() or request.META.get("REMOTE_ADDR", ""))[:64]
