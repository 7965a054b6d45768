"""China's prefectures, counties and districts, from cpca."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pypinyin import lazy_pinyin, load_phrases_dict, load_single_dict

from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.text.names import name_key
from starter.dictionary import Dictionary
from starter.drafts import Catalog, Draft
from starter.geography import degrees_apart

_LEVEL = re.compile(r"(?<=..)(?:自治[州县旗]|地区|林区|新区|[市县区旗盟])$")
_ENGLISH_LEVELS = {
    "自治州": "Autonomous Prefecture", "自治县": "Autonomous County", "自治旗": "Autonomous Banner",
    "地区": "Prefecture", "新区": "New Area", "县": "County", "区": "District", "旗": "Banner",
    "盟": "League", "市": "",
}  # fmt: skip
_ENGLISH_LEVEL = re.compile(r" (county|district|city|prefecture|banner|league|new area)$")
_NOT_A_PLACE = re.compile("市辖区|直辖|群岛|^县$|^[城郊矿]区$")
_FURTHEST_DEGREES = 1.0

# Characters that are read otherwise in the names of places than in common words.
load_single_dict({ord(one[0]): one[1:] for one in ["长cháng", "都dū", "什shí", "勒lè", "圩xū"]})
_READINGS = {
    "朝阳": "cháo yáng", "闵行": "mǐn háng", "伽师": "jiā shī", "长子": "zhǎng zǐ",
    "称多": "chèn duō", "长治": "cháng zhì",
}  # fmt: skip
load_phrases_dict({name: [[one] for one in said.split()] for name, said in _READINGS.items()})


class Division(NamedTuple):
    code: str
    name: str
    stem: str
    """Without the word for its level."""
    level: str
    """In English; empty for a city."""
    romanized: str
    facts: Facts

    @property
    def is_prefecture(self) -> bool:
        return self.code.endswith("00")


class Districts:
    def __init__(self, sources: Path, catalog: Catalog) -> None:
        self._catalog = catalog
        path = sources / "python/cpca/resources/adcodes.csv"
        with path.open(encoding="utf-8") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: row["adcode"])
        self._peoples = path.with_name("56_nations.csv").read_text(encoding="utf-8").split()
        regions = {
            row["adcode"][:2]: self._region(row["name"])
            for row in rows
            if row["adcode"][2:6] == "0000" and row["adcode"] < "7"
        }
        self._divisions = {
            row["adcode"][:6]: self._division(row, regions[row["adcode"][:2]])
            for row in rows
            if row["adcode"][:2] in regions and row["adcode"][2:6] != "0000"
            if row["latitude"] and not _NOT_A_PLACE.search(row["name"])
        }
        self._by_name: dict[str, list[Division]] = defaultdict(list)
        self._by_spelling: dict[str, list[Division]] = defaultdict(list)
        for division in self._divisions.values():
            self._by_spelling[name_key(division.romanized)].append(division)
            for name in {division.name, division.stem}:
                self._by_name[name].append(division)
        self._owners: dict[str, Draft] = {}
        self._bearers: dict[str, list[Draft]] = defaultdict(list)

    def _region(self, name: str) -> str | None:
        found = (one.facts.region for one in self._catalog.named(name, name[:2]) if one.is_listed)
        return next(filter(None, found), None)

    def _division(self, row: dict[str, str], region: str | None) -> Division:
        name = row["name"]
        level = next((word for end, word in _ENGLISH_LEVELS.items() if name.endswith(end)), "")
        stem = _LEVEL.sub("", name)
        if "Autonomous" in level:
            peoples = "|".join(f"{one}?" if len(one) > 2 else one for one in self._peoples)
            stem = re.sub(f"(?<=..)(?:{peoples}|各族)+$", "", stem)
        syllables = lazy_pinyin(stem[:-1] if stem == name else stem, v_to_u=True)
        romanized = syllables[0] + "".join(
            f"'{one}" if one[0] in "aeo" else one for one in syllables[1:]
        )
        point = float(row["latitude"]), float(row["longitude"])
        facts = Facts("CN", region, *point, "district" if level else "city")
        return Division(row["adcode"][:6], name, stem, level, romanized.capitalize(), facts)

    def merge(self) -> None:
        """Gives facts to the known entities, and takes from them the names of other divisions."""
        candidates = self._catalog.named(*self._by_name)
        for division in self._divisions.values():
            name = f"{division.romanized} {division.level}"
            places = (division.facts.region, self._parent_name(division))
            candidates += self._catalog.named(*(f"{name}, {place}" for place in places))
            candidates += self._catalog.named(name) if division.level else ()
        for draft in sorted(dict.fromkeys(candidates), key=lambda one: -one.popularity):
            if draft.type in ("LOC", None) and (division := self._identify(draft)):
                owner = self._owners.setdefault(division.code, draft)
                self._bearers[division.code].append(draft)
                if not _is_there(draft, division):
                    draft.facts = NO_FACTS
                draft.type, draft.facts = "LOC", draft.facts.over(division.facts)
                self._drop_false_names(draft, division)
                if owner is draft:
                    self._catalog.add_names(draft, [division.name])
                    draft.add_generic([division.stem])

    def twins(self, untitled: Collection[Draft], tail: Collection[Draft]) -> dict[str, str]:
        """By the id of an entity that has no title, the tail's title for the same division."""
        ids = {draft.ids[0] for draft in untitled}
        found = {}
        for bearers in self._bearers.values():
            titles = [draft.ids[0] for draft in bearers if draft in tail]
            if titles and (twin := next((one for one in bearers if one.ids[0] in ids), None)):
                found[twin.ids[0]] = titles[0]
        return found

    def _parent_name(self, division: Division) -> str | None:
        parent = self._divisions.get(f"{division.code[:4]}00")
        if parent is None or parent is division:
            return division.facts.region
        owner = self._owners.get(parent.code)
        return owner.name.partition(",")[0] if owner else parent.romanized

    def _identify(self, draft: Draft) -> Division | None:
        if draft.facts.country not in ("CN", None) or draft.facts.kind == "first-level division":
            return None
        english = name_key(draft.name.partition(",")[0])
        level = found[1] if (found := _ENGLISH_LEVEL.search(english)) else ""
        squashed = _ENGLISH_LEVEL.sub("", english).replace(" ", "")
        keys = draft.keys
        named = list(dict.fromkeys(one for key in keys for one in self._by_name.get(key, ())))
        # A dictionary's entry is what its Chinese name says, however it is spelt in English.
        if level and not (named and draft.ids[0].startswith("cedict:")):
            named += [one for one in self._by_spelling.get(squashed, ()) if one not in named]
            # A title that names its city outweighs coordinates, which may be a namesake town's.
            city = draft.ids[0].partition(", ")[2]
            within = [one for one in named if city and self._parent_name(one) == city]
            if within := [one for one in within if name_key(one.romanized) == squashed]:
                return within[0]
        fitting = [one for one in named if _is_there(draft, one) and _is_level(level, one, keys)]
        spelled = [one for one in fitting if name_key(one.romanized) == squashed]
        # Kashgar and Hohhot are not pinyin, so their Chinese names must leave no doubt.
        in_full = [one for one in fitting if one.name in keys] or (fitting if level else [])
        # A listed city that bears the names of its prefecture and of its centre is the prefecture.
        if draft.is_listed and not level:
            in_full = [one for one in in_full if one.is_prefecture] or in_full
        if not spelled and len(in_full) == 1:
            is_chinese = draft.facts.country == "CN" or "Autonomous" in draft.name or level
            is_place = draft.facts.kind in ("city", "town", "district", None)
            # The wards of Japan and Korea are written with the same character.
            is_shared = not (draft.facts.country or level) and in_full[0].level == "District"
            return in_full[0] if is_chinese and is_place and not is_shared else None
        hints = f"{draft.ids[0].partition(',')[2]} {draft.description}"
        for is_better in (
            lambda one: (self._parent_name(one) or "?") in hints,
            lambda one: one.name in keys or one.stem in keys,
            lambda one: one.is_prefecture and not level,
            lambda one: not one.level and not level,
        ):
            spelled = list(filter(is_better, spelled)) or spelled
        if len(spelled) != 1:
            return None
        is_backed = (
            draft.facts.country or spelled[0].name in keys or (level and "," not in draft.name)
        )
        is_backed = is_backed or (self._parent_name(spelled[0]) or "?") in hints
        return spelled[0] if is_backed else None

    def _drop_false_names(self, draft: Draft, own: Division) -> None:
        def is_false(name: str) -> bool:
            key = name_key(name)
            others = self._by_name.get(key, ())
            is_full = any(one.name == key for one in others)
            is_within = any(one.code[:4] == own.code[:4] for one in others)
            return (is_full or is_within) and own not in others and key[:2] != own.name[:2]

        self._catalog.drop_names(draft, list(filter(is_false, draft.aliases)))

    def unknown(self, dictionary: Dictionary) -> Iterator[Draft]:
        """The divisions that `merge` found no entity for."""
        for division in self._divisions.values():
            if division.code not in self._owners:
                within = dict.fromkeys(
                    [self._parent_name(division), division.facts.region, "China"]
                )
                is_distinct = not dictionary.is_common(division.stem)
                is_free = is_distinct and not self._catalog.named(division.stem)
                # A namesake whose id is an article's title is the better known.
                namesakes = (self._owners.get(one.code) for one in self._by_name[division.name])
                ceilings = [
                    one.popularity // 8 for one in namesakes if one and ":" not in one.ids[0]
                ]
                yield Draft(
                    ids=[f"adcode:{division.code}"],
                    name=f"{division.romanized} {division.level}".strip(),
                    type="LOC",
                    description=f"{division.level.lower() or 'city'} in {', '.join(within)}",
                    popularity=min([80_000 if division.is_prefecture else 30_000, *ceilings]),
                    aliases=[division.name, *([division.stem] if is_free else [])],
                    generic=[] if is_free or division.stem == division.name else [division.stem],
                    facts=division.facts,
                )


def _is_there(draft: Draft, division: Division) -> bool:
    ours, theirs = draft.facts, division.facts
    if ours.region and ours.region != theirs.region:
        return False
    if ours.latitude is None or division.is_prefecture:
        return True
    return degrees_apart(ours, theirs) <= _FURTHEST_DEGREES


def _is_level(level: str, division: Division, keys: set[str]) -> bool:
    """Many counties have become districts or cities, but none has become its prefecture."""
    if level in ("county", "district", "banner"):
        return not division.is_prefecture or (division.name in keys and level == "county")
    return True
