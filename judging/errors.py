"""Errors whose message is written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm


class InputError(Exception):
    """Something that the user gave or asked for cannot be used; the message says why and what to do."""


class NotFoundError(InputError):
    """The user named something that does not exist."""


@contextmanager
def errors_on(form: BaseForm, field: str | None = None) -> Iterator[None]:
    """End the block at an InputError, and show its message on the form."""
    try:
        yield
    except InputError as error:
        form.add_error(field, str(error))
