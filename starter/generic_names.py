"""Short names that many entities share, so that only an article's setting can tie one to them."""

import re
from collections.abc import Iterable, Iterator

from newslink.models.kb.countries import COUNTRY_BY_ADJECTIVE, COUNTRY_BY_NAME, COUNTRY_NAMES
from newslink.models.text.names import has_han, name_key
from starter.drafts import Draft
from starter.facts import NATIONAL_KINDS
from starter.gazetteer import COUNTRY, Gazetteer

_BY_KIND = {
    "foreign ministry": "Foreign Ministry;Ministry of Foreign Affairs;外交部",
    "defence ministry": "Defence Ministry;Defense Ministry;Ministry of Defence;"
    "Ministry of Defense;国防部",
    "finance ministry": "Finance Ministry;Ministry of Finance;财政部",
    "interior ministry": "Interior Ministry;Ministry of the Interior;Ministry of Interior;内政部",
    "justice ministry": "Justice Ministry;Ministry of Justice;司法部",
    "health ministry": "Health Ministry;Ministry of Health;卫生部",
    "central bank": "Central Bank;央行;中央银行",
    "supreme court": "Supreme Court;最高法院",
}
_BY_WORDS = {
    "senate": "Senate;参议院",
    "house of representatives": "House;House of Representatives;众议院",
    "chamber of deputies": "Chamber of Deputies;众议院",
    "national assembly": "National Assembly;国民议会",
    "congress": "Congress",
    "treasury": "Treasury",
    "constitutional court": "Constitutional Court;宪法法院",
    "navy": "Navy;海军",
    "air force": "Air Force;空军",
}
_PARLIAMENT = "Parliament;议会;国会"
# What a short name leaves out.
_SHORTENED = {
    "ship": re.compile(r"^(?:[A-Z]{2,5}|\w+ (?:aircraft carrier|cruiser|destroyer|frigate)) "),
    "storm": re.compile(r"^(?:Hurricane|Typhoon|Cyclone|(?:Tropical )?Storm) |^(?:飓风|台风)"),
    "airport": re.compile(r"(?: International| National| Intercontinental)? Airport$"),
    "company": re.compile(r"(?:,? (?:Inc|Corporation|Corp|& Co|Ltd|Limited|plc|LLC|AG|SE)\.?)+$"),
}
_KNOWN_IN_SHORT = 5000
_ROYAL_TITLE = re.compile(r"\b(?:crown prince|king|queen|princess|prince|emperor|empress|sultan)\b")
_CLUB_WORDS = re.compile(
    r"\b(?:United|City|Town|County|Athletic|Club|Football|Cricket|Rugby|Hockey|Basketball|Real"
    r"|Sporting|team|de|[A-Z.]{2,})(?:\b|$)|\d"
)


