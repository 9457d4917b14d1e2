"""The nginx block of docs/deployment.md, in front of a real server."""

import re

import pytest
import requests

from benchmarks.servers import find_free_port, wait_until
from evalsite.accounts.models import Attempt
from tests.support.nginx import run_nginx
from tests.support.workers import run_command


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_first_admin_signs_in_over_https(tmp_path):
    port, upstream_port = find_free_port(), find_free_port()
    url = f"https://127.0.0.1:{port}"
    variables = {"EVALSITE_URL": url, "EVALSITE_LOG_LEVEL": "info", "REDIS_URL": ""}
    browser = requests.Session()
    browser.trust_env, browser.verify, browser.headers["Origin"] = False, str(tmp_path / "evalsite.crt"), url

    def submit(address, **form):
        browser.get(address)
        return browser.post(address, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})

    with (
        (tmp_path / "log").open("w") as log,
        run_command("serve", f"--port={upstream_port}", output=log, **variables),
        run_nginx(tmp_path, port, upstream_port),
    ):
        link = wait_until(lambda: re.search(r"https://\S+/link/\S+", (tmp_path / "log").read_text()), 120)[0]
        home = submit(link, username="ada", password="plums in winter", again="plums in winter")
        assert (home.status_code, home.url) == (200, f"{url}/")
        assert home.headers["Strict-Transport-Security"] == "max-age=31536000; includeSubDomains"
        assert {cookie.name for cookie in browser.cookies if cookie.secure} == {"csrftoken", "sessionid"}
        assert browser.get(f"{url}/static/evalsite.css").headers["Content-Type"].startswith("text/css")

        browser.headers["X-Forwarded-For"] = "192.0.2.1"
        submit(f"{url}/login/", username="ada", password="guess")
        assert Attempt.objects.get().address == "127.0.0.1"

        direct = f"http://127.0.0.1:{upstream_port}"
        assert browser.get(f"{direct}/people/", allow_redirects=False).headers["Location"] == f"{url}/people/"
        wait_until(lambda: browser.get(f"{direct}/health/", allow_redirects=False).status_code == 200)

    output = (tmp_path / "log").read_text()
    assert "POST '/link/[hidden]/' 302" in output
    assert output.count(link.split("/")[-2]) == 1
