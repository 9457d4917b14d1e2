"""What every outgoing connection shares: whom it trusts, and what its errors may say."""

import os
import re
import ssl
from pathlib import Path

# OpenSSL itself reads SSL_CERT_FILE and SSL_CERT_DIR.
_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_USER_INFO = re.compile(r"(?<=://)\S*@")


def make_tls_context() -> ssl.SSLContext:
    """Trust the system's certificate authorities, and those that the usual variables name. Raises OSError."""
    context = ssl.create_default_context()
    for name in _BUNDLE_VARIABLES:
        if path := os.environ.get(name):
            try:
                context.load_verify_locations(**{"capath" if Path(path).is_dir() else "cafile": path})
            except OSError as error:
                raise OSError(f"{name}={path}: {error.strerror}") from None
    return context


def hide_passwords(text: str) -> str:
    """Take the user name and password out of every URL."""
    return _USER_INFO.sub("", text)
