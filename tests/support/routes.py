"""The site's routes."""

from django.urls import URLResolver, get_resolver


def list_routes(patterns=None, prefix=""):
    """Yield each route's name with the names of its arguments."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(pattern, URLResolver):
            yield from list_routes(pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix)
        else:
            yield f"{prefix}{pattern.name}", list(pattern.pattern.converters)
