"""Calling the API as the holder of a token."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from evalsite.accounts.tokens import create_token


class Api:
    """Each call checks the status, and returns the JSON or else the file's bytes."""

    def __init__(self, user):
        self.token = create_token(user, "test")
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {self.token}"})

    def get(self, path, status=200, **query):
        return _read(self.client.get(f"/api{path}", query), status)

    def post(self, path, status=200, **body):
        return _read(self.client.post(f"/api{path}", body, "application/json"), status)

    def send(self, path, status=200, **form):
        return _read(self.client.post(f"/api{path}", form), status)

    def patch(self, path, status=200, **body):
        return _read(self.client.patch(f"/api{path}", body, "application/json"), status)

    def delete(self, path, status=204):
        return _read(self.client.delete(f"/api{path}"), status)


def _read(response, status):
    body = response.getvalue()
    assert response.status_code == status, body
    return json.loads(body) if body and response["Content-Type"].startswith("application/json") else body


def jsonl_file(name, rows):
    return SimpleUploadedFile(name, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
