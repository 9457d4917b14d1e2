from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth import get_user
from django.db import connection
from django.db.models import F
from django.test import Client

from evalsite.accounts import throttling
from evalsite.accounts.models import Attempt

pytestmark = pytest.mark.django_db


def sign_in(username="admin", password="guess", address="192.0.2.1", **headers):
    response = Client(REMOTE_ADDR=address).post(
        "/login/", {"username": username, "password": password}, headers=headers
    )
    if response.status_code == 302:
        return "in"
    answers = {
        "throttled": "Too many wrong passwords",
        "wrong": "The username or the password is wrong",
        "invalid": 'aria-invalid="true"',
    }
    [answer] = [name for name, words in answers.items() if words in response.text]
    return answer


def test_a_stranger_is_sent_to_sign_in_and_then_back(client, viewer):
    assert client.get("/account/").url == "/login/?next=/account/"
    response = client.post("/login/", {"username": "Viewer", "password": "test-password", "next": "/account/"})
    assert (response.url, get_user(client)) == ("/account/", viewer)
    client.post("/logout/")
    assert not get_user(client).is_authenticated


def test_signing_in_never_leads_off_the_site(client, viewer):
    given = {"username": "viewer", "password": "test-password", "next": "https://elsewhere.test/"}
    assert client.post("/login/", given).url == "/"


def test_a_signed_out_htmx_request_fails_and_leads_back_to_its_page(client):
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/people/?x=1"}
    response = client.post("/people/invite/", headers=headers)
    assert (response.status_code, response["HX-Redirect"]) == (401, "/login/?next=/people/%3Fx%3D1")


@pytest.mark.parametrize(
    ("username", "answer"), [("", "invalid"), ("\0", "invalid"), ("x" * 5000, "wrong"), ("%", "wrong")], ids=range(4)
)
def test_odd_usernames_are_just_refused(admin, username, answer):
    assert sign_in(username, "test-password") == answer


def test_five_wrong_passwords_stop_that_address_for_a_while(admin):
    assert [sign_in(name) for name in ["admin", "Admin", "ADMIN", "admin", "admin"]] == ["wrong"] * 5
    assert sign_in(password="test-password") == "throttled"
    assert sign_in(password="test-password", address="192.0.2.2") == "in"
    Attempt.objects.update(created_at=F("created_at") - throttling.WINDOW)
    assert sign_in(password="test-password") == "in"


def test_an_unknown_name_is_answered_like_a_known_one():
    assert [sign_in("nobody") for _ in range(6)] == ["wrong"] * 5 + ["throttled"]


def test_a_right_password_clears_only_its_own_count(admin, viewer):
    for _ in range(4):
        sign_in("admin"), sign_in("viewer")
    assert sign_in("viewer", "test-password") == "in"
    assert [sign_in("viewer"), sign_in("viewer")] == ["wrong", "wrong"]
    assert [sign_in("admin"), sign_in("admin")] == ["wrong", "throttled"]


def test_one_address_cannot_try_many_names():
    assert [sign_in(f"name{number}") for number in range(31)] == ["wrong"] * 30 + ["throttled"]


def test_many_addresses_cannot_try_one_name():
    assert [sign_in(address=f"192.0.2.{number}") for number in range(51)] == ["wrong"] * 50 + ["throttled"]


@pytest.mark.parametrize(("behind_proxy", "address"), [(True, "192.0.2.8"), (False, "192.0.2.1")])
def test_only_the_proxy_is_believed_about_the_address(settings, behind_proxy, address):
    settings.BEHIND_PROXY = behind_proxy
    sign_in(**{"X-Forwarded-For": "192.0.2.7, 192.0.2.8"})
    assert Attempt.objects.get().address == address


def test_a_password_typed_as_the_name_is_neither_logged_nor_stored(caplog):
    sign_in("plums-in-winter")
    assert "Failed sign-in as an unknown name from '192.0.2.1'" in caplog.text
    assert "plums" not in caplog.text + str(list(Attempt.objects.values()))


@pytest.mark.django_db(transaction=True)
def test_guesses_sent_side_by_side_share_the_limit(admin):
    def guess(_number):
        try:
            return sign_in()
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(guess, range(24)))
    assert 1 <= answers.count("wrong") <= 5
