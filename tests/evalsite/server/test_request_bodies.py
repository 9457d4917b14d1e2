"""Only somebody with an account can have the server write a request to disk."""

import json
import tempfile

import pytest
from django.db import OperationalError
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from evalsite.accounts import people
from evalsite.accounts.tokens import create_token
from evalsite.server import request_bodies
from judging.models import Batch, Upload
from tests.support.api import jsonl_file
from tests.support.web_servers import ask

CSRF = "x" * 32


@pytest.fixture
def send(web_server, monkeypatch):
    """Upload a megabyte. Return the response, and whether a temporary file was made."""

    def note(*arguments, make=tempfile._mkstemp_inner, **options):
        made.append(arguments)
        return make(*arguments, **options)

    def upload(path, chunked=False, **headers):
        rows = [{"prompt": f"{n} " + "q" * 10_000, "answer_a": "A", "answer_b": "B"} for n in range(100)]
        field = "files" if path.startswith("/api/") else "file"
        form = {"name": "large", field: jsonl_file("large.jsonl", rows), "csrfmiddlewaretoken": CSRF}
        body = encode_multipart(BOUNDARY, form)
        headers["Content-Type"] = MULTIPART_CONTENT
        return ask(web_server, "POST", path, iter([body]) if chunked else body, **headers).getresponse(), bool(made)

    made = []
    monkeypatch.setattr(tempfile, "_O_TMPFILE_WORKS", False)
    monkeypatch.setattr(tempfile, "_mkstemp_inner", note)
    return upload


@pytest.mark.parametrize("chunked", [False, True])
def test_a_strangers_body_is_dropped_and_gets_the_usual_refusal(send, admin, viewer, chunked):
    gone = create_token(viewer, "old")
    people.set_active(viewer, False)
    for path, headers, status in [
        ("/api/uploads", {}, 401),
        ("/api/uploads", {"token": "evalsite_wrong"}, 401),
        ("/api/uploads", {"token": gone}, 401),
        ("/upload/", {"Cookie": f"sessionid={'x' * 32}; csrftoken={CSRF}"}, 403),
        ("/login/", {"Cookie": f"csrftoken={CSRF}"}, 403),
    ]:
        response, spooled = send(path, chunked, **headers)
        assert (response.status, spooled) == (status, False)


@pytest.mark.parametrize("chunked", [False, True])
def test_a_tokens_body_arrives_whole(send, admin, chunked):
    response, spooled = send("/api/uploads", chunked, Authorization=f"bearer  {create_token(admin, 'test')}")
    assert (response.status, json.load(response)["state"], spooled) == (201, "done", True)
    assert Batch.objects.get().item_count == 100


def test_a_sessions_body_arrives(send, admin_client):
    response, _spooled = send("/upload/", Cookie=f"sessionid={admin_client.session.session_key}; csrftoken={CSRF}")
    assert (response.status, Upload.objects.count()) == (302, 1)


def test_a_sender_who_cannot_be_looked_up_is_not_taken_to_have_sent_nothing(send, admin, monkeypatch):
    def fail(*_headers):
        raise OperationalError

    monkeypatch.setattr(request_bodies, "is_known_sender", fail)
    response, spooled = send("/api/uploads", token=create_token(admin, "test"))
    assert (response.status, spooled) == (500, False)
