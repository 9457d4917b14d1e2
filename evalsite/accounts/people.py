"""Creating and changing accounts. None is ever deleted, so every label keeps its author."""

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from evalsite.accounts.models import Role, User
from judging.errors import InputError, NotFoundError
from judging.signals import log_change


def active_admins() -> QuerySet[User]:
    return User.objects.filter(role=Role.ADMIN, is_active=True)


def find_user(username: str) -> User:
    user = User.objects.filter(username__iexact=username).first()
    if user is None:
        raise NotFoundError(_("There is no account called “%(name)s”.") % {"name": username})
    return user


def check_role(role: str) -> None:
    if role not in Role.values:
        raise InputError(_("The role must be one of: %(roles)s.") % {"roles": ", ".join(Role.values)})


def check_active(user: User) -> None:
    if not user.is_active:
        raise InputError(_("The account “%(name)s” is deactivated. Reactivate it first.") % {"name": user.username})


def is_taken(username: str) -> bool:
    return User.objects.filter(username__iexact=username).exists()


def create_account(username: str, role: str) -> User:
    """Create an account that has no password yet."""
    check_role(role)
    user = User(username=User.normalize_username(username), role=role)
    user.set_unusable_password()
    try:
        user.clean_fields()
    except ValidationError as error:
        raise InputError("\n".join(error.messages)) from error
    taken = InputError(_("The username “%(name)s” is taken. Choose another.") % {"name": user.username})
    if is_taken(user.username):
        raise taken
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError as error:
        raise taken from error
    return user


@transaction.atomic
def set_password(user: User, password: str) -> None:
    """This ends the account's other sessions, and its unused links with them."""
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise InputError("\n".join(error.messages)) from error
    user.set_password(password)
    user.save(update_fields=["password"])
    user.links.all().delete()


@transaction.atomic
def change_role(user: User, role: str) -> None:
    check_role(role)
    if role != Role.ADMIN:
        _step_down(user)
    log_change(gettext_noop("Changed a role"), f"{user.username} ({user.role}) → {user.username} ({role})")
    user.role = role
    user.save(update_fields=["role"])


@transaction.atomic
def set_active(user: User, active: bool) -> None:
    """Deactivating ends the account's sessions, tokens and links; reactivating brings none of them back."""
    if not active:
        _step_down(user)
        user.tokens.all().delete()
        user.links.all().delete()
        User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.is_active = active
    user.save(update_fields=["is_active"])
    log_change(gettext_noop("Reactivated an account") if active else gettext_noop("Deactivated an account"), user)


def _step_down(user: User) -> None:
    # The lock stops two admins from removing each other at the same moment.
    admins = list(active_admins().select_for_update().order_by("pk"))
    if admins == [user]:
        raise InputError(_("“%(name)s” is the only admin. Make someone else an admin first.") % {"name": user.username})
    # Otherwise an admin could keep an invitation and come back with it.
    user.links_made.all().delete()
