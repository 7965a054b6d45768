"""A packed segment answers as an SQLite one does."""

import contextlib
import random

import pyarrow.parquet as pq
import pytest

from newslink.models.core.errors import UserError
from newslink.models.kb import KnowledgeBase, long_tail, packed_writer, shipped
from newslink.models.kb.entities import Alias, Curation, EntityRecord, without_qualifier
from newslink.models.kb.facts import Facts
from newslink.models.kb.packed_segment import PackedSegment
from newslink.models.kb.packed_writer import table_of, write_packed_segment
from newslink.models.kb.segment import Segment, write_segment
from newslink.models.kb.versions import publish, writing
from newslink.models.text.names import name_key

WORDS = ["Port", "PORT", "St.", "O'Hare", "São", "A&B", "北京", "市長", "of", "-", "New  York", "7"]


def random_records(rng, count):
    def phrase():
        return " ".join(rng.sample(WORDS, rng.randint(1, 3))) + rng.choice(
            ["", "", " (band)", " x"]
        )

    records = []
    for number in range(count):
        name = phrase()
        texts = dict.fromkeys(
            [without_qualifier(name), *(phrase() for _ in range(rng.randrange(3)))]
        )
        facts = Facts(rng.choice([None, "BR"]), None, -1.25, 3.0, None, rng.choice([None, -44]))
        records.append(
            EntityRecord(
                f"E{number}",
                name,
                rng.choice([None, "LOC"]),
                rng.choice([None, phrase()]),
                float(rng.randint(1, 5)),
                rng.choice([None, f"E{number}", f"E{number + 1}"]),
                rng.choice([None, "Q1"]),
                aliases=tuple(Alias(text, rng.choice([None, 0.5, 2.0])) for text in texts),
                curation=Curation(former_ids=rng.choice([(), (f"old{number}",)])),
                facts=rng.choice([Facts(), facts, facts._replace(cik="7")]),
            )
        )
    return sorted(records, key=lambda one: (-one.popularity, one.id))


@pytest.mark.parametrize("seed", range(8))
def test_every_look_up_gives_the_same(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(packed_writer, "_ENTITIES_AT_ONCE", 70)
    rng = random.Random(seed)
    records = random_records(rng, rng.choice([1, 300, 300]))
    write_segment(tmp_path / "plain", records)
    write_packed_segment(tmp_path / "packed", table_of(rng.sample(records, len(records))))
    with (
        contextlib.closing(Segment(tmp_path / "plain")) as plain,
        contextlib.closing(PackedSegment(tmp_path / "packed")) as packed,
    ):
        assert list(packed.records()) == records
        assert list(packed.corrected()) == list(plain.corrected())
        assert packed.ids_in_any_case("e0") == ["E0"]
        names = {alias.text for one in records for alias in (*one.aliases, Alias(one.name))}
        for key in {"absent", "", *map(name_key, names)}:
            assert packed.matches(key, 5) == plain.matches(key, 5), key
            assert packed.containing(key, 5) == plain.containing(key, 5), key
        for value in ("E0", "E1", "E7", "Q1", "7", "absent"):
            assert packed.get(value) == plain.get(value)
            for column in ("id", "wikipedia", "wikidata", "cik"):
                assert packed.find(column, value) == plain.find(column, value)


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    with writing(tmp_path / "kb") as scratch:
        segment = scratch / "segment.safetensors"
        write_packed_segment(segment, table_of(random_records(random.Random(0), 5)))
        segment.write_bytes(segment.read_bytes()[:-9])
        publish(tmp_path / "kb", [], segment, "0a")
    with pytest.raises(UserError, match="is damaged"):
        KnowledgeBase.open(tmp_path / "kb")


def test_the_tail_read_by_columns_is_the_tail_read_by_rows():
    tail, amendments = (pq.read_table(path) for path in (shipped.LONG_TAIL, shipped.AMENDMENTS))
    chosen = random.Random(0).sample(range(len(tail)), 3_000)
    table = tail.take(chosen)
    for name in set(amendments.column_names) - {"added", "generic", "dropped"}:
        table = table.append_column(name, amendments[name].take(chosen))
    for name in ("added", "generic", "dropped"):
        table = table.append_column(name, [[None] * len(chosen)])
    by_rows = table_of([long_tail.tail_record(*row) for row in long_tail._rows(table)])
    assert long_tail._plain_entities(table).to_pylist() == by_rows.to_pylist()
