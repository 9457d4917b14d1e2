from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.contrib.auth import get_user
from django.db import connection
from django.test import Client
from django.utils import timezone

from evalsite.accounts import invitations, people
from evalsite.accounts.models import Link, User
from judging.errors import InputError

pytestmark = pytest.mark.django_db
GOOD = {"username": "ada", "password": "plums in winter", "again": "plums in winter"}


def test_the_first_start_link_makes_one_admin_and_ends_its_siblings(client):
    first, second = invitations.first_start_link(""), invitations.first_start_link("")
    assert not User.objects.exists()
    assert "There is no admin yet" in client.get("/login/").text

    assert client.post(first, GOOD).url == "/"

    assert (get_user(client).username, get_user(client).role) == ("ada", "admin")
    assert Client().post(second, GOOD | {"username": "eve"}).status_code == 404
    assert invitations.first_start_link("") is None


def test_a_first_start_link_is_void_once_an_admin_exists_by_other_means(client):
    link = invitations.first_start_link("")
    people.create_account("root", "admin")
    assert client.post(link, GOOD).status_code == 404


def test_an_invitation_survives_a_preview_and_works_once(client):
    link = invitations.invitation_link("reviewer", "")
    assert "Reviewer" in client.get(link).text
    client.post(link, GOOD | {"role": "admin"})
    assert get_user(client).role == "reviewer"
    assert get_user(client).check_password("plums in winter")
    assert "has expired or has been used" in Client().get(link).text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"again": "other"}, "The two passwords differ"),
        ({"password": "short", "again": "short"}, "too short"),
        ({"password": "1234567890", "again": "1234567890"}, "too common"),
        ({"username": "VIEWER"}, "is taken"),
        ({"username": "a b"}, "Enter a valid username"),
        ({"username": "a\0b"}, "Null characters"),
    ],
)
def test_a_refused_form_keeps_the_link_and_makes_no_account(client, viewer, given, message):
    link = invitations.invitation_link("reviewer", "")
    assert message in client.post(link, GOOD | given).text
    assert list(User.objects.all()) == [viewer]
    assert client.post(link, GOOD).status_code == 302


def test_an_expired_link_is_refused(client):
    link = invitations.invitation_link("viewer", "")
    Link.objects.update(expires_at=timezone.now())
    assert client.post(link, GOOD).status_code == 404


def test_the_secret_is_not_stored():
    secret = invitations.invitation_link("viewer", "").split("/")[2]
    assert secret not in str(list(Link.objects.values()))


def test_a_reset_ends_old_sessions_and_other_links(client, viewer):
    old_session = Client()
    old_session.force_login(viewer)
    replaced, sign_in = invitations.reset_link(viewer, ""), invitations.sign_in_link(viewer, "")
    link = invitations.reset_link(viewer, "")
    assert client.get(replaced).status_code == 404

    client.post(link, GOOD)

    assert get_user(client) == viewer
    assert get_user(client).check_password("plums in winter")
    assert old_session.get("/account/").status_code == 302
    assert Client().post(sign_in).status_code == 404


def test_a_sign_in_link_needs_a_post_and_keeps_the_password(client, viewer):
    link = invitations.sign_in_link(viewer, "")
    client.get(link)
    assert not get_user(client).is_authenticated
    client.post(link)
    assert get_user(client).check_password("test-password")
    assert Client().post(link).status_code == 404


@pytest.mark.django_db(transaction=True)
def test_four_people_at_once_get_one_account_from_one_link():
    link = invitations.find_link(invitations.invitation_link("admin", "").split("/")[2])
    start = Barrier(4)

    def accept(number):
        start.wait()
        try:
            return invitations.accept_invitation(link, f"person{number}", "plums in winter")
        except InputError:
            return None
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        winners = list(filter(None, pool.map(accept, range(4))))
    assert len(winners) == 1
    assert list(User.objects.all()) == winners
