from playwright.sync_api import expect

from evalsite.accounts.invitations import first_start_link


def create_account(page, link, username):
    page.goto(link)
    page.get_by_label("Username").fill(username)
    page.get_by_label("New password", exact=True).fill("plums in winter")
    page.get_by_label("New password again").fill("plums in winter")
    page.get_by_role("button", name="Create the account").click()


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
