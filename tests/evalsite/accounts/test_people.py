import re
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.test import Client

from evalsite.accounts import invitations, people, tokens
from evalsite.accounts.models import Link, User
from judging.errors import InputError

pytestmark = pytest.mark.django_db


def shown_link(response):
    return re.search(r'class="secret">(.*?)<', response.text)[1]


def test_an_invitation_is_shown_once_and_can_be_revoked(admin_client, settings):
    settings.EVALSITE_URL = "http://evalsite.test"
    response = admin_client.post("/people/invite/", {"role": "viewer", "note": "<b>Bo</b>"}, follow=True)
    link = shown_link(response)
    assert link.startswith("http://evalsite.test/link/")
    assert "no-store" in response["Cache-Control"]
    page = admin_client.get("/people/").text
    assert "&lt;b&gt;Bo" in page and link not in page
    assert Client().get(link).status_code == 200

    revoke = f"/people/links/{Link.objects.get().pk}/revoke/"
    assert "no longer works" in admin_client.post(revoke, follow=True).text
    assert "already been used or revoked" in admin_client.post(revoke, follow=True).text
    assert Client().get(link).status_code == 404


def test_a_new_role_applies_to_an_open_session(admin_client, viewer):
    theirs = Client()
    theirs.force_login(viewer)
    assert theirs.get("/people/").status_code == 403
    admin_client.post(f"/people/{viewer.pk}/role/", {"role": "admin"})
    assert theirs.get("/people/").status_code == 200


def test_an_unknown_role_or_person_changes_nothing(admin_client, viewer):
    assert "must be one of" in admin_client.post(f"/people/{viewer.pk}/role/", {"role": "owner"}).text
    assert admin_client.post("/people/invite/", {"role": "owner"}).status_code == 400
    assert admin_client.post(f"/people/{10**30}/role/", {"role": "admin"}).status_code == 404
    assert User.objects.get(pk=viewer.pk).role == "viewer"
    assert not Link.objects.exists()


def test_reactivating_brings_back_the_password_alone(admin_client, viewer):
    theirs = Client()
    theirs.force_login(viewer)
    token, link = tokens.create_token(viewer, "script"), invitations.sign_in_link(viewer, "")

    admin_client.post(f"/people/{viewer.pk}/deactivate/")
    assert not Client().login(username="viewer", password="test-password")
    assert "Reactivate it first" in admin_client.post(f"/people/{viewer.pk}/reset/").text
    admin_client.post(f"/people/{viewer.pk}/reactivate/")

    assert Client().login(username="viewer", password="test-password")
    assert theirs.get("/account/").status_code == 302
    assert tokens.authenticate(token) is None
    assert Client().post(link).status_code == 404


def test_a_reset_link_is_for_the_person_chosen(admin_client, viewer):
    link = shown_link(admin_client.post(f"/people/{viewer.pk}/reset/", follow=True))
    assert "<strong>viewer</strong>" in Client().get(link).text


@pytest.mark.parametrize("action", ["role", "deactivate"])
def test_the_last_admin_stays(admin_client, admin, action):
    people.set_active(people.create_account("former", "admin"), False)
    assert "is the only admin" in admin_client.post(f"/people/{admin.pk}/{action}/", {"role": "viewer"}).text
    assert list(people.active_admins()) == [admin]


def test_an_admin_who_steps_down_loses_their_invitations(admin_client, admin):
    people.create_account("next", "admin")
    link = shown_link(admin_client.post("/people/invite/", {"role": "admin"}, follow=True))
    assert admin_client.post(f"/people/{admin.pk}/role/", {"role": "viewer"}).url == "/account/"
    assert Client().get(link).status_code == 404


@pytest.mark.django_db(transaction=True)
def test_admins_who_all_step_down_at_once_leave_one():
    admins = [people.create_account(f"admin{number}", "admin") for number in range(4)]
    start = Barrier(4)

    def step_down(user):
        start.wait()
        try:
            return people.change_role(user, "viewer")
        except InputError:
            return user
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        refused = list(filter(None, pool.map(step_down, admins)))
    assert len(refused) == 1
    assert list(people.active_admins()) == refused


@pytest.mark.parametrize("role", ["viewer", "reviewer"])
def test_only_admins_manage_people(client, admin, role):
    client.force_login(people.create_account("someone", role))
    actions = [f"{admin.pk}/{action}" for action in ["role", "reset", "deactivate", "reactivate"]]
    responses = [client.post(f"/people/{path}/", {"role": "admin"}) for path in ["invite", "links/1/revoke", *actions]]
    assert {response.status_code for response in [client.get("/people/"), *responses]} == {403}
