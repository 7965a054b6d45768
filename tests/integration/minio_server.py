"""A real MinIO on loopback, and a proxy that makes it misbehave.

Clients always get static keys and an endpoint, so that none looks for a cloud's metadata service.
"""

import contextlib
import http.client
import os
import shutil
import subprocess
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.integration.maven import free_ports

USER, PASSWORD = "newslink-test", "newslink-test-password"


def require_minio():
    """Skips the test without MinIO; fails it instead under CI=true."""
    if not shutil.which("minio"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs minio on PATH; conda-forge has it as minio-server")


def client_environment(port):
    return {
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "NO_PROXY": "127.0.0.1",
    }


class Minio:
    def __init__(self, folder):
        [self.port] = free_ports(1)
        self._data = Path(folder, "data")
        self._data.mkdir(parents=True)
        self._log = Path(folder, "minio.log")

    def start(self):
        settings = {
            "MINIO_ROOT_USER": USER,
            "MINIO_ROOT_PASSWORD": PASSWORD,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "HOME": str(self._data.parent),
            "PATH": os.environ["PATH"],
        }
        command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self._data]
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(command, env=settings, stdout=log, stderr=log)
        deadline = time.monotonic() + 120
        while not self._is_ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"MinIO did not start:\n{self._log.read_text()}")
            time.sleep(0.1)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def create_bucket(self):
        """Returns its URL. On one drive, a bucket is a folder."""
        name = f"news-{uuid.uuid4().hex[:12]}"
        (self._data / name).mkdir()
        return f"s3://{name}"

    def _is_ready(self):
        with (
            contextlib.suppress(OSError),
            contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection,
        ):
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        return False


@contextlib.contextmanager
def running_minio(folder):
    """Points this process, and those that `crashes.start` starts, at a new server."""
    server = Minio(folder)
    server.start()
    try:
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("AWS_")]:
                patch.delenv(name)
            for name, value in client_environment(server.port).items():
                patch.setenv(name, value)
            yield server
    finally:
        server.kill()


@contextlib.contextmanager
def proxy(server, answer):
    """Gives its port. `answer(request, forward)` returns a status, headers and a body."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            content = self.content = self.rfile.read(int(self.headers.get("Content-Length", 0)))

            def forward():
                with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as to:
                    to.request(self.command, self.path, content, dict(self.headers))
                    response = to.getresponse()
                    headers = {name.title(): each for name, each in response.headers.items()}
                    return response.status, headers, response.read()

            status, headers, body = answer(self, forward)
            headers.pop("Transfer-Encoding", None)
            self.send_response_only(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield listening.server_port
        finally:
            listening.shutdown()
