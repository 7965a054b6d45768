"""Azure, on Azurite. A proxy adds the two things that Azure does and Azurite does not."""

import re
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

from newslink.models.core.buckets import BucketPath
from newslink.pipeline.store.verification import verify
from tests import outputs
from tests.integration.azurite_server import endpoint, require_azurite, running_azurite
from tests.integration.minio_server import proxy
from tests.pipeline.store.test_folder import write_up_to
from tests.release.stored import newslink

FOUR_RECORDS = {("s", position): 1 for position in range(4)}


@pytest.fixture(scope="module")
def azurite(tmp_path_factory):
    require_azurite()
    with running_azurite(tmp_path_factory.mktemp("azurite")) as server:
        yield server


@pytest.fixture
def container(azurite):
    return azurite.create_container()


def test_launch_writes_to_a_container(container, tiny_flags, tmp_path):
    news = outputs.write_json_lines(tmp_path / "a.jsonl", outputs.articles(5))
    flags = ["--runner", "DirectRunner", "--input", news, "--output", container, *tiny_flags]
    newslink("launch", *flags)
    assert sorted(outputs.positions(container).values()) == [1] * 5


def test_no_part_is_lost_to_a_copy_that_is_still_pending(azurite, container, monkeypatch):
    def answer(request, forward):
        if "x-ms-copy-source" in request.headers:
            return 202, {"x-ms-copy-status": "pending", "ETag": '"1"'}, b""
        return forward()

    with proxy(azurite, answer) as port:
        monkeypatch.setenv("AZURE_STORAGE_ENDPOINT", endpoint(port))
        write_up_to(container, 4)
        assert outputs.positions(container) == FOUR_RECORDS
        assert verify(container).problems == []


class HierarchicalNamespace:
    """A blob's folders are made with it, are listed, and go only if they are deleted when empty."""

    def __init__(self):
        self.paths = set()

    def __call__(self, request, forward):
        url = urlsplit(request.path)
        query = parse_qs(url.query)
        batched = re.findall(r"DELETE (\S+)", request.content.decode(errors="replace"))
        for path in map(_key, [url.path] if request.command == "DELETE" else batched):
            if not any(path in other.parents for other in self.paths):
                self.paths.discard(path)
        status, headers, body = forward()
        if request.command == "PUT" and status < 300:
            self.paths |= {_key(url.path), *_key(url.path).parents[:-1]}
        if "delimiter" in query:
            prefix = PurePosixPath(query.get("prefix", [""])[0])
            emptied = [p for p in self.paths if p.parent == prefix and f">{p}".encode() not in body]
            listed = "".join(f"<BlobPrefix><Name>{path}/</Name></BlobPrefix>" for path in emptied)
            body = body.replace(b"<Blobs/>", b"<Blobs></Blobs>")
            body = body.replace(b"</Blobs>", f"{listed}</Blobs>".encode())
            headers.pop("Content-Length", None)
        return status, headers, body


def _key(path):
    """Without the account and the container."""
    return PurePosixPath(*unquote(path).split("/")[3:])


def test_no_staging_folder_is_left_in_a_hierarchical_namespace(azurite, container, monkeypatch):
    namespace = HierarchicalNamespace()
    with proxy(azurite, namespace) as port:
        monkeypatch.setenv("AZURE_STORAGE_ENDPOINT", endpoint(port))
        write_up_to(container, 4)
        assert outputs.positions(container) == FOUR_RECORDS
        assert PurePosixPath("_staging") in namespace.paths
        assert (BucketPath.parse(container) / "_staging").names() == []
