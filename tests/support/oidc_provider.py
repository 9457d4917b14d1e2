"""A small OpenID Connect provider on loopback, which can be told to issue a bad ID token."""

import base64
import hashlib
import json
import secrets
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT_ID, CLIENT_SECRET = "evalsite", "client-secret"


def new_key():
    return RSAKey.generate_key(2048, {"kid": "only"})


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.key = new_key()
        self.grants = {}

    def consent(self, url, subject, key=None, **claims):
        """Stand in for the person at the provider's page, and return where the browser is sent next."""
        asked = dict(parse_qsl(urlsplit(url).query))
        now, code = int(time.time()), secrets.token_hex()
        usual = {"iss": self.issuer, "aud": asked["client_id"], "nonce": asked["nonce"], "iat": now, "exp": now + 300}
        id_token = jwt.encode({"alg": "RS256", "kid": "only"}, usual | {"sub": subject} | claims, key or self.key)
        self.grants[code, asked["code_challenge"], asked["redirect_uri"]] = id_token
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        documents = {
            "/keys": {"keys": [self.server.key.as_dict(private=False)]},
            "/.well-known/openid-configuration": {
                "issuer": issuer,
                "authorization_endpoint": f"{issuer}/authorize",
                "token_endpoint": f"{issuer}/token",
                "jwks_uri": f"{issuer}/keys",
                "id_token_signing_alg_values_supported": ["RS256"],
            },
        }
        self.answer(200, documents.get(self.path, {}))

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        id_token = self.server.grants.pop((form["code"], challenge.rstrip("="), form["redirect_uri"]), None)
        credentials = base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if id_token and self.headers["Authorization"] == f"Basic {credentials}":
            self.answer(200, {"access_token": secrets.token_hex(), "token_type": "Bearer", "id_token": id_token})
        else:
            self.answer(400, {"error": "invalid_grant"})

    def answer(self, status, document):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_arguments):
        pass


@contextmanager
def run_provider():
    with Provider() as provider:
        Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
