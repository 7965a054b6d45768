"""Articles through a real Kafka broker, with a crash on the way. Run it with `make demo-stream`."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow.dataset as ds

from tests.integration.kafka_broker import running_broker
from tests.integration.maven import missing_tools

ROOT = Path(__file__).resolve().parents[1]
ARTICLES = Path("examples/articles.jsonl")
DEMO = Path("out/demo-stream")
TABLES = DEMO / "tables"


def rows(table: str) -> list[dict[str, Any]]:
    return ds.dataset(TABLES / table).to_table().to_pylist() if (TABLES / table).exists() else []


@contextlib.contextmanager
def newslink(arguments: Sequence[str]) -> Iterator[subprocess.Popen[bytes]]:
    print(f"\n$ newslink {shlex.join(arguments)}", flush=True)
    with subprocess.Popen([sys.executable, "-m", "newslink.pipeline", *arguments]) as process:
        try:
            yield process
        finally:
            process.terminate()


def show_when_read(offset: int, stream: subprocess.Popen[bytes]) -> None:
    started = time.monotonic()
    while not (
        found := [r for r in rows("documents") + rows("rejects") if r["position"] == offset]
    ):
        if stream.poll() is not None:
            sys.exit(stream.returncode or 1)
        time.sleep(0.1)
    row = found[0]
    print(f"  offset {offset}, after {time.monotonic() - started:.1f} s: ", end="")
    if "reason" in row:
        print(f"rejected as {row['reason']}", flush=True)
        return
    mentions = [each for each in rows("mentions") if each["record_id"] == row["record_id"]]
    names = sorted({each["entity_name"] or f"{each['surface']} (unlinked)" for each in mentions})
    print(f"{row['title']}\n      {'; '.join(names)}", flush=True)


def main() -> None:
    if missing := missing_tools():
        sys.exit(f"This demo runs Apache Kafka, which needs {' and '.join(missing)} on PATH.")
    os.chdir(ROOT)
    shutil.rmtree(DEMO, ignore_errors=True)
    messages = [*ARTICLES.read_bytes().splitlines(), b"This is not JSON."]
    half = len(messages) // 2

    print("Starting Apache Kafka on loopback. The first time, Maven downloads it.", flush=True)
    with running_broker((DEMO / "kafka").resolve()) as broker:
        topic = broker.create_topic("news")
        command = ["stream", "--brokers", broker.address, "--topic", topic]
        command += ["--output", str(TABLES), *sys.argv[1:]]
        with newslink(command) as stream:
            for message in messages[:half]:
                show_when_read(broker.send(topic, [message])[0], stream)
            print("\nSending the other messages, and killing the stream with SIGKILL.")
            offsets = broker.send(topic, messages[half:])
            stream.kill()
        with newslink(command) as stream:
            for offset in offsets:
                show_when_read(offset, stream)

    positions = [row["position"] for row in rows("documents") + rows("rejects")]
    lost = len(set(range(len(messages))) - set(positions))
    doubled = len(positions) - len(set(positions))
    print(f"\n{len(messages)} messages sent, {lost} lost, {doubled} doubled. See {TABLES}/.")
    sys.exit(1 if lost or doubled else 0)


if __name__ == "__main__":
    main()
