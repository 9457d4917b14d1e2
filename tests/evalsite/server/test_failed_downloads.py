"""A download that fails half-way is an error to the client, also through a proxy."""

import socket
from http.client import IncompleteRead

import pytest
import requests

from benchmarks.servers import find_free_port
from evalsite.accounts.tokens import create_token
from judging.formats.writers import FAILURE_MARK
from judging.models import ItemText
from tests.support.exports import export_bytes, make_plain_pairs
from tests.support.nginx import run_nginx
from tests.support.web_servers import ask


@pytest.fixture
def batch(transactional_db):
    return make_plain_pairs(600, reference="x" * 500)


@pytest.fixture
def token(admin):
    return create_token(admin, "test")


def lose_a_row():
    ItemText.objects.latest("pk").delete()


def test_the_client_sees_the_failure_and_so_does_whoever_opens_what_arrived(web_server, batch, token):
    lose_a_row()
    with pytest.raises(IncompleteRead) as caught:
        ask(web_server, "GET", f"/api/batches/{batch.pk}/export", token=token).getresponse().read()
    assert caught.value.partial.startswith(b'{"id": "0"') and caught.value.partial.endswith(FAILURE_MARK)


def test_in_http_1_0_only_a_whole_download_ends_quietly(web_server, batch, token):
    def download():
        with socket.create_connection(("127.0.0.1", web_server.port), timeout=60) as client:
            head = f"GET /api/batches/{batch.pk}/export HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer {token}"
            client.sendall(f"{head}\r\n\r\n".encode())
            return client.makefile("rb").read().partition(b"\r\n\r\n")[2]

    assert download() == export_bytes(batch.criteria.get())
    lose_a_row()
    with pytest.raises(ConnectionResetError):
        download()


@pytest.mark.parametrize("version", ["1.1", "1.0"])
def test_nginx_passes_the_failure_on(web_server, batch, token, tmp_path, version):
    port, client = find_free_port(), requests.Session()
    client.trust_env, client.verify = False, str(tmp_path / "evalsite.crt")
    client.headers["Authorization"] = f"Bearer {token}"
    url = f"https://127.0.0.1:{port}/api/batches/{batch.pk}/export"
    with run_nginx(tmp_path, port, web_server.port, version):
        assert client.get(url).content == export_bytes(batch.criteria.get())
        lose_a_row()
        with pytest.raises(requests.RequestException):
            client.get(url).raise_for_status()
