"""Runs Java services from Maven Central. Each has a pom.xml under jvm/ that names its jars."""

import functools
import hashlib
import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import pytest

POMS = Path(__file__).parent / "jvm"
# Short-lived services start sooner, and leave more CPU to the tests, without the optimizing JIT.
LIGHT_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true")
_BUILD_CLASSPATH = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath"


def missing_tools() -> list[str]:
    return [tool for tool in ("java", "mvn") if shutil.which(tool) is None]


def require_java() -> None:
    """Skips the test without Java and Maven; fails it instead under CI=true."""
    if missing := missing_tools():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"needs {' and '.join(missing)} on PATH")


@functools.cache
def classpath(service: str) -> str:
    """The jars of jvm/SERVICE/pom.xml, downloaded on first use."""
    pom = POMS / service / "pom.xml"
    listing = pom.parent / "target" / hashlib.sha256(pom.read_bytes()).hexdigest()[:16]
    if not listing.exists() or not all(map(os.path.exists, listing.read_text().split(os.pathsep))):
        maven = subprocess.run(
            ["mvn", "-B", "-q", "-f", pom, _BUILD_CLASSPATH, f"-Dmdep.outputFile={listing}"],
            env={**os.environ, "MAVEN_OPTS": " ".join([os.getenv("MAVEN_OPTS", ""), *LIGHT_JVM])},
            capture_output=True,
            text=True,
        )
        if maven.returncode:
            raise RuntimeError(f"Maven could not resolve {pom}:\n{maven.stdout}{maven.stderr}")
    return listing.read_text()


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [held.getsockname()[1] for held in sockets]
    for held in sockets:
        held.close()
    return ports


class Jvm:
    """A Java process, started at once, that appends its output to `log`."""

    def __init__(
        self,
        service: str,
        main_class: str,
        arguments: Sequence[str | Path] = (),
        *,
        log: Path,
        jvm_options: Sequence[str] = ("-Xmx512m",),
    ) -> None:
        self.log = log
        with log.open("ab") as output:
            self.process = subprocess.Popen(
                ["java", *LIGHT_JVM, *jvm_options, main_class, *arguments],
                env={**os.environ, "CLASSPATH": classpath(service)},
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def wait_for_port(self, port: int, timeout: float = 120) -> None:
        deadline = time.monotonic() + timeout
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return
            time.sleep(0.2)
        self.kill()
        raise RuntimeError(f"nothing listens on port {port}:\n{self.log_tail()}")

    def finish(self) -> None:
        """Waits for a tool that ends by itself."""
        if self.process.wait():
            raise RuntimeError(f"Java ended with {self.process.returncode}:\n{self.log_tail()}")

    def kill(self) -> None:
        """Ends the process and any that it started."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def log_tail(self) -> str:
        return self.log.read_text(errors="replace")[-4000:]
