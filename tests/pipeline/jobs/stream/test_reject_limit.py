import pytest

from newslink.models.core.errors import UserError
from newslink.pipeline.jobs.stream.reject_limit import RejectLimit
from newslink.transforms.sources.kafka.messages import Message
from newslink.transforms.sources.kafka.units import MessageParser
from newslink.transforms.sources.options import InputOptions

VALUES = {".": b'{"text": "a"}', "x": b'{"words": "a"}', "-": None}


def check(*batches, topic="news", sources=None):
    """Each batch is seen by a new process, as after a restart."""
    sources = sources or {}
    for batch in batches:
        messages = [Message(topic, 0, at, None, VALUES[kind]) for at, kind in enumerate(batch)]
        limit = RejectLimit(MessageParser(InputOptions(), id_from_key=False), 0.5)
        sources |= limit.check(messages, sources)
    return sources


@pytest.mark.parametrize(
    "batches",
    [
        ["x" * 19],
        ["x" * 30 + "." * 200],
        ["." * 50, "x" * 50, "." * 50],
        [".x" * 300],
        ["-" * 300 + "x"],
    ],
    ids=range(5),
)
def test_a_few_bad_messages_and_any_tombstones_pass(batches):
    [state] = check(*batches).values()
    assert 0 < len(state.notes["outcomes"]) <= 100


@pytest.mark.parametrize(
    "batches",
    [["x" * 20], ["x"] * 20, ["." * 500, *["x"] * 51], ["." * 200 + "x" * 51 + "." * 200]],
    ids=range(4),
)
def test_most_of_a_stretch_stops_the_stream_however_it_arrives(batches):
    with pytest.raises(UserError, match=r"kafka:news/0:\d+ \(no_text: no text under"):
        check(*batches)


def test_a_good_topic_hides_no_bad_one():
    with pytest.raises(UserError, match="20 of 20"):
        check("x" * 20, topic="other", sources=check("." * 100))
