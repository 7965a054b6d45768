"""Compiles what later sources say of the long tail: `python -m starter.world.amend FOLDER`.

The tail's titles are released ids, so its file stays as it is, and the changes go beside it.
"""

import gc
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.long_tail import Amendment, TailRow, read_pairs, tail_record
from newslink.models.kb.packed import read_records
from newslink.models.kb.shipped import (
    AMENDMENTS,
    FOUND_TITLES,
    LONG_TAIL,
    REGISTERED,
    STARTER_ENTITIES,
    TITLES,
)
from newslink.models.text.names import name_key
from starter.drafts import Catalog, Draft
from starter.gazetteer import Gazetteer
from starter.generic_names import GenericNames
from starter.geography import Geography
from starter.packing import join_names, write_amendments, write_entities, write_table
from starter.towns import Towns
from starter.world.false_names import drop_false_names, drop_names_of_far_places
from starter.world.link_texts import LinkTexts
from starter.world.newer_titles import read_newer_titles, read_redirect_names
from starter.world.renames import new_title
from starter.world.tables import Tables
from starter.world.untitled import is_titled_by_name


def _draft(record: EntityRecord) -> Draft:
    return Draft(
        ids=[record.id],
        name=record.name,
        type=record.type,
        description=record.description or "",
        popularity=record.popularity or 0,
        aliases=[alias.text for alias in record.aliases if alias.text != record.name],
        facts=record.facts,
    )


class World:
    """The starter and the tail as drafts, which the later sources change in place."""

    def __init__(self) -> None:
        self.catalog = Catalog()
        self._starter = {one.id: one for one in read_records(STARTER_ENTITIES, counted=False)}
        by_title = {}
        for record in self._starter.values():
            draft = self.catalog.add(_draft(record))
            draft.wikipedia = record.wikipedia
            by_title[record.wikipedia] = draft
        self.starter = list(self.catalog.drafts)
        self.tail: list[Draft] = []
        """Those that the starter lacks. The title is the id."""
        self.rows: list[tuple[EntityRecord, Draft]] = []
        titles = read_pairs(TITLES)
        table = pq.read_table(LONG_TAIL)
        for row in map(TailRow, *(table[name].to_pylist() for name in TailRow._fields)):
            record = tail_record(row, Amendment())
            if row.starter_id:
                known = self.catalog.by_id[row.starter_id]
            else:
                known = by_title.get(titles.get(row.title, row.title))
            if known:
                self.catalog.add_names(known, [alias.text for alias in record.aliases])
                known.ids.append(row.title)
            else:
                self.tail.append(self.catalog.add(_draft(record)))
            self.rows.append((record, known or self.tail[-1]))
        self._names = {draft: set(draft.aliases) for draft in self.starter}

    def listed_names(self, draft: Draft) -> list[str]:
        return [alias.text for alias in self._starter[draft.ids[0]].aliases]

    def amendment(self, record: EntityRecord, draft: Draft, new_title: str | None) -> Amendment:
        """How the draft differs from the row that it was made of."""
        had = [alias.text for alias in record.aliases]
        has = {draft.name, *draft.aliases}
        keys = None if has.issuperset(had) else draft.keys
        dropped = [name for name in had[1:] if keys and name_key(name) not in keys]
        listed = self._starter.get(draft.ids[0])
        earlier = self._names[draft] if listed else had
        facts = draft.facts
        if listed:
            pairs = zip(draft.facts, listed.facts, strict=True)
            facts = Facts._make(new if old is None else None for new, old in pairs)
        return Amendment(
            draft.type if draft.type != record.type and not listed else None,
            new_title,
            join_names(name for name in draft.aliases if name not in earlier),
            None if listed else join_names(draft.generic),
            join_names(dropped),
            facts if any(value is not None for value in facts) else NO_FACTS,
        )


def main(sources: Path) -> None:
    sys.path.append(str(sources / "python"))
    from starter.dictionary import Dictionary
    from starter.registers.airports import Airports
    from starter.registers.companies import Companies
    from starter.registers.districts import Districts
    from starter.world.facts import TailFacts

    gc.disable()  # Millions of objects live to the end, and would be scanned again and again.
    world, dictionary = World(), Dictionary()
    catalog, texts = world.catalog, LinkTexts(Tables(sources / "wikidict"))
    gazetteer, geography = Gazetteer(world.starter), Geography(sources)
    geography.adopt_names(draft.facts for draft in world.starter)
    tail_facts = TailFacts(gazetteer, Towns(geography.towns()), texts, catalog.drafts)
    generic_names = GenericNames(gazetteer, world.starter)
    for draft in sorted(world.tail, key=lambda draft: -draft.popularity):
        tail_facts.fill(draft)
        generic_names.add_to(draft)

    for draft in world.tail:
        drop_false_names(draft, catalog)
        drop_names_of_far_places(draft, catalog)
    for draft in world.starter:
        drop_names_of_far_places(draft, catalog, world.listed_names(draft))
    titles, redirects = read_newer_titles(sources), read_redirect_names(sources)
    moved = {draft: new_title(draft, catalog, titles, redirects) for draft in world.tail}

    districts = Districts(sources, catalog)
    districts.merge()
    airports = Airports(sources, catalog, gazetteer)
    airports.merge(dictionary, texts.titles_by_code)
    companies = Companies(sources, catalog, dictionary)
    companies.merge(texts.titles_by_code)
    new = [*districts.unknown(dictionary), *airports.unknown(), *companies.unknown()]
    write_entities({draft.ids[0]: draft for draft in new}, REGISTERED)

    # An entity that a row of the tail is joined to has that row's title among its ids.
    untitled = [draft for draft in world.starter if not draft.wikipedia and len(draft.ids) == 1]
    found = {
        draft.ids[0]: draft.name
        for draft in (*untitled, *map(catalog.add, new))
        if is_titled_by_name(draft, catalog, titles, dictionary.is_common)
    }
    found |= districts.twins(untitled, set(world.tail))
    columns = {"id": sorted(found), "title": [found[key] for key in sorted(found)]}
    write_table(pa.table(columns), FOUND_TITLES, sorted_by="id")

    amendments = [world.amendment(record, draft, moved.get(draft)) for record, draft in world.rows]
    write_amendments(amendments, AMENDMENTS)
    print(f"{AMENDMENTS.stat().st_size:,} bytes of amendments")
    print(
        "Changes:",
        {
            name: sum(map(bool, values))
            for name, values in zip(
                Amendment._fields[:-1], zip(*amendments, strict=True), strict=False
            )
        },
    )
    print("Facts:", dict(Counter(name for one in amendments for name in one.facts.known())))
    print(f"{len(found):,} entities were given a title")
    print("New:", dict(Counter(draft.ids[0].partition(":")[0] for draft in new)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
