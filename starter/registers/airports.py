"""Airports that have an IATA code, from airportsdata."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from newslink.models.kb.countries import COUNTRY_NAMES
from newslink.models.kb.facts import Facts
from newslink.models.text.names import name_key
from starter.dictionary import Dictionary
from starter.drafts import Catalog, Draft
from starter.gazetteer import Gazetteer
from starter.geography import plain_name

_VAGUE = frozenset({
    "airport", "international", "regional", "municipal", "county", "field", "air", "base", "force",
    "national", "airfield", "aerodrome", "de", "of", "the", "city", "executive", "memorial",
})  # fmt: skip
# The popularity from which an airport is known by its code.
_KNOWN_BY_CODE = 30_000


def _words(name: str) -> frozenset[str]:
    return frozenset(word for word in name_key(name).split() if len(word) > 1) - _VAGUE


class Airports:
    def __init__(self, sources: Path, catalog: Catalog, gazetteer: Gazetteer) -> None:
        self._catalog, self._gazetteer = catalog, gazetteer
        with (sources / "python/airportsdata/airports.csv").open(encoding="utf-8") as file:
            self._rows = [row for row in csv.DictReader(file) if row["iata"]]
        self._found: set[str] = set()
        self._unmatched: dict[str, list[Draft]] = defaultdict(list)

    def _facts(self, row: Mapping[str, str]) -> Facts:
        country = row["country"]
        names = (row["subd"], plain_name(row["subd"]))
        regions = (one for name in names for one in self._gazetteer.named(name))
        region = next((one.region for one in regions if one.country == country), None)
        return Facts(country, region, float(row["lat"]), float(row["lon"]), "airport")

    def merge(self, dictionary: Dictionary, titles_by_code: Mapping[str, str]) -> None:
        """`titles_by_code` has the article that a code leads to as the text of a link."""
        known = [draft for draft in self._catalog.drafts if draft.facts.kind == "airport"]
        by_word = defaultdict(list)
        for row in self._rows:
            for word in _words(f"{row['name']} {row['city']}"):
                by_word[word].append(row)
        coded = defaultdict(list)
        for row in self._rows:
            for code in (row["iata"], row["icao"]):
                coded[titles_by_code.get(code)].append(row)
        for draft in known:
            if row := self._identify(draft, by_word, coded.get(draft.ids[0], [])):
                draft.facts = draft.facts.over(self._facts(row))
                self._found.add(row["iata"])
                if draft.popularity >= _KNOWN_BY_CODE and not dictionary.is_common(row["iata"]):
                    draft.add_generic([row["iata"]])
            else:
                for word in _words(draft.name):
                    self._unmatched[word].append(draft)

    def _identify(
        self,
        draft: Draft,
        by_word: Mapping[str, list[dict[str, str]]],
        coded: list[dict[str, str]],
    ) -> dict[str, str] | None:
        def is_there(row: Mapping[str, str]) -> bool:
            region = self._facts(row).region
            return draft.facts.country in (None, row["country"]) and (
                not (region and draft.facts.region) or region == draft.facts.region
            )

        own = _words(draft.name)
        for row in coded:
            if own & _words(f"{row['name']} {row['city']}"):
                return row
        for name in (draft.name, *(draft.aliases if draft.is_listed else ())):
            words = _words(name)
            rows = [row for row in by_word.get(min(words, default=""), ()) if is_there(row)]
            same = [row for row in rows if name_key(row["name"]) == name_key(name)]
            alike = [
                row
                for row in rows
                if _words(row["name"]) <= words <= _words(f"{row['name']} {row['city']}")
                and (
                    "International" in name or "International" not in row["name"] or draft.is_listed
                )
            ]
            if len(same or alike) == 1:
                return (same or alike)[0]
        return None

    def unknown(self) -> Iterator[Draft]:
        """Those that no known airport could be."""
        for row in self._rows:
            name, country = row["name"], row["country"]
            rivals = (one for word in _words(name) for one in self._unmatched.get(word, ()))
            if row["iata"] in self._found or not re.fullmatch(r"[^/()]+ Airport", name):
                continue
            if self._catalog.named(name) or not _words(name) or country not in COUNTRY_NAMES:
                continue
            if not any(one.facts.country in (None, country) for one in rivals):
                within = ", ".join(filter(None, (row["city"], COUNTRY_NAMES[country])))
                yield Draft(
                    ids=[f"iata:{row['iata']}"],
                    name=name,
                    type="LOC",
                    description=f"airport in {within}",
                    popularity=8000 if "International" in name else 1000,
                    facts=self._facts(row),
                )
