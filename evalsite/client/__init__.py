"""A client for a site's API. It imports neither Django nor NumPy; docs/client.md is its manual."""

from evalsite.client.client import Client
from judging.remote.errors import ApiError, EvalsiteError, RunError, UnreachableError

__all__ = ["ApiError", "Client", "EvalsiteError", "RunError", "UnreachableError"]

# A traceback then names each error as it is imported.
for _error in (ApiError, EvalsiteError, RunError, UnreachableError):
    _error.__module__ = __name__
