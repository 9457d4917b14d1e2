"""The nginx block of docs/deployment.md, in front of a real server."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from benchmarks.servers import find_free_port, wait_until
from evalsite.accounts.models import Attempt
from tests.support.installations import make_certificate
from tests.support.needs import need
from tests.support.workers import run_command

DOC = Path(__file__).parents[3] / "docs" / "deployment.md"


@contextmanager
def run_nginx(folder, port, upstream_port):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    need(nginx, "nginx")
    make_certificate(folder)
    block = re.search(r"```nginx\n(.*?)```", DOC.read_text(), re.DOTALL)[1]
    block = block.replace(":8000;", f":{upstream_port};").replace("listen 443", f"listen 127.0.0.1:{port}")
    block = block.replace("/etc/ssl/", "")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{{scratch}{block}}}"
    )
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until((folder / "pid").exists, 30, "nginx")
            yield
        finally:
            process.terminate()


@pytest.mark.django_db(transaction=True)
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
