import logging

import pytest

from evalsite.accounts import invitations, tokens
from evalsite.config.logs import RedactingFormatter

pytestmark = pytest.mark.django_db


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "evalsite")
    caplog.handler.setFormatter(RedactingFormatter())
    return caplog


def test_a_request_is_one_line_without_its_link_or_query(client, log):
    client.get(invitations.invitation_link("viewer", "") + "?code=hunter2")
    client.get("/a%0Ab/")
    lines = [line.rsplit(" ", 2)[0] for line in log.text.splitlines()]
    assert lines == ["GET '/link/[hidden]/' 200", r"GET '/a\nb/' 404"]


def test_tracebacks_lose_tokens_passwords_and_the_webhook(admin, log, settings):
    settings.ALERT_WEBHOOK = "https://hooks.test/T0/B0/hunter3"
    text = f"{tokens.create_token(admin, 'gate')} redis://:hunter/2@redis.test/0 {settings.ALERT_WEBHOOK}"
    logging.getLogger("judging").error("Failed", exc_info=ValueError(text))
    assert log.text == "Failed\nValueError: evalsite_[hidden] redis://redis.test/0 [hidden]\n"


def test_an_unknown_host_is_logged_without_a_traceback(client, log):
    client.get("/login/", headers={"Host": "unknown.test"})
    assert "unknown.test" in log.text
    assert "Traceback" not in log.text
