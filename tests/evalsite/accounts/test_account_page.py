import re

import pytest
from django.test import Client

from evalsite.accounts import people, tokens
from evalsite.accounts.models import Token

pytestmark = pytest.mark.django_db
NEW = {"password": "plums in winter", "again": "plums in winter"}


def test_a_new_password_keeps_this_session_and_ends_the_others(admin_client, admin):
    elsewhere = Client()
    elsewhere.force_login(admin)
    page = admin_client.post("/account/password/", NEW | {"current": "test-password"}, follow=True)
    assert "Your password is saved" in page.text
    assert elsewhere.get("/account/").status_code == 302
    assert Client().login(username="admin", password="plums in winter")


def test_the_current_password_is_needed_and_cannot_be_guessed_at(admin_client):
    pages = [admin_client.post("/account/password/", NEW | {"current": "guess"}).text for _ in range(6)]
    assert "is wrong" in pages[4]
    assert "Too many wrong passwords" in pages[5]
    assert Client().login(username="admin", password="test-password")


def test_an_account_with_no_password_can_set_one(client):
    client.force_login(people.create_account("ada", "viewer"))
    assert "You have no password yet" in client.get("/account/").text
    client.post("/account/password/", NEW)
    assert Client().login(username="ada", password="plums in winter")


def test_a_token_is_shown_once_stored_as_a_digest_and_revocable(admin_client, admin):
    response = admin_client.post("/account/tokens/", {"name": "gate"}, follow=True)
    secret = re.search(r"evalsite_[\w-]{43}", response.text)[0]
    assert "no-store" in response["Cache-Control"]
    assert secret not in admin_client.get("/account/").text + str(list(Token.objects.values()))
    assert tokens.authenticate(secret) == admin
    assert Token.objects.get().used_at is not None

    assert "There is a token called" in admin_client.post("/account/tokens/", {"name": "gate"}).text
    admin_client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert tokens.authenticate(secret) is None


def test_nobody_sees_or_revokes_the_token_of_another(admin_client, viewer):
    secret = tokens.create_token(viewer, "their script")
    assert "their script" not in admin_client.get("/account/").text
    assert admin_client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/").status_code == 404
    assert tokens.authenticate(secret) == viewer


@pytest.mark.parametrize("secret", ["", "evalsite_", "\0", "é"])
def test_a_made_up_token_is_nobody(admin, secret):
    tokens.create_token(admin, "real")
    assert tokens.authenticate(secret) is None


def test_the_language_switch_works_before_signing_in(client):
    assert client.post("/language/", {"language": "zh-hans"}, headers={"Referer": "/login/"}).url == "/login/"
    page = client.get("/login/").text
    assert '<html lang="zh-hans">' in page
    assert 'name="language" value="en"' in page
