"""A certificate authority of the tests' own, as a company has one."""

import shutil
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.needs import need

CA_VARIABLES = ["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]
_REQUEST = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"


@dataclass
class Authority:
    folder: Path

    @property
    def file(self):
        return self.folder / "trusted" / "authority.pem"

    def named_by(self, variable):
        return str(self.file.parent if variable.endswith("DIR") else self.file)

    def issue(self, name="IP:127.0.0.1"):
        """Return the paths of a server's certificate and key."""
        certificate, key = (self.folder / f"{name}.{ending}" for ending in ("crt", "key"))
        extensions = f"-subj /CN=server -addext subjectAltName={name} -addext basicConstraints=CA:FALSE"
        _run(
            f"{_REQUEST} {extensions}",
            "-CA",
            self.file,
            "-CAkey",
            self.folder / "key",
            "-keyout",
            key,
            "-out",
            certificate,
        )
        return certificate, key

    def secure(self, server):
        """Make a `socketserver` speak TLS."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self.issue())
        server.socket = context.wrap_socket(server.socket, server_side=True)


def _run(command, *arguments):
    subprocess.run([*command.split(), *arguments], check=True, capture_output=True)


@pytest.fixture
def authority(tmp_path, monkeypatch):
    """Nothing trusts it yet."""
    need(shutil.which("openssl"), "openssl")
    for name in CA_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    made = Authority(tmp_path / "authority")
    made.file.parent.mkdir(parents=True)
    _run(
        f"{_REQUEST} -subj /CN=authority -addext keyUsage=keyCertSign",
        "-keyout",
        made.folder / "key",
        "-out",
        made.file,
    )
    _run("openssl rehash", made.file.parent)
    return made
