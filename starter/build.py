"""Compiles the starter KB: `python -m starter.build FOLDER`, after `starter/fetch.sh FOLDER`."""

import sys
from collections import Counter
from pathlib import Path

from newslink.models.kb.packed import read_records
from newslink.models.kb.shipped import STARTER_ENTITIES
from starter.drafts import Catalog, read_lists
from starter.facts import add_facts
from starter.generic_names import GenericNames
from starter.geography import Geography
from starter.packing import write_entities
from starter.released import RELEASED_IDS, choose_ids, keep_released


def compile_catalog(sources: Path) -> Catalog:
    sys.path.append(str(sources / "python"))
    from starter.dictionary import Dictionary
    from starter.organizations import add_organizations
    from starter.places import Places
    from starter.registers.airports import Airports
    from starter.registers.companies import Companies
    from starter.registers.districts import Districts

    catalog = Catalog()
    for draft in read_lists():
        catalog.add(draft)
    dictionary, geography = Dictionary(), Geography(sources)
    natural_earth = sources / "conda/share/cartopy/shapefiles/natural_earth"
    places = Places(catalog, dictionary, geography, natural_earth)
    places.add_all()
    dictionary.add_to(catalog)
    add_organizations(catalog, dictionary, sources / "package", places.countries)
    keep_released(catalog, read_records(STARTER_ENTITIES, counted=False))
    gazetteer = add_facts(catalog, geography)
    generic_names = GenericNames(gazetteer, catalog.drafts)
    for draft in catalog.drafts:
        generic_names.add_to(draft)
    Districts(sources, catalog).merge()
    Airports(sources, catalog, gazetteer).merge(dictionary, {})
    Companies(sources, catalog, dictionary).merge({})
    return catalog


def main(sources: Path) -> None:
    drafts = compile_catalog(sources).drafts
    released = RELEASED_IDS.read_text(encoding="utf-8").splitlines()
    ids = choose_ids(drafts, set(released))
    write_entities(dict(zip(ids, drafts, strict=True)), STARTER_ENTITIES)
    # New ids go last, so that each release's are a prefix of the file.
    released += sorted(set(ids).difference(released))
    RELEASED_IDS.write_text("".join(f"{key}\n" for key in released), encoding="utf-8")
    print(f"{len(drafts):,} entities in {STARTER_ENTITIES.stat().st_size:,} bytes")
    print("By type:", dict(Counter(draft.type for draft in drafts)))
    print("Listed:", sum(draft.is_listed for draft in drafts))
    print("With a Wikidata id:", sum(draft.wikidata is not None for draft in drafts))
    print("Facts:", dict(Counter(name for draft in drafts for name in draft.facts.known())))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
