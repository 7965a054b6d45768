"""Workload federation, on a mock of Google's token exchange (RFC 8693) and of one object."""

import json
import os
import uuid
from urllib.parse import parse_qs

import pytest

from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import UserError
from tests.integration.minio_server import proxy


def answer(request, _):
    if request.path == "/token":
        if parse_qs(request.content.decode())["subject_token"] != ["from-the-cluster"]:
            return 400, {}, b'{"error": "invalid_grant", "error_description": "Expired."}'
        return 200, {}, b'{"access_token": "exchanged", "expires_in": 3600}'
    if request.headers["Authorization"] != "Bearer exchanged":
        return 401, {}, b""
    headers = {"ETag": '"1"', "Last-Modified": "Tue, 05 Mar 2024 08:30:00 GMT"}
    return 200, headers, b"news"


@pytest.fixture
def token_file(tmp_path, monkeypatch):
    with proxy(None, answer) as port:
        settings = {
            "type": "external_account",
            "audience": "newslink-test",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": f"http://127.0.0.1:{port}/token",
            "credential_source": {"file": str(tmp_path / "token")},
        }
        (tmp_path / "credentials.json").write_text(json.dumps(settings))
        for name in [name for name in os.environ if name.startswith("GOOGLE_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "credentials.json"))
        monkeypatch.setenv("GOOGLE_BASE_URL", f"http://127.0.0.1:{port}")
        # A request for any other host would end at the mock too.
        for name in ("HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{port}")
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        yield tmp_path / "token"


def test_a_federated_identity_reads_a_bucket(token_file):
    token_file.write_text("from-the-cluster")
    assert BucketPath(f"gs://{uuid.uuid4().hex}", "a").read_bytes() == b"news"


def test_a_refused_exchange_is_one_line(token_file):
    token_file.write_text("stale")
    with pytest.raises(UserError, match=r"^cannot use .*invalid_grant: Expired[^\n]*$"):
        BucketPath(f"gs://{uuid.uuid4().hex}", "a").read_bytes()


def test_erasing_names_googles_soft_delete():
    note = BucketPath.parse("gs://news/out").retention_note()
    assert "on by default" in note and "gs://news --clear-soft-delete" in note
