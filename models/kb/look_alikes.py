"""Finds the earlier entities that a user's entity may be, and scores each from 0 to 1."""

import re
from collections.abc import Iterator, Sequence

from newslink.models.kb.company_names import split_legal_form
from newslink.models.kb.descriptions import read_description
from newslink.models.kb.entities import Entity, EntityRecord, register_ids, without_qualifier
from newslink.models.kb.facts import Facts
from newslink.models.kb.knowledge_base import KnowledgeBase
from newslink.models.kb.news_names import countries_of, news_names
from newslink.models.languages.legal_forms import without_legal_form
from newslink.models.text.names import name_key

_MATCHES_A_NAME = 10
_MOST_ALIASES = 50
_LEAST_SCORE = 0.2
# What the names give, before type and facts are weighed.
_SAME_NAME, _NAME_IS_ALIAS, _NAME_AND_TRADE, _WEAK = 0.6, 0.5, 0.4, 0.15
_DISTINCT_TYPES = {"PER", "ORG", "LOC"}
# The press drops these from a company's name: Uber Technologies.
_TRADES = {
    "airlines", "airways", "brands", "communications", "electronics", "enterprises", "industries",
    "motor", "motors", "oil", "pharmaceuticals", "platforms", "stores", "systems", "technologies",
    "technology", "wholesale", "worldwide",
}  # fmt: skip
# Companies of any country are registered in these.
_SEATS = {"BM", "CW", "GG", "IM", "JE", "KY", "LU", "MH", "VG"}
_CRAFT = {"ship", "aircraft"}
_BUSINESS = re.compile("company|bank|airline|.* team|.* club")


def score_look_alikes(
    record: EntityRecord, earlier: Sequence[KnowledgeBase], *, by_parts: bool
) -> dict[str, float]:
    """By id, the likeliest first. `by_parts` also searches within names, which is slower."""
    named: dict[Entity, float] = {}
    for kb in earlier:
        for other, score in _namesakes(kb, record, by_parts):
            if other.id != record.id:
                named[other] = max(score, named.get(other, 0))
    # Samsung Electronics is not Samsung, if the KB has both.
    best = max(named.values(), default=0)
    named |= {other: _WEAK for other in named if best > named[other] == _NAME_AND_TRADE}
    bearers = [other for other in named if other.type == record.type and named[other] > _WEAK]
    if len(bearers) > 1:
        bearers = [other for other in bearers if not _is_registered(other, earlier)]
    # A company that only shares a name is more often the best known one; a person, none of them.
    leader = max(bearers, key=lambda one: one.popularity or 0, default=None)
    is_person = record.type == "PER"
    scores = {}
    for other, score in named.items():
        if not are_distinct(record, other):
            is_doubtful = other in bearers and (len(bearers) > 1 if is_person else other != leader)
            scores[other.id] = round(min(1, score + _weigh_facts(record, other, is_doubtful)), 2)
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return {other: score for other, score in ranked if score >= _LEAST_SCORE}


def _is_registered(entity: Entity, earlier: Sequence[KnowledgeBase]) -> bool:
    return any(register_ids(record) for kb in earlier for record in kb.find("id", entity.id))


def bare_key(name: str) -> str:
    return without_legal_form(name_key(without_qualifier(name)))


