import pytest
from playwright.sync_api import expect

from evalsite.accounts.tokens import create_token
from tests.support.batches import make_pairs
from tests.support.browsers import log_in
from tests.support.exports import parse


@pytest.mark.slow
def test_a_route_is_tried_and_a_file_is_saved_with_nothing_from_elsewhere(page, site, viewer):
    batch, asked = make_pairs(count=3), []
    page.on("request", lambda request: asked.append(request.url))
    log_in(page, site.url, "viewer")
    page.goto(f"{site.url}/api/")
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(create_token(viewer, "page"))
    page.locator(".modal-ux .authorize").click()
    page.locator(".modal-ux .btn-done").click()
    page.get_by_text("Read Account").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"role": "viewer"', timeout=30_000)

    page.goto(f"{site.url}/batches/{batch.pk}/exports/")
    with page.expect_download() as saved:
        page.get_by_role("group", name="Results").get_by_text("CSV").click()
    assert saved.value.suggested_filename == "pairs-results.csv"
    assert [row["id"] for row in parse(saved.value.path().read_bytes(), "csv")] == ["1", "2", "3"]
    assert [url for url in asked if not url.startswith((site.url, "data:", "blob:"))] == []
