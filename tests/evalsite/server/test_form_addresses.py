import pytest
from django.urls import reverse

pytestmark = pytest.mark.django_db
BROWSER = {"Accept": "text/html,*/*;q=0.8"}


def test_a_browser_is_led_to_the_page_above_with_the_same_query(admin_client):
    response = admin_client.get("/batches/3/labelling/draw/?criterion=7", headers=BROWSER)
    assert response.url == "/batches/3/labelling/?criterion=7"


def test_signing_in_after_a_form_was_sent_too_late_ends_on_its_page(client, admin):
    sign_in = client.post("/people/invite/").url
    page = client.post(sign_in, {"username": "admin", "password": "test-password"}, headers=BROWSER, follow=True)
    assert (page.status_code, page.resolver_match.url_name) == (200, "people")


def test_scripts_and_other_methods_are_still_refused(admin_client):
    assert admin_client.get("/people/invite/").status_code == 405
    assert admin_client.post("/people/", headers=BROWSER).status_code == 405
    assert admin_client.get(reverse("api:draw", args=[1]), headers=BROWSER).status_code == 405
