import pytest
from playwright.sync_api import expect

from evalsite.accounts.invitations import first_start_link
from evalsite.accounts.models import Change
from tests.support.browsers import log_in


def create_account(page, link, username):
    page.goto(link)
    page.get_by_label("Username").fill(username)
    page.get_by_label("New password", exact=True).fill("plums in winter")
    page.get_by_label("New password again").fill("plums in winter")
    page.get_by_role("button", name="Create the account").click()


@pytest.mark.slow
def test_the_first_admin_invites_a_reviewer_and_deactivates_them(page, browser, live_server):
    create_account(page, first_start_link(live_server.url), "ada")
    page.get_by_role("link", name="People").click()
    page.get_by_role("button", name="Make an invitation link").click()

    with browser.new_context() as elsewhere:
        theirs = elsewhere.new_page()
        create_account(theirs, page.locator(".secret").inner_text(), "bo")
        expect(theirs).to_have_url(f"{live_server.url}/review/")

        page.get_by_role("link", name="People").click()
        page.get_by_role("button", name="Deactivate").click()
        expect(page.get_by_role("status")).to_contain_text("“bo” is deactivated")
        theirs.reload()
        expect(theirs.get_by_role("heading", name="Sign in")).to_be_visible()

    page.get_by_role("link", name="Change log").click()
    joined = ["Used a one-time link", "Signed in"]
    expect(page.locator("tbody th")).to_have_text(["Deactivated an account", *joined, "Made an invitation", *joined])


@pytest.mark.parametrize(
    ("path", "button"),
    [("account", "Make a token"), ("people", "Make an invitation link"), ("people", "Password link")],
)
@pytest.mark.slow
def test_a_new_secret_outlives_a_switch_of_language_but_not_a_reload(page, live_server, admin, viewer, path, button):
    log_in(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/{path}/")
    if path == "account":
        page.fill("[name=name]", "gate")
    page.get_by_role("button", name=button).click()
    secret, changes = page.locator(".secret").inner_text(), Change.objects.count()

    for language in ("zh-hans", "en"):
        page.click(f"[name=language][value={language}]")
        expect(page.locator("html")).to_have_attribute("lang", language)
        expect(page.locator(".secret")).to_have_text(secret)
    assert "new_secret" not in [cookie["name"] for cookie in page.context.cookies()]

    page.reload()
    expect(page).to_have_url(f"{live_server.url}/{path}/")
    expect(page.locator(".secret")).to_have_count(0)
    assert Change.objects.count() == changes


def test_the_language_can_be_switched_on_a_refused_form(page, live_server, admin):
    log_in(page, live_server.url, "admin")
    page.goto(f"{live_server.url}/people/")
    page.select_option("tbody [name=role]", "viewer")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.click("[name=language]")
    expect(page).to_have_url(f"{live_server.url}/people/")
    expect(page.locator("html")).to_have_attribute("lang", "zh-hans")
