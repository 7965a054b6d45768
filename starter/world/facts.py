"""Infers the facts of the long tail's entities from titles, link texts and GeoNames."""

import re
from collections import Counter
from collections.abc import Sequence

from pypinyin import lazy_pinyin

from newslink.models.kb.descriptions import read_description
from newslink.models.kb.facts import NO_FACTS, Facts
from newslink.models.kb.taxonomy import kind_of
from newslink.models.text.names import has_han, name_key
from starter.drafts import Draft
from starter.facts import NATIONAL_KINDS
from starter.gazetteer import COUNTRY, DIVISION, LISTED, OTHER, Gazetteer
from starter.geography import Town
from starter.towns import Towns, largest_by_far
from starter.world.link_texts import LinkTexts

_MONARCH = re.compile(r"^(?:Prince|Princess|Emperor|Empress|King|Queen) .* of |^\w+ [IVX]+ of ")
_SHIP = re.compile(r"^(USS|USNS|USCGC|HMS|HMAS|HMCS|HMNZS|RMS|SS|MV|MS) [A-Z]")
_NAVIES = {"USS": "US", "USNS": "US", "USCGC": "US", "HMAS": "AU", "HMCS": "CA", "HMNZS": "NZ"}
_STORM = re.compile(r"^(?:Hurricane|Typhoon|Cyclone|Tropical Storm) [A-Z]\w+$")
_CLUB = re.compile(r"^(?:1\. )?(?:A?FC|FK|NK|CF|PFC|[FC]\.[CF]\.) ")
# Such a body's name says where it is. That of a firm or a school may be anyone's.
_NAMED_FOR_A_PLACE = re.compile(
    rf"{NATIONAL_KINDS.pattern}|team|club|police|university|airport|sports body|airline"
)
_NOT_AT_HOME = re.compile(
    r"^(?:American|British|French|German|English|Irish|Scottish) (?:University|College)|Embassy"
    r"|\b(?:to|and|in|for|against)\b.* [A-Z]|–"
)
_IN_TOWNS_NAMES = ("town", "city", "park", "body of water", None)


