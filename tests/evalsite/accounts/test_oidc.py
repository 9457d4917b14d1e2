import pytest
from django.contrib.auth import get_user
from django.test import Client

from evalsite.accounts import invitations, people
from evalsite.accounts.models import Identity, User
from tests.support.installations import closed_port
from tests.support.oidc_provider import CLIENT_SECRET, Handler, new_key, run_provider

pytestmark = pytest.mark.django_db


@pytest.fixture(scope="module")
def provider():
    with run_provider() as running:
        yield running


@pytest.fixture(autouse=True)
def _set_up(settings, provider):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_SECRET, settings.OIDC_NAME = provider.issuer, CLIENT_SECRET, "Company"


@pytest.fixture
def sign_in(provider):
    def through_the_provider(client, subject, start="/oidc/start/", **claims):
        return client.get(provider.consent(client.get(start).url, subject, **claims))

    return through_the_provider


def assert_failed(response):
    assert response.status_code == 403
    assert "Signing in with Company did not work" in response.text
    assert not User.objects.exists()


def test_by_default_the_providers_word_is_not_enough(client, sign_in):
    assert "Sign in with Company" in client.get("/login/").text
    assert "Ask an admin for an invitation" in sign_in(client, "ada").text
    assert not User.objects.exists()


def test_an_invitation_makes_the_account_and_the_provider_opens_it_from_then_on(client, sign_in):
    link = invitations.invitation_link("reviewer", "")
    sign_in(client, "17", link + "oidc/", email="ada@example.test")
    ada = get_user(client)
    assert (ada.username, ada.role, ada.has_usable_password()) == ("ada@example.test", "reviewer", False)
    assert Client().get(link + "oidc/").status_code == 404

    later = Client()
    assert sign_in(later, "17", "/oidc/start/?next=/account/", email="new@example.test").url == "/account/"
    assert get_user(later) == ada
    assert later.post("/account/password/", {"password": "plums in winter"}).status_code == 403


def test_a_link_that_is_no_invitation_makes_no_account(client, admin, sign_in):
    assert sign_in(client, "eve", invitations.reset_link(admin, "") + "oidc/").status_code == 403
    assert list(User.objects.all()) == [admin]


@pytest.mark.parametrize(("wish", "username"), [("Admin", "Admin-2"), ("Ada L\0", "Ada-L-"), ("李华", "李华")])
def test_an_open_site_makes_an_account_and_never_hands_one_over_by_name(
    client, admin, settings, sign_in, wish, username
):
    settings.OIDC_ROLE = "viewer"
    assert sign_in(client, "17", "/oidc/start/?next=//elsewhere.test/", preferred_username=wish).url == "/"
    assert (get_user(client).username, get_user(client).role) == (username, "viewer")


def test_an_account_connects_an_identity_that_no_other_can_then_take(admin_client, admin, viewer, provider):
    assert "form-action" not in admin_client.get("/account/")["Content-Security-Policy"]
    admin_client.get(provider.consent(admin_client.post("/account/oidc/").url, "17"))
    assert "You can sign in with Company" in admin_client.get("/account/").text

    other = Client()
    other.force_login(viewer)
    assert "belongs to another account" in other.get(provider.consent(other.post("/account/oidc/").url, "17")).text
    assert Identity.objects.get().user == admin


def test_a_deactivated_account_stays_out(client, viewer, provider, sign_in):
    Identity.objects.create(user=viewer, issuer=provider.issuer, subject="17")
    people.set_active(viewer, False)
    assert "is deactivated" in sign_in(client, "17").text
    assert not get_user(client).is_authenticated


@pytest.mark.parametrize(
    "fault", [{"nonce": "other"}, {"aud": "other"}, {"iss": "https://other.test"}, {"exp": 1}, {"key": new_key()}]
)
def test_a_bad_id_token_signs_nobody_in(client, settings, sign_in, fault):
    settings.OIDC_ROLE = "viewer"
    assert_failed(sign_in(client, "17", **fault))


def test_only_the_browser_that_started_can_finish(client, settings, provider):
    settings.OIDC_ROLE = "viewer"
    assert_failed(Client().get(provider.consent(client.get("/oidc/start/").url, "17")))


@pytest.mark.parametrize("query", ["", "error=access_denied", "code=1&state=%00"])
def test_a_return_without_a_grant_signs_nobody_in(client, query):
    client.get("/oidc/start/")
    assert_failed(client.get(f"/oidc/return/?{query}"))


def test_a_wrong_client_secret_is_explained_in_the_log(client, settings, sign_in, caplog):
    settings.OIDC_CLIENT_SECRET = "hunter2"
    assert_failed(sign_in(client, "17"))
    assert "invalid_grant" in caplog.text
    assert "hunter2" not in caplog.text


def test_a_provider_that_is_down_gets_a_message(client, settings):
    with closed_port() as port:
        settings.OIDC_ISSUER = f"http://127.0.0.1:{port}"
        response = client.get("/oidc/start/")
    assert response.status_code == 502
    assert "did not work" in response.text


@pytest.mark.parametrize("document", [[], {}, "text", {"issuer": "https://other.test", "authorization_endpoint": "/"}])
def test_a_wrong_issuer_gets_a_message_and_a_line_in_the_log(client, monkeypatch, caplog, document):
    monkeypatch.setattr(Handler, "do_GET", lambda handler: handler.answer(200, document))
    response = client.get("/oidc/start/")
    assert response.status_code == 502
    assert "did not work" in response.text and "sign-in failed" in caplog.text


def test_with_no_provider_there_is_no_button_and_no_route(client, settings):
    settings.OIDC_ISSUER = ""
    assert "Sign in with" not in client.get("/login/").text
    assert [client.get(path).status_code for path in ["/oidc/start/", "/oidc/return/"]] == [404, 404]
