"""Wikipedia's articles as WikiDict knows them, and which of them are about something named."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import pyarrow as pa
import regex

from newslink.models.text.names import name_key
from starter.world.tables import Tables
from starter.world.vocabulary import CONCEPTS, HEADS, MINOR, ROLES, TOPICS

_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_JUNK = "|".join(
    (
        r"^[^\p{Lu}\d]|[^\p{Latin}\p{Common}]|[#<>\[\]{}|%=\x22\\@*^~;]|  | $|\.\.\.|:\S",
        r"Wiki[a-z]*:",
        r"^[^\pL]*(s| BC| AD)?$|^\d+\S* (century|millennium)|^[A-Z]?\d+$|^.$",
        rf"^(\d+ )?({_MONTH})( \d+|$)|^\d\S+ in |^\d{{4,}} \S+$",
        r" at the .*(Olympi|Games|Champion)| season\b|\(season| [-–] (Wom|M)en| listings | Draft$",
        r"(idae|aceae|inae|iformes|oidea|Baronets|Singles|Doubles|Stakes)$",
        r"^(Live at|The Best of|Greatest Hits|Bibliography|Electoral district)",
        r"^Roman Catholic (Arch)?[Dd]iocese",
    )
)
# Most titles with a single string are redirects or were never written, so they need a reason.
_TITLES = rf"""
SELECT title, strings, own_share, disambiguations, lower_case FROM titles
WHERE (
    strings > 1
    OR title IN (SELECT title FROM chinese_names)
    OR lower(strip_accents(regexp_replace(title, '(, | \().*', ''))) IN (SELECT name FROM wanted)
) AND length(title) <= 70 AND NOT regexp_matches(title, '{_JUNK}')
ORDER BY strings DESC, title
"""
_NOUN_ENDINGS = (
    "ism", "itis", "logy", "graphy", "nomy", "metry", "phobia", "philia", "osis", "emia", "ation",
    "ivity", "ility", "ness", "saurus", "pathy", "tomy", "tropy", "mycin", "azole",
)  # fmt: skip
_NOT_A_PLACE = regex.compile(r"\d|\b(Jr|Sr|Inc|Ltd|LLC|LLP|Co|I+|of|the|and|Baron\w*)\b|^\p{Ll}")


@dataclass(slots=True, eq=False)
class Article:
    title: str
    strings: int
    """How many different link texts lead to it, which ranks popularity fairly well."""
    own_share: float
    """Of links whose text is the title, the share that lead here; 0 if most lead elsewhere."""
    name: str
    """The title without a qualifier in brackets or a place after a comma."""
    qualifier: str
    key: str
    """Of `name`."""
    is_named: bool = True
    """False for a common noun, a topic, a redirect or a page that lists namesakes."""
    lists_namesakes: bool = False
    may_be_noun: bool = False
    """A rare word that needs other evidence to count as a name."""
    type: str | None = None
    description: str | None = None
    places: tuple[str, ...] = ()
    """Where link texts say that it is, as in `Goma, Zaire`."""


@dataclass
class Articles:
    by_title: dict[str, Article] = field(default_factory=dict)
    """The best known first."""
    by_key: dict[str, list[Article]] = field(default_factory=lambda: defaultdict(list))
    places: frozenset[str] = frozenset()
    """What titles put after a comma to say where something is."""


def read_articles(tables: Tables, common: Collection[str], wanted: Iterable[str]) -> Articles:
    """`wanted` are names whose articles matter however little known they are."""
    tables.register("wanted", pa.table({"name": sorted({name_key(name) for name in wanted})}))
    rows = list(tables.rows(_TITLES))
    tails = Counter(title.rpartition(", ")[2] for title, *_ in rows if ", " in title)
    articles = Articles(
        places=frozenset(
            tail for tail, uses in tails.items() if uses >= 4 and not _NOT_A_PLACE.search(tail)
        )
    )
    for title, strings, own_share, disambiguations, lower_case in rows:
        name, qualifier = _split(title, articles.places)
        article = Article(title, strings, own_share or 0.0, name, qualifier, name_key(name))
        article.is_named = bool(article.key) and _is_named(article, common)
        if not qualifier:
            most = 0.8 if strings < 40 else 0.01
            article.lists_namesakes = disambiguations > 0 and article.own_share < most
        if " " not in title and not title.isupper():
            # Even a famous name is sometimes typed in lower case, but a little-known one is not.
            is_lowered = lower_case >= (1 if strings < 25 else 2)
            article.may_be_noun = is_lowered or title.endswith(_NOUN_ENDINGS)
        articles.by_title[title] = article
        articles.by_key[article.key].append(article)
    for namesakes in articles.by_key.values():
        _drop_duplicates_and_lists(namesakes)
    _drop_redirects(tables, articles)
    return articles


def _split(title: str, places: Collection[str]) -> tuple[str, str]:
    if title.endswith(")") and " (" in title:
        name, _, qualifier = title[:-1].rpartition(" (")
        return name, qualifier
    if title.rpartition(", ")[2] in places:
        name, _, qualifier = title.partition(", ")
        return name, qualifier
    return title, ""


def _is_named(article: Article, common: Collection[str]) -> bool:
    words = article.name.replace(",", "").split()
    first = words[0].lower()
    if article.qualifier[:1].islower():
        said = article.qualifier.split()
        if said[-1] in CONCEPTS or (len(words) == 1 and not any(word in ROLES for word in said)):
            return False
    if len(words) == 1:
        return bool(article.qualifier) or words[0].isupper() or first not in common
    if first in TOPICS and (words[1] in ("of", "in", "and") or words[1].islower()):
        return False
    lower = [word for word in words if word.islower() and word.isalpha() and word not in MINOR]
    if not lower:
        return True
    if lower[-1] in HEADS:
        return first not in common or any(word[0].isupper() for word in words[1:])
    return lower[-1] != words[-1] and not any(word in common for word in lower)


def _drop_duplicates_and_lists(namesakes: list[Article]) -> None:
    """Of titles that differ only in case, accents or punctuation, the best known stays."""
    seen = set()
    for article in namesakes:
        if not article.qualifier:
            has_namesakes = len(namesakes) > 1 or " " not in article.key
            is_overshadowed = article.own_share <= 0.6 and namesakes[0].qualifier
            is_shared = is_overshadowed or (has_namesakes and not article.own_share)
            if is_shared and article.strings < (25 if article.own_share else 60):
                article.lists_namesakes = True
        qualifier = article.qualifier and name_key(article.qualifier)
        is_unused = not article.own_share and article.strings < (3 if qualifier else 5)
        if article.lists_namesakes or is_unused or qualifier in seen:
            article.is_named = False
        if article.is_named:
            seen.add(qualifier)


def _drop_redirects(tables: Tables, articles: Articles) -> None:
    """A title is a redirect if a much better-known article is cited by that name."""
    for title, name in tables.rows(
        "SELECT title, name FROM names WHERE citations > 0 AND share >= 0.8 "
        "AND name IN (SELECT title FROM titles WHERE strings > 1)"
    ):
        target, redirect = articles.by_title.get(title), articles.by_title.get(name)
        if target and redirect and target.strings > redirect.strings:
            redirect.is_named = False
