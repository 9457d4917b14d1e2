from io import StringIO

import pytest
from django.contrib.auth import get_user
from django.core.management import CommandError, call_command

from evalsite.accounts import tokens

pytestmark = pytest.mark.django_db


def run(*arguments):
    return call_command(*arguments, stdout=(out := StringIO()), stderr=StringIO()) or out.getvalue().strip()


def test_adduser_prints_a_link_that_sets_the_password(client):
    link = run("adduser", "李华", "--role", "admin", "--port", "8123")
    assert link.startswith("http://127.0.0.1:8123/link/")
    client.post(link, {"password": "plums in winter", "again": "plums in winter"})
    assert (get_user(client).username, get_user(client).role) == ("李华", "admin")


def test_signin_prints_a_link_to_the_sites_address(client, viewer, settings):
    settings.EVALSITE_URL = "http://evalsite.test"
    assert "Choose a new password" in client.get(run("signin", "viewer", "--reset")).text
    link = run("signin", "viewer")
    assert link.startswith("http://evalsite.test/link/")
    client.post(link)
    assert get_user(client) == viewer


def test_token_prints_only_the_token_and_revokes_it(viewer):
    secret = run("token", "viewer", "--name", "gate")
    assert tokens.authenticate(secret) == viewer
    run("token", "viewer", "--name", "gate", "--revoke")
    assert tokens.authenticate(secret) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["adduser", "Viewer", "--role", "admin"], "is taken"),
        (["adduser", "a\udcffb", "--role", "admin"], "valid username"),
        (["signin", "a\udcffb"], "no account called"),
        (["token", "viewer", "--name", " "], "1 to 100 characters"),
        (["token", "viewer", "--name", "gone", "--revoke"], "no token called"),
    ],
)
def test_bad_input_gets_one_message(viewer, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*arguments)
