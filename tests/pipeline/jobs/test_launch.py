"""`newslink launch` on Beam's local runner. Dataflow, Flink and KafkaIO are not here."""

import pytest

from newslink.models import UserError
from newslink.pipeline.cli import build_app
from tests import outputs


def newslink(*arguments):
    build_app()(list(map(str, arguments)), standalone_mode=False)


def test_files_give_the_rows_that_run_gives_and_a_second_launch_adds_nothing(tmp_path, tiny_flags):
    file = outputs.write_json_lines(tmp_path / "a.jsonl", outputs.articles(20, null_every=10))
    launched, run = tmp_path / "launched", tmp_path / "run"
    launch = ["launch", "--runner", "DirectRunner", "--input", file, "--output", launched]
    newslink(*launch, *tiny_flags)
    newslink("run", file, "--output", run, *tiny_flags)

    assert outputs.contents(launched) == outputs.contents(run)
    newslink("export", launched, "--format", "parquet", "--output", tmp_path / "graph")
    assert list((tmp_path / "graph").rglob("*.parquet"))
    newslink(*launch, *tiny_flags)
    assert set(outputs.positions(launched).values()) == {1}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--topic", "news"], "either --input, or --brokers and --topic"),
        (["--topic", "news", "--brokers", "127.0.0.1:1"], "cannot run KafkaIO"),
    ],
)
def test_a_mistake_leaves_nothing(tmp_path, flags, cause):
    with pytest.raises(UserError, match=cause):
        newslink("launch", "--runner", "DirectRunner", "--output", tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()
