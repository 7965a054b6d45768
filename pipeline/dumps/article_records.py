"""Turns the rows of the joined tables into a KB's records."""

from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow.parquet as pq

from newslink.models.kb import KnowledgeBase
from newslink.models.kb.countries import COUNTRY_NAMES
from newslink.models.kb.entities import Alias, Curation, EntityRecord, merge_records
from newslink.models.kb.facts import Facts, unpack_facts
from newslink.models.kb.priors import PROMINENT, with_counts
from newslink.models.kb.taxonomy import kind_of
from newslink.models.text.names import name_key

_EMPTY = Curation(), ()


def read_joined(path: Path, earlier: KnowledgeBase) -> Iterator[EntityRecord]:
    with pq.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(2000):
            columns = (column.to_pylist() for column in batch.columns)
            for row in zip(*columns, strict=True):
                packed, latitude, longitude, country, texts, counts, vouched, is_earlier = row[7:]
                facts = unpack_facts(packed)
                if row[2] == "ORG" and (kind := kind_of("ORG", row[3], row[1])):
                    # Its name may tell more than its description: "Ministry of Defence".
                    facts = facts._replace(kind=kind)
                if latitude is not None and row[2] != "PER":
                    facts = _placed(facts, latitude, longitude, country)
                aliases = tuple(map(Alias, texts, counts)) if texts else ()
                record = EntityRecord._make((*row[:7], 0, (), aliases, *_EMPTY, facts, False))
                if is_earlier:
                    (known,) = earlier.find("id", record.id)
                    record = _merged(known, record, vouched or ())
                    record = record if earlier.counts_all_names else with_counts(record)
                yield record


def _placed(facts: Facts, latitude: float, longitude: float, country: str | None) -> Facts:
    country = facts.country or (country if country in COUNTRY_NAMES else None)
    return Facts(country, facts.region, latitude, longitude, *facts[4:])


def _merged(known: EntityRecord, article: EntityRecord, vouched: Collection[str]) -> EntityRecord:
    """Its facts stay, and so do its counts, unless they are guesses that the tables improve on.

    `vouched` are the names whose counts come from readers' clicks, or from a primary topic.
    """
    if not article.aliases:
        return known._replace(
            popularity=article.popularity,
            wikipedia=article.wikipedia or known.wikipedia,
            wikidata=article.wikidata or known.wikidata,
        )
    is_guessed = not known.is_own and (known.popularity or 0) < PROMINENT
    replaced = set(map(name_key, vouched)) if is_guessed else ()
    # A segment adds up the counts of a name's spellings, so only one source's may stay.
    aliases, counted = [], set()
    for alias in known.aliases:
        if alias.count is not None and (key := name_key(alias.text)) not in replaced:
            counted.add(key)
        aliases.append(alias._replace(count=None) if alias.count and key in replaced else alias)
    added = tuple(alias for alias in article.aliases if name_key(alias.text) not in counted)
    return merge_records(
        known._replace(popularity=None, aliases=tuple(aliases)),
        article._replace(aliases=added, facts=known.facts.over(article.facts)),
    )