def _namesakes(
    kb: KnowledgeBase, record: EntityRecord, by_parts: bool
) -> Iterator[tuple[Entity, float]]:
    """One's name is the other's name or alias. A shared alias, like a surname, is too weak."""
    written = name_key(without_qualifier(record.name))
    own = [written, bare_key(record.name), *map(name_key, news_names(record, record.name))]
    aliases = [
        key
        for alias in record.aliases[:_MOST_ALIASES]
        for name in (alias.text, *news_names(record, alias.text))
        for key in (name_key(name), bare_key(name))
    ]
    for key in dict.fromkeys([*own, *aliases]):
        bare = without_legal_form(key)
        found = [match.entity for match in kb.matches(key, _MATCHES_A_NAME)]
        if by_parts:
            # "Acme" is a part of the name "Acme Ltd", and need not be its alias.
            found += [e for e in kb.containing(bare, _MATCHES_A_NAME) if bare_key(e.name) == bare]
        for other in found:
            if bare_key(other.name) == bare:
                yield other, _SAME_NAME if key in own else _NAME_IS_ALIAS
            elif key in own:
                # What is left of "Delta LLC" is a short name of many others.
                yield other, _NAME_IS_ALIAS if key == written or _is_long(key) else _WEAK
        stem, _, last = key.rpartition(" ")
        if key in own and stem and record.type != "PER":
            for other, *_ in kb.matches(stem, _MATCHES_A_NAME):
                if other.type == "ORG" and bare_key(other.name) == stem:
                    yield other, _NAME_AND_TRADE if last in _TRADES else _WEAK
    if record.facts.ticker:
        yield from ((old.entity(), _WEAK) for old in kb.find("ticker", record.facts.ticker))


def _is_long(key: str) -> bool:
    return " " in key or not key.isascii()


def _facts(entity: Entity | EntityRecord) -> Facts:
    return entity.facts.over(read_description(entity.description).facts)


def are_distinct(record: EntityRecord, other: Entity) -> bool:
    """Whether types, identifiers or years of birth show that they are two."""
    own, theirs = record.facts, other.facts
    pairs = [
        (record.wikidata, other.wikidata),
        (record.wikipedia, other.wikipedia),
        (own.cik, theirs.cik),
        (own.lei, theirs.lei),
        (own.geonames, theirs.geonames),
    ]
    born, other_born = _facts(record).birth_year, _facts(other).birth_year
    return (
        have_distinct_types(record, other)
        or any(one and another and one != another for one, another in pairs)
        or (born is not None and other_born is not None and abs(born - other_born) > 1)
    )


def have_distinct_types(record: EntityRecord, other: Entity) -> bool:
    if record.facts.kind in _CRAFT and other.type in _DISTINCT_TYPES:
        return True
    return len({record.type, other.type} & _DISTINCT_TYPES) == 2


def _weigh_facts(record: EntityRecord, other: Entity, is_doubtful: bool) -> float:
    own, theirs = _facts(record), _facts(other)
    countries = countries_of(record) or ({own.country} if own.country else set())
    if record.type == "ORG":
        countries -= _SEATS
    same_country = theirs.country in countries
    same_year = own.birth_year is not None and theirs.birth_year is not None
    weight = 0.2 * same_country + 0.25 * same_year
    if record.type and record.type == other.type:
        weight += 0.1
    if own.kind and own.kind == theirs.kind:
        weight += 0.05
    if countries and theirs.country and not same_country:
        weight -= 0.35
    elif (
        is_doubtful
        and (countries or own.birth_year or register_ids(record))
        and not (same_country or same_year)
    ):
        weight -= 0.25
    if register_ids(record):
        # A register's entry is just what it says: no film, and not a firm of another legal form.
        forms, other_forms = (split_legal_form(one.name).forms for one in (record, other))
        is_other_form = forms and other_forms and not forms & other_forms
        is_other_type = record.type and other.type and record.type != other.type
        is_other_craft = own.kind in _CRAFT and theirs.kind != own.kind
        is_no_business = theirs.kind == "band" or (
            own.cik and not _may_have_shares(other.name, theirs.kind)
        )
        if is_other_form or is_other_type or is_other_craft or is_no_business:
            weight -= 0.3
        elif record.type == "ORG" and _may_be_anything(other):
            weight -= 0.15
    return weight


def _may_have_shares(name: str, kind: str | None) -> bool:
    """A paper's owner may bear its name, but many a "Star" or "Sun" is no paper's."""
    if kind == "news outlet":
        return _is_long(name_key(name))
    return not kind or bool(_BUSINESS.fullmatch(kind))


def _may_be_anything(entity: Entity) -> bool:
    """A title of no known type, such as "Celsius" or "Blue Line (Chicago)"."""
    return not entity.type and bool(entity.description or not _is_long(name_key(entity.name)))
