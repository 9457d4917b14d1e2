"""Django's SMTP client, trusting the same certificate authorities as every other outgoing connection."""

import ssl

from django.core.mail.backends import smtp
from django.utils.functional import cached_property

from judging.network import make_tls_context


class EmailBackend(smtp.EmailBackend):
    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        return make_tls_context()
