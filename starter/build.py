"""Compiles the starter KB: `python -m starter.build FOLDER`, after `starter/fetch.sh FOLDER`."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import pyarrow as pa

from newslink.models.kb import KnowledgeBase, build_kb, resolve_kb
from newslink.models.kb.locations import STARTER
from newslink.models.kb.shipped import STARTER_SEGMENT
from starter.drafts import Catalog, read_lists
from starter.released import RELEASED_IDS, choose_ids, keep_released


def compile_catalog(sources: Path) -> Catalog:
    sys.path.append(str(sources / "python"))
    from starter.dictionary import Dictionary
    from starter.organizations import add_organizations
    from starter.places import Places

    catalog = Catalog()
    for draft in read_lists():
        catalog.add(draft)
    dictionary = Dictionary()
    places = Places(catalog, dictionary, sources / "conda/share/cartopy/shapefiles/natural_earth")
    places.add_all()
    dictionary.add_to(catalog)
    add_organizations(catalog, dictionary, sources / "package", places.countries)
    return catalog


def main(sources: Path) -> None:
    catalog = compile_catalog(sources)
    with KnowledgeBase.open(resolve_kb(STARTER)) as previous:
        keep_released(catalog, list(previous.records()))
    drafts = catalog.drafts
    ids = choose_ids(drafts, set(RELEASED_IDS.read_text(encoding="utf-8").splitlines()))
    fields = ("name", "type", "description", "popularity", "aliases", "wikipedia", "wikidata")
    with tempfile.TemporaryDirectory() as folder:
        entity_file = Path(folder, "starter.jsonl")
        with entity_file.open("w", encoding="utf-8") as file:
            for entity_id, draft in zip(ids, drafts, strict=True):
                row = {"id": entity_id} | {name: getattr(draft, name) for name in fields}
                print(json.dumps(row), file=file)
        build_kb([entity_file], Path(folder, "kb"))
        with KnowledgeBase.open(Path(folder, "kb")) as kb:
            packed = pa.Codec("zstd", 17).compress(kb.segments[0].path.read_bytes(), asbytes=True)
    STARTER_SEGMENT.write_bytes(packed)
    RELEASED_IDS.write_text("".join(f"{key}\n" for key in sorted(ids)), encoding="utf-8")
    print(f"{len(drafts):,} entities in {len(packed):,} bytes")
    print("By type:", dict(Counter(draft.type for draft in drafts)))
    print("Listed:", sum(draft.is_listed for draft in drafts))
    print("With a Wikidata id:", sum(draft.wikidata is not None for draft in drafts))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
