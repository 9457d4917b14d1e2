"""Errors whose message is written for the user."""


class InputError(Exception):
    """Something that the user gave or asked for cannot be used; the message says why and what to do."""


class NotFoundError(InputError):
    """The user named something that does not exist."""