class TailFacts:
    def __init__(
        self, gazetteer: Gazetteer, towns: Towns, texts: LinkTexts, drafts: Sequence[Draft]
    ) -> None:
        self._gazetteer, self._towns, self._texts = gazetteer, towns, texts
        self._geonames = {draft.facts.geonames for draft in drafts}
        self._personal_names = Counter(
            word for draft in drafts if draft.type == "PER" for word in draft.name.split()
        )

    def fill(self, draft: Draft) -> None:
        """An entity that had no type may get one."""
        title = draft.ids[0]
        name, qualifier = self._split(title, draft.name)
        if draft.type == "PER":
            draft.facts = self._of_person(draft, qualifier)
            return
        if draft.type in ("LOC", None) and (town := self._town(draft, name, qualifier)):
            is_new = town.facts.geonames not in self._geonames
            self._geonames.add(town.facts.geonames)
            draft.type, draft.facts = (
                "LOC",
                town.facts._replace(geonames=town.facts.geonames if is_new else None),
            )
            return
        if draft.type is None and not qualifier and self._is_person(draft):
            draft.type = "PER"
            draft.facts = self._of_person(draft, qualifier)
            return
        kind = self._kind(draft, name, qualifier)
        draft.facts = self._place(draft, name, qualifier, kind)._replace(kind=kind)
        if draft.type == "LOC" and draft.facts.country:
            draft.facts = draft.facts.over(self._towns.seat_of(name, draft.facts))

    def _split(self, title: str, name: str) -> tuple[str, str]:
        if name != title:
            return name, title[len(name) + 2 : -1]
        first, _, rest = title.partition(", ")
        return (first, rest) if self._gazetteer.named(title.rpartition(", ")[2]) else (title, "")

    def _is_person(self, draft: Draft) -> bool:
        words = draft.name.split()
        if not 2 <= len(words) <= 4 or "The" in words:
            return False
        if not (self._personal_names[words[0]] > 2 or self._personal_names[words[-1]] > 2):
            return False
        has_role = any(self._texts.people.get(draft.ids[0], ()))
        _, died = self._texts.years.get(draft.ids[0], (None, None))
        return bool(has_role or died) and all(word[0].isupper() or len(word) < 4 for word in words)

    def _of_person(self, draft: Draft, qualifier: str) -> Facts:
        title = draft.ids[0]
        country, kind = self._texts.people.get(title, (None, None))
        born, died = self._texts.years.get(title, (None, None))
        facts = self._gazetteer.locate(qualifier, DIVISION)
        if _MONARCH.match(title):
            realm = title.partition(" of ")[2]
            facts, kind = self._gazetteer.locate(realm, COUNTRY), "royal"
        if not facts.country and not country and _is_pinyin(draft):
            country = "CN"
        dated = read_description(f"player ({qualifier})").facts if qualifier else NO_FACTS
        return facts._replace(
            country=facts.country or country,
            kind=kind_of("PER", draft.description) or kind,
            birth_year=dated.birth_year or born,
            death_year=dated.death_year or (None if dated.birth_year else died),
        )

    def _hints(self, text: str) -> list[Facts]:
        """Every place that a qualifier such as `Georgia` or `Cook County, Illinois` may mean."""
        places = self._gazetteer.named(text.rpartition(", ")[2])
        if any(place.level <= DIVISION for place in places):
            places = [place for place in places if place.level <= DIVISION]
        if ", " in text and places and places[0].level == COUNTRY:
            return [self._gazetteer.locate(text, country=places[0].country)]
        return [Facts(place.country, place.region) for place in places]

    def _town(self, draft: Draft, name: str, qualifier: str) -> Town | None:
        # Falls Church and Little River are towns, if the title says where.
        is_placed = ", " in draft.ids[0] and not name.endswith(
            (" County", " Township", " District")
        )
        if not is_placed and kind_of("LOC", None, name) not in _IN_TOWNS_NAMES:
            return None
        if qualifier not in ("", "town", "city", "village", "municipality", "commune"):
            return self._towns.within(name, self._hints(qualifier))
        for text in self._texts.places.get(draft.ids[0], ()):
            if hints := self._hints(text):
                return self._towns.within(name, hints) if hints[0].country != "US" else None
        # Every American town's title names its state, and a village has few links.
        town = largest_by_far(self._towns.named(name))
        if (
            town is None
            or town.facts.country == "US"
            or len(name) < 5
            or draft.ids[0] in self._texts.people
        ):
            return None
        is_modest = draft.popularity <= max(8200, 2 * town.population)
        is_personal = self._personal_names[name] > 1 and town.population < 20_000
        return town if is_modest and not is_personal else None

    def _kind(self, draft: Draft, name: str, qualifier: str) -> str | None:
        if _SHIP.match(name) and draft.type in ("MISC", None) and (qualifier or draft.type):
            draft.type = "MISC"
            return "ship"
        if _STORM.match(name) and ", " not in draft.ids[0]:
            draft.type = "MISC"
            return "storm"
        sport = self._texts.sports.get(draft.ids[0], "")
        description = draft.description or ""
        if draft.type == "ORG" and description == "sports club":
            return kind_of("ORG", f"{'football' if _CLUB.match(name) else sport} club", name)
        if sport and draft.type in ("ORG", None) and self._is_named_as_team(name):
            kind = kind_of("ORG", f"{sport} team")
            # Football is another game in North America, and a college's teams play many.
            is_unsure = sport == "football" and self._place(draft, name, "", kind).country in (
                "US", "CA", "AU", "IE",
            )  # fmt: skip
            draft.type = "ORG"
            return "sports team" if is_unsure else kind
        is_own_words = description.startswith(("place in ", "of ")) or " in " in description
        kind = kind_of(draft.type, None if is_own_words else description, name)
        is_vague = kind in ("country", "territory", "city", "town") or (
            kind == "government body" and not self._gazetteer.mentions(draft.ids[0], DIVISION)
        )
        return None if is_vague else kind

    def _is_named_as_team(self, name: str) -> bool:
        """A place and a nickname."""
        mentions = self._gazetteer.mentions(name)
        if not mentions or mentions[0].start or mentions[0].places[0].level == COUNTRY:
            return False
        nickname = name[mentions[0].end :]
        has_head = any(kind_of(one, None, name) for one in ("ORG", "LOC", "MISC"))
        is_plural = re.fullmatch(r"(?: [A-Z0-9]\w+){1,2}(?:s|x|United)", nickname)
        return bool(is_plural) and not has_head and not nickname.endswith((" Sports", " Series"))

    def _place(self, draft: Draft, name: str, qualifier: str, kind: str | None) -> Facts:
        gazetteer = self._gazetteer
        if kind == "ship":
            return Facts(_NAVIES.get(name.split()[0]))
        if hints := qualifier and self._hints(qualifier):
            if draft.type is None and not draft.ids[0].endswith(")"):
                draft.type = "LOC"
            return hints[0] if len(set(hints)) == 1 else gazetteer.locate(qualifier)
        if qualifier and (place := gazetteer.locate(qualifier, DIVISION)).country:
            return place if draft.type != "MISC" else Facts(place.country)
        if draft.type in ("LOC", "ORG"):
            found = {
                hints[0]
                for text in self._texts.places.get(draft.ids[0], ())
                if len(hints := self._hints(text)) == 1
            }
            if len({place.country for place in found}) == 1:
                regions = {place.region for place in found} - {None}
                return Facts(found.pop().country, regions.pop() if len(regions) == 1 else None)
        if not kind or not _NAMED_FOR_A_PLACE.search(kind) or _NOT_AT_HOME.search(name):
            return NO_FACTS
        lowest = OTHER if re.search("team|club|airport", kind) else LISTED
        mentions = [
            one
            for one in gazetteer.mentions(name, DIVISION if kind == "armed forces" else lowest)
            # Lincoln and Washington have given their names to things all over.
            if "team" in kind
            or "club" in kind
            or one.places[0].level <= DIVISION
            or self._personal_names[name[one.start : one.end]] < 10
        ]
        countries = {place.country for one in mentions for place in one.places}
        # America has a town for nearly every British one, and few of the football clubs.
        if len(countries) != 1 or (countries == {"US"} and "F.C." in name):
            return NO_FACTS
        return gazetteer.locate(name, lowest, country=countries.pop())


def _is_pinyin(draft: Draft) -> bool:
    """Whether a person's title is the mainland's spelling of a Chinese name."""
    squashed = name_key(draft.name).replace(" ", "")
    return (
        len(draft.name.split()) == 2
        and "-" not in draft.name
        and any(
            has_han(name)
            and len(name) <= 3
            and "".join(lazy_pinyin(name)).replace("v", "u") == squashed
            for name in draft.aliases
        )
    )
