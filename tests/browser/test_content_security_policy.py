import re
from pathlib import Path

import pytest
from django.conf import settings

# What a page would hold if an answer's markup ever got through. The other origin is the same server by another name.
PLANTED = """other => {
    window.blocked = [];
    document.addEventListener("securitypolicyviolation", event => blocked.push(event.effectiveDirective));
    document.body.append(document.createRange().createContextualFragment(`
        <script>window.ran = true</script>
        <img src="${other}/static/icon.svg" onerror="window.ran = true">
        <p style="position: fixed">Covers the buttons</p>
        <form action="${other}/login/"></form>`));
    document.body.lastElementChild.submit();
}"""


def test_planted_markup_runs_nothing_and_reaches_no_other_origin(browser, live_server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{live_server.url}/login/")
        with page.expect_console_message(lambda line: "inline event handler" in line.text):
            page.evaluate(PLANTED, live_server.url.replace("localhost", "127.0.0.1"))
        page.wait_for_function("() => new Set(blocked).size == 5")
        blocked = set(page.evaluate("blocked"))
        assert blocked == {"script-src-elem", "script-src-attr", "img-src", "style-src-attr", "form-action"}
        assert page.evaluate("window.ran") is None


@pytest.mark.django_db
@pytest.mark.parametrize("path", ["/login/", "/people/", "/account/", "/nowhere/"])
def test_pages_carry_the_policy(admin_client, path):
    policy = set(admin_client.get(path)["Content-Security-Policy"].split("; "))
    assert {"default-src 'self'", "frame-ancestors 'none'", "base-uri 'none'"} <= policy
    assert "unsafe" not in str(policy)


def test_no_site_template_needs_what_the_policy_forbids():
    forbidden = re.compile(r"<script>|<style|<[^<>]*\s(style|on[a-z]+|hx-on[\w:-]*)=")
    templates = Path(settings.TEMPLATES[0]["DIRS"][0]).rglob("*.html")
    # A template with a doctype of its own can be a file to download, which the policy does not cover.
    texts = {path.name: text for path in templates if "{% extends" in (text := path.read_text()) or "<html" not in text}
    assert "login.html" in texts
    assert [name for name, text in texts.items() if forbidden.search(text)] == []
