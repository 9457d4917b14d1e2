"""Calling a site's API, without Django: the one HTTP path of the Python client and of `gate --url`."""
