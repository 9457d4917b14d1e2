import pytest
from django.test import Client

pytestmark = pytest.mark.django_db


def test_an_unknown_host_is_told_which_variable_to_set(client):
    response = client.get("/login/", headers={"Host": "unknown.test"})
    assert response.status_code == 400
    assert "EVALSITE_URL" in response.text


def test_a_reviewer_is_told_why_and_where_to_go(client, reviewer):
    client.force_login(reviewer)
    response = client.get("/people/")
    assert response.status_code == 403
    assert "Go to your review queues" in response.text


def test_a_form_with_no_csrf_token_is_refused(viewer):
    response = Client(enforce_csrf_checks=True).post("/login/", {"username": "viewer", "password": "test-password"})
    assert response.status_code == 403
    assert "Nothing was saved" in response.text


def test_an_unknown_address_has_a_page(client):
    response = client.get("/nowhere/")
    assert response.status_code == 404
    assert "There is nothing here" in response.text


def test_a_crash_shows_nothing_of_its_cause(monkeypatch):
    monkeypatch.setattr("evalsite.accounts.views.sessions.active_admins", lambda: 1 / 0)
    response = Client(raise_request_exception=False).get("/login/")
    assert response.status_code == 500
    assert "Something went wrong on the server" in response.text
    assert "ZeroDivision" not in response.text