class GenericNames:
    def __init__(self, gazetteer: Gazetteer, drafts: Iterable[Draft]) -> None:
        self._gazetteer = gazetteer
        self._chinese = {
            draft.facts.country: next(filter(has_han, draft.aliases), "")
            for draft in drafts
            if draft.is_listed
            and draft.facts.kind in ("country", "territory")
            and draft.name in COUNTRY_BY_NAME
        }
        self._adjectives = {code: word for word, code in reversed(COUNTRY_BY_ADJECTIVE.items())}

    def add_to(self, draft: Draft) -> None:
        if draft.facts.kind:
            draft.add_generic(self._names(draft, draft.facts.kind))

    def _names(self, draft: Draft, kind: str) -> Iterable[str]:
        if kind == "country":
            return [name[0] for name in draft.aliases if has_han(name)][:1]
        if kind in _SHORTENED:
            return _shortened(draft, kind) if draft.popularity >= _KNOWN_IN_SHORT else ()
        if kind == "royal":
            return _of_royal(draft) if draft.is_listed else ()
        if draft.type != "ORG" or not draft.facts.country:
            return ()
        if kind.endswith((" team", " club")):
            return self._of_team(draft)
        is_national = NATIONAL_KINDS.search(kind) or kind == "police"
        return self._of_body(draft) if is_national and not draft.facts.region else ()

    def _of_body(self, draft: Draft) -> Iterator[str]:
        kind, country = draft.facts.kind or "", draft.facts.country or ""
        bare = self._without_country(draft.name, country)
        # "Bank of Japan" is never "Bank", and a minor body's bare name is only a phrase.
        if bare and (" " in bare or kind in ("legislature", "armed forces")) and draft.is_listed:
            yield bare
        if chinese := self._chinese.get(country):
            rests = (name[len(chinese) :] for name in draft.aliases if name.startswith(chinese))
            yield from (rest for rest in rests if len(rest) > 1 and rest not in ("政府", "银行"))
        names = _BY_KIND.get(kind, "").split(";")
        if kind in ("legislature", "finance ministry", "court", "armed forces"):
            key = name_key(bare or draft.name).removeprefix("royal ")
            for words, more in _BY_WORDS.items():
                if key == words or (draft.is_listed and key.endswith(f" {words}")):
                    names += more.split(";")
        is_senate = "senate" in name_key(draft.name) or "upper house" in draft.description
        if kind == "legislature" and not is_senate and (draft.is_listed or bare):
            names += _PARLIAMENT.split(";")
        for name in filter(None, names):
            yield name
            if has_han(name):
                yield self._chinese.get(country, "") + name
            elif " " in name or name in ("Parliament", "Senate"):
                yield f"{self._adjectives.get(country, COUNTRY_NAMES.get(country))} {name}"

    def _without_country(self, name: str, country: str) -> str | None:
        for mention in self._gazetteer.mentions(name, COUNTRY):
            if mention.places[0].country == country:
                if mention.start == 0:
                    return name[mention.end :].strip()
                if mention.end == len(name):
                    return re.sub(
                        r" (?:of|for)(?: the)?(?: Republic of)? $", "", name[: mention.start]
                    )
        return None

    def _of_team(self, draft: Draft) -> Iterator[str]:
        country = draft.facts.country
        mentions = [
            one
            for one in self._gazetteer.mentions(draft.name)
            if any(place.country == country for place in one.places)
        ]
        if (draft.facts.kind or "").startswith("national "):
            if not re.search(r"under|U-?\d\d|\b[AB]\b|Olympic|beach|futsal|sevens", draft.name):
                yield re.split(r" (?:men's|women's|national|cricket|rugby)\b", draft.name)[0]
                if not draft.facts.region and self._chinese.get(country):
                    yield from (self._chinese[country], f"{self._chinese[country]}队")
            return
        for mention in mentions:
            if mention.places[0].level != COUNTRY:
                yield draft.name[mention.start : mention.end]
                nickname = draft.name[mention.end :].strip()
                if (
                    mention.start == 0
                    and nickname[:1].isupper()
                    and not _CLUB_WORDS.search(nickname)
                ):
                    yield nickname
        home = draft.description.partition(" in ")[2] if draft.is_listed else ""
        for mention in self._gazetteer.mentions(home)[:1]:
            if mention.places[0].level != COUNTRY:
                yield home[mention.start : mention.end]


def _shortened(draft: Draft, kind: str) -> Iterator[str]:
    for name in (draft.name, *(draft.aliases if draft.is_listed else ())):
        short = _SHORTENED[kind].sub("", name)
        if short != name:
            yield short
            if kind == "airport" and " " in short and draft.is_listed:
                yield short.rpartition(" ")[2]


def _of_royal(draft: Draft) -> Iterator[str]:
    """`Charles` and `King Charles`."""
    words = draft.name.partition(",")[0].split()
    given = next((word for word in words if not _ROYAL_TITLE.match(word.lower())), None)
    if given and (title := _ROYAL_TITLE.search(draft.description.lower())):
        yield from (given, f"{title[0].title()} {given}")
