"""The webhook, mail, OpenID Connect and `gate --url`: whom they trust, and what their errors say."""

import socketserver
import threading

import pytest
from django.core.mail import get_connection

from calibration.alerts.notifications import _post
from calibration.gate.remote import ask_gate
from evalsite.config.environment import read_email
from judging.errors import InputError
from tests.support.certificates import CA_VARIABLES
from tests.support.installations import closed_port
from tests.support.oidc_provider import Handler, Provider

pytestmark = pytest.mark.django_db


class AnyClient(Handler):
    """Gives each client the least that it takes for an answer."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, {})


@pytest.fixture
def call(request, client, settings, caplog):
    """Call a server, and return what went wrong, if anything did."""

    def webhook(url):
        settings.ALERT_WEBHOOK = url
        try:
            _post("Subject", "Body")
        except OSError as error:
            return str(error)
        return ""

    def oidc(url):
        settings.OIDC_ISSUER = url
        return "" if client.get("/oidc/start/").status_code == 302 else caplog.text

    def gate(url):
        with pytest.raises(InputError) as caught:
            ask_gate(url, "token", "pairs", 0.5)
        return "" if "reply is not Evalsite's" in str(caught.value) else str(caught.value)

    return {"webhook": webhook, "oidc": oidc, "gate": gate}[request.param]


every_client = pytest.mark.parametrize("call", ["webhook", "oidc", "gate"], indirect=True)


@every_client
def test_each_usual_variable_adds_an_authority(call, authority, monkeypatch):
    with Provider() as server:
        server.RequestHandlerClass, server.issuer = AnyClient, server.issuer.replace("http:", "https:")
        authority.secure(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        assert "CERTIFICATE_VERIFY_FAILED" in call(server.issuer)
        for name in CA_VARIABLES:
            with monkeypatch.context() as patch:
                patch.setenv(name, authority.named_by(name))
                assert call(server.issuer) == "", name
        monkeypatch.setenv("CURL_CA_BUNDLE", str(authority.folder / "missing.pem"))
        assert "CURL_CA_BUNDLE=" in call(server.issuer)
        server.shutdown()


@every_client
def test_no_error_has_a_proxys_password(call, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with closed_port() as port:
        for proxy in [
            f"http://me:hunter2@127.0.0.1:{port}",
            f"me:hunter2@127.0.0.1:{port}",
            f"ftp://me:hunter2@127.0.0.1:{port}",
            "http://me:hunter2@127.0.0.1:port",
            "http://me:hunter2@",
            f"http://me:hunter2/x@127.0.0.1:{port}",
            f"http://127.0.0.1:{port}#hunter2@127.0.0.1:{port}",
        ]:
            for scheme in ("http", "https"):
                monkeypatch.setenv(f"{scheme}_proxy", proxy)
                fault = call(f"{scheme}://127.0.0.1:{port}")
                assert fault and "hunter2" not in fault, proxy


def test_mail_trusts_the_same_authorities(authority, monkeypatch):
    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            self.rfile.readline()
            self.wfile.write(b"221 bye\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        authority.secure(server)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("EMAIL_URL", f"smtp+ssl://127.0.0.1:{server.server_address[1]}")
        mail = read_email()
        options = {"host": mail["EMAIL_HOST"], "port": mail["EMAIL_PORT"], "use_ssl": mail["EMAIL_USE_SSL"]}
        with pytest.raises(OSError, match="CERTIFICATE_VERIFY_FAILED"):
            get_connection(mail["EMAIL_BACKEND"], **options).open()
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority.file))
        with get_connection(mail["EMAIL_BACKEND"], **options) as opened:
            assert opened.connection
        server.shutdown()
