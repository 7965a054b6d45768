"""Chooses each article's other English names, and says how surely each means it."""

import itertools
import operator
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import regex

from newslink.models.text.names import name_key
from starter.world.articles import Article
from starter.world.kinds import CLUB_LETTERS
from starter.world.tables import Tables
from starter.world.vocabulary import HEADS, MINOR, ROLES

LEGAL_FORM = regex.compile(
    r"(?:,? (?:Inc|Corporation|Corp|Company|& Co|Co|Ltd|Limited|plc|PLC|LLC|LLP|AG|SE|S\.?A|N\.?V"
    r"|AB|ASA|GmbH|S\.p\.A|Group|Holdings?)\.?)+$"
)
_NATIONAL_TEAM = regex.compile(
    r"(.+?) (?:men's )?(?:national (?:association )?(?:football|soccer|cricket|rugby union"
    r"|rugby league|basketball|ice hockey)|cricket) team"
)
_TOWN_CLUB = regex.compile(r" (?:United|City|Town|Rovers|Wanderers|Athletic|County|Albion)$")
_DEMONYM_ENDING = regex.compile(r"(?:an|ese|i|ish|er|ite)s?$")
_NOT_A_NAME = regex.compile(r"\.\.|, |/|^\d+$|^\d[\d.]* \p{Lu}\p{Ll}|(?i:wiki|\.(?:org|htm))")
# An alias is worth its bytes if its quality times its article's link texts reaches this.
_LEAST_WORTH = 3.0


class Claim(NamedTuple):
    """A name that may mean an article."""

    text: str
    weight: float
    """How much of the article's popularity goes with this name, from 0 to 1."""
    share: float = 0.0
    """Of links with this text, the share that lead here, if most do."""


def title_claims(article: Article, common: Collection[str]) -> Iterator[Claim]:
    """The name in the title, and the short forms that follow from it."""
    name = article.name
    if article.qualifier:
        yield Claim(name, 1 / 8)
    else:
        yield Claim(name, article.own_share or 1 / 4, article.own_share)
    for text, weight in _short_forms(article):
        if text != name and len(text) > 2 and text.lower() not in common:
            yield Claim(text, weight)


def _short_forms(article: Article) -> Iterator[tuple[str, float]]:
    name = article.name
    if team := _NATIONAL_TEAM.fullmatch(name):
        yield team[1], 1 / 4
    elif article.type == "ORG" and (club := CLUB_LETTERS.sub("", name)) != name:
        yield club, 1 / 2
        if article.strings >= 12:
            yield _TOWN_CLUB.sub("", club), 1 / 4
    elif article.type == "ORG" and article.strings >= 4:
        yield LEGAL_FORM.sub("", name), 1 / 2
    elif article.type == "PER" and ", " in name:
        yield name.partition(", ")[0], 1 / 4
    elif name.endswith((" people", " language")) and article.strings >= 6:
        yield name.rpartition(" ")[0], 1 / 4


def link_claims(
    tables: Tables, wanted: dict[str, Article], common: Collection[str]
) -> Iterator[tuple[Article, dict[str, Claim]]]:
    """The link texts that look like real names of the articles, by their keys."""
    rows = tables.rows(
        "SELECT names.* FROM names JOIN titles USING (title) "
        "WHERE strings > 1 AND (share IS NOT NULL OR forms > 1 OR citations > 0) "
        "ORDER BY title, forms DESC, name"
    )
    for title, group in itertools.groupby(rows, operator.itemgetter(0)):
        if article := wanted.get(title):
            yield article, dict(_accepted(article, group, common))


def _accepted(
    article: Article, rows: Iterable[tuple[Any, ...]], common: Collection[str]
) -> Iterator[tuple[str, Claim]]:
    merged: dict[str, list[Any]] = {}
    for _, text, share, forms, citations in rows:
        if not _NOT_A_NAME.search(text):
            is_ragged = text[-1] in "-'’" or (text[-1] == "." and text.count(".") == 1)
            known = merged.setdefault(name_key(text), [text[:-1] if is_ragged else text, 0, 0, 0])
            # The spelling with most forms comes first, and its share is the one to trust.
            known[1] = known[1] or (0 if is_ragged else share or 0)
            known[2] += forms
            known[3] += citations
    own = article.key.split()
    for key, (text, share, forms, citations) in merged.items():
        if key == article.key:
            if share and article.qualifier:
                yield key, Claim(article.name, share, share)
        elif len(key) > 1:
            # A share below 1 shows that the text was used more than once.
            support = forms - 1 + min(citations, 1) + (0 < share < 1)
            quality = _quality(article, own, text, key.split(), support, common)
            if quality * min(article.strings, 60) >= _LEAST_WORTH:
                yield key, Claim(text, min(quality, 1) * (share or 1 / 4), share * (quality > 0.3))


def _quality(
    article: Article,
    own: list[str],
    text: str,
    words: list[str],
    support: int,
    common: Collection[str],
) -> float:
    """How likely a news article is to use the text for the article."""
    extra = [word for word in words if word not in own and word not in MINOR]
    is_ordinary = all(word in common or word.isdigit() for word in words)
    if len(words) == 1 and text.isupper() and len(words[0]) <= 7:
        letters = iter("".join(own))
        is_acronym = words[0][0] == own[0][0] and all(letter in letters for letter in words[0])
        if article.type == "PER" or (len(words[0]) < 3 and support < 2):
            return 0.1 * (support >= 3)
        return 1.0 if is_acronym else 0.2 * min(support, 4) + 0.3 * (article.type == "ORG")
    if is_ordinary and len(words) == 1:
        is_nickname = words[0] == own[-1] and support >= 2 and words[0] not in HEADS
        return 0.3 * is_nickname
    if not extra:
        if len(words) == 1 and article.type == "PER" and words[0] != own[-1]:
            return 0.2 * (support >= 2)
        return 0.1 if is_ordinary and not support else 1.0 if support else 0.75
    if extra == words[:1] and (ROLES.get(extra[0]) == "PER" or extra[0] in ("mr", "dr", "sir")):
        return 0.0
    if len(words) == 1 and words[0][:4] == own[0][:4]:
        is_people = article.type in ("LOC", None) and _DEMONYM_ENDING.search(words[0])
        is_short = len(words[0]) < len(own[0]) - 2
        return (0.25 if is_people or is_short else 0.04) + 0.25 * min(support, 3)
    is_related = any(word in own and word not in common for word in words)
    if article.type != "PER" and is_related and all(HEADS.get(word) for word in extra):
        return 0.4 + 0.3 * support
    if all(word in common or word.isdigit() for word in extra) and len(words) > len(own):
        return 0.2 * (support >= 3)
    if is_related:
        return (0.3 if article.type == "PER" and words[-1] == own[-1] else 0.1) + 0.3 * support
    return (0.04 if is_ordinary or len(words) == 1 else 0.06) + 0.2 * support
