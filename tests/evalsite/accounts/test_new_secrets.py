"""A new token or link outlives a switch of language, and nothing else."""

import re
import time

import pytest
from django.contrib.sessions.models import Session

from evalsite.accounts.models import User

pytestmark = pytest.mark.django_db
BROWSER = {"Accept": "text/html,*/*;q=0.8"}


@pytest.fixture(params=["token", "invitation", "password link"])
def made(request, admin_client, viewer):
    """The redirect that follows the making of a secret."""
    url = {"token": "/account/tokens/", "invitation": "/people/invite/"}.get(request.param)
    return admin_client.post(url or f"/people/{viewer.pk}/reset/", {"name": "gate", "role": "viewer"})


def shown(page):
    return re.findall(r'class="secret">(.+?)<', page.text)


def switch(client, page, language="zh-hans"):
    fields = dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', page.text))
    headers = BROWSER | {"Referer": page.request["PATH_INFO"]}
    return client.post("/language/", fields | {"language": language}, headers=headers, follow=True)


def test_it_is_shown_in_each_language_and_on_no_later_visit(admin_client, made):
    english = admin_client.get(made.url)
    chinese = switch(admin_client, english)
    assert '<html lang="zh-hans">' in chinese.text
    assert len(shown(english)) == 1
    assert shown(chinese) == shown(switch(admin_client, chinese, "en")) == shown(english)
    later = admin_client.get(made.url)
    assert shown(later) == shown(switch(admin_client, later)) == []


def test_it_is_in_no_address_session_or_cache(admin_client, made):
    assert made.url in ("/account/", "/people/")
    assert all(key.startswith("_auth") for key in Session.objects.get().get_decoded())
    cookie = made.cookies["new_secret"]
    assert (cookie["path"], cookie["httponly"], cookie["max-age"]) == (made.url, True, 60)
    assert "no-store" in made["Cache-Control"]
    assert "no-store" in admin_client.get(made.url)["Cache-Control"]


@pytest.mark.parametrize("username", ["admin", "another"])
def test_the_next_to_sign_in_does_not_see_it(admin_client, made, username):
    User.objects.create_user("another", role="admin")
    cookie = made.cookies["new_secret"].value
    page = admin_client.get(made.url)
    admin_client.post("/logout/")
    admin_client.force_login(User.objects.get(username=username))
    assert shown(switch(admin_client, page)) == []
    admin_client.cookies["new_secret"] = cookie
    assert shown(admin_client.get(made.url)) == []


def test_a_redirect_that_was_not_followed_expires_but_an_open_page_does_not(admin_client, made, monkeypatch):
    cookie = made.cookies["new_secret"].value
    page = admin_client.get(made.url)
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    admin_client.cookies["new_secret"] = cookie
    assert shown(admin_client.get(made.url)) == []
    assert shown(switch(admin_client, page)) == shown(page) != []


@pytest.mark.parametrize("value", ["", "x", "a:b:c", "é:\0:"])
def test_a_made_up_secret_is_ignored(admin_client, value):
    response = admin_client.post("/language/", {"language": "en", "new_secret": value})
    assert list(response.cookies) == ["django_language"]
