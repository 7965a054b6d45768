"""Compiles the newer titles: `python -m starter.world.newer FOLDER`, after `amend`."""

import argparse
import gc
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.models.kb import KnowledgeBase, resolve_kb
from newslink.models.kb.entities import EntityRecord
from newslink.models.kb.packed import BARE_POPULARITY
from newslink.models.kb.shipped import NEWER
from newslink.models.kb.taxonomy import kind_of
from newslink.models.text.names import name_key
from starter.packing import write_table
from starter.world.name_model import NameModel
from starter.world.newer_titles import folded, read_newer_titles
from starter.world.tables import Tables
from starter.world.vocabulary import MINOR, common_words

_PERSONAL = re.compile(r"[a-z][a-z'.-]*(?: [a-z][a-z'.-]*)? [a-z][a-z'-]*[a-z](?: [js]r\.)?")
_PLAIN = re.compile(r"[a-z\d][a-z\d'.&-]*(?: [a-z\d'.&-]+){1,2}")
# Heads that leave no doubt of a title's type, of kinds that news names.
_HEADS = {
    "ORG": re.compile(
        r" (?:party|university|airlines|airways|f\.c\.|fc|inc\.|corporation|technologies|holdings"
        r"|pharmaceuticals|therapeutics|foundation|institute|bank|police|brigades?|group|agency"
        r"|authority|association|council|commission|committee|movement|forces?|front|alliance"
        r"|federation|union|college|industries|systems|energy|motors|media|news|capital|partners"
        r"|army|guard|exchange|company|network|coalition|congress|services?)$"
        r"|^(?:fc|university of|bank of|ministry of) "
    ),
    "LOC": re.compile(
        r" (?:airport|stadium|arena|hospital|province|governorate|air base|district|county|regency"
        r"|municipality|region|prison|museum|dam|canal|mine|mosque|resort|zoo|gallery|cent(?:er|re)"
        r"|valley|island|beach|square|palace|hotel|tower)$"
    ),
    "MISC": re.compile(r"^(?:hurricane|typhoon|cyclone) [a-z]+$| (?:act|festival|awards?|prize)$"),
}


class Spellings:
    """Each word's commonest capitals in the known names."""

    def __init__(self, names: Iterable[str]) -> None:
        uses: dict[str, Counter[str]] = defaultdict(Counter)
        for name in names:
            if name.isascii():
                for word in name.split()[1:]:
                    uses[word.lower()][word] += 1
        self._usual = {word: found.most_common(1)[0][0] for word, found in uses.items()}

    def of(self, title: str, *, is_person: bool) -> str:
        words = title.split()
        spelled = []
        for place, word in enumerate(words):
            usual = self._usual.get(word) or re.sub(r"^mc(.)", r"mc|\1", word).title()
            usual = usual.replace("|", "").replace("'S", "'s")
            is_particle = word in MINOR and 0 < place < len(words) - 1
            if is_person and usual.isupper() and "." not in word and word.strip("i"):
                usual = usual.title()
            is_capital = place == 0 or (is_person and not is_particle and "-" not in word[:3])
            spelled.append(usual[0].upper() + usual[1:] if is_capital else usual)
        return " ".join(spelled)


def choose(
    titles: Collection[str], records: Iterable[EntityRecord], common: Collection[str], least: float
) -> dict[str, str]:
    """The type by name, of the titles that no known entity has among its names."""
    known: dict[str, bool] = {}
    taken, names = set(), []
    for record in records:
        taken.update(name_key(alias.text) for alias in record.aliases)
        names.append(record.name)
        if record.type:
            known.setdefault(folded(record.name), record.type == "PER")
    new = {
        key: title
        for title in sorted(titles)
        if " " in title and (key := name_key(title)) not in taken
    }
    model, spellings = NameModel(known, list(new.values()), common), Spellings(names)
    chosen = {}
    for title in new.values():
        entity_type = next((name for name, head in _HEADS.items() if head.search(title)), None)
        if entity_type:
            # "Political party" and "mass shooting" are no names.
            is_named = any(word not in common for word in title.split()[:-1] if "." not in word)
            if _PLAIN.fullmatch(title) and (is_named or title.startswith(("fc ", "university "))):
                chosen[spellings.of(title, is_person=False)] = entity_type
        elif _PERSONAL.fullmatch(title) and model.chance(title) >= least:
            chosen[spellings.of(title, is_person=True)] = "PER"
    return chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", type=Path)
    parser.add_argument("--least", type=float, default=0.9, help="chance that a title is a person")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.sources / "python"))
    from starter.dictionary import Dictionary

    gc.disable()  # Millions of objects live to the end, and would be scanned again and again.
    common = common_words(Tables(arguments.sources / "wikidict"), Dictionary().is_common)
    with KnowledgeBase.open(resolve_kb(None)) as world:
        earlier = (one for one in world.records() if one.popularity != BARE_POPULARITY)
        chosen = choose(read_newer_titles(arguments.sources), earlier, common, arguments.least)
    # A name is its entity's id, so one that has been shipped stays as it is.
    shipped = pq.read_table(NEWER).to_pydict()
    known = set(map(name_key, shipped["name"]))
    chosen = {name: its_type for name, its_type in chosen.items() if name_key(name) not in known}
    chosen |= dict(zip(shipped["name"], shipped["type"], strict=True))
    names = sorted(chosen)
    columns = {
        "name": names,
        "type": [chosen[name] for name in names],
        "kind": pa.array([kind_of(chosen[name], None, name) for name in names], pa.string()),
    }
    write_table(pa.table(columns), NEWER, sorted_by="name")
    print(f"{len(names):,} entities in {NEWER.stat().st_size:,} bytes")
    print("By type:", dict(Counter(columns["type"])))


if __name__ == "__main__":
    main()
