"""Microsoft's emulator of Azure Blob Storage, on loopback and with a static key."""

import base64
import contextlib
import hmac
import os
import shutil
import socket
import subprocess
import time
import uuid
from urllib.parse import urlencode

import pytest
import requests

from tests.integration.maven import free_ports

ACCOUNT, KEY = "newslink", b"newslink-test-key"


def require_azurite():
    """Skips the test without Azurite; fails it instead under CI=true."""
    if not shutil.which("azurite-blob"):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("needs azurite-blob on PATH; npm has it as azurite")


def endpoint(port):
    return f"http://127.0.0.1:{port}/{ACCOUNT}"


class Azurite:
    def __init__(self, port):
        self.port = port

    def create_container(self):
        """Returns its URL. obstore cannot make one, so this signs an account's SAS."""
        name = f"news-{uuid.uuid4().hex[:12]}"
        grant = {"sp": "cw", "ss": "b", "srt": "c", "se": "2099-01-01", "sv": "2019-12-12"}
        signed = "{}\n{sp}\n{ss}\n{srt}\n\n{se}\n\n\n{sv}\n".format(ACCOUNT, **grant)
        signature = base64.b64encode(hmac.digest(KEY, signed.encode(), "sha256"))
        query = urlencode({"restype": "container", **grant, "sig": signature})
        requests.put(f"{endpoint(self.port)}/{name}?{query}", timeout=120).raise_for_status()
        return f"az://{name}"


@contextlib.contextmanager
def running_azurite(folder):
    """Points this process at a new server."""
    [port], key = free_ports(1), base64.b64encode(KEY).decode()
    command = ["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", str(port), "--silent"]
    command += ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck"]
    settings = {"PATH": os.environ["PATH"], "AZURITE_ACCOUNTS": f"{ACCOUNT}:{key}"}
    process = subprocess.Popen(command, env=settings, cwd=folder)
    try:
        deadline = time.monotonic() + 120
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, "Azurite did not start"
            time.sleep(0.1)
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("AZURE_")]:
                patch.delenv(name)
            patch.setenv("AZURE_STORAGE_ACCOUNT_NAME", ACCOUNT)
            patch.setenv("AZURE_STORAGE_ACCOUNT_KEY", key)
            patch.setenv("AZURE_STORAGE_ENDPOINT", endpoint(port))
            patch.setenv("NO_PROXY", "127.0.0.1")
            yield Azurite(port)
    finally:
        process.kill()
        process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
