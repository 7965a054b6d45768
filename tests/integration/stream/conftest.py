import contextlib
import itertools

import pytest

from tests import crashes, outputs
from tests.integration.kafka_broker import running_broker
from tests.integration.maven import require_java
from tests.integration.stream_crashes import as_messages, stream_command


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    require_java()
    with running_broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


class Stream:
    """A topic of two partitions, an output folder, and the command between them."""

    def __init__(self, broker, folder, model_flags):
        self.topic = broker.create_topic(partitions=2)
        self.output = folder / "out"
        self._broker = broker
        self._log = folder / "log"
        self._model_flags = model_flags
        self._seeds = itertools.count()

    def send(self, count, partition=0, topic=None, **producer):
        """Returns the ids of the articles."""
        articles = list(outputs.articles(count, seed=next(self._seeds)))
        self._broker.send(topic or self.topic, as_messages(articles), partition, **producer)
        return [article["id"] for article in articles]

    @contextlib.contextmanager
    def running(self, *flags, prepare=None):
        self._log.write_text("")
        command = stream_command(self._broker, self.topic, self.output, *self._model_flags, *flags)
        process = crashes.start(command, log=self._log, prepare=prepare)
        try:
            yield process
        finally:
            process.kill()
            process.join()

    def catch_up(self, *flags, status=0, prepare=None):
        with self.running("--until-caught-up", *flags, prepare=prepare) as process:
            assert crashes.finish(process, timeout=120) == status, self.log()
        assert "Traceback" not in self.log() or status == 1
        return self.log()

    def log(self):
        return self._log.read_text()

    def ids(self):
        if not (self.output / "documents").exists():
            return []
        return sorted(row["doc_id"] for row in outputs.rows(self.output, "documents", ["doc_id"]))

    def rejects(self):
        return outputs.rows(self.output, "rejects")

    def files(self):
        return sorted(path for path in self.output.rglob("*") if path.is_file())


@pytest.fixture
def stream(broker, tmp_path, tiny_flags):
    return Stream(broker, tmp_path, tiny_flags)
