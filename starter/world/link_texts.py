"""What the texts of links say about the articles that they lead to."""

import itertools
import operator
import re
from collections import Counter, defaultdict

from newslink.models.kb.countries import COUNTRY_BY_ADJECTIVE
from newslink.models.kb.taxonomy import kind_of
from starter.world.tables import Tables

_AMERICAN_OFFICE = re.compile(r"\b(?:Congress(?:wo)?man|Rep|US Senator|U\.?S\.? Rep\w*) $")


class LinkTexts:
    """Each attribute is by title."""

    def __init__(self, tables: Tables) -> None:
        self.places: dict[str, list[str]] = defaultdict(list)
        """`Zaire`, from `Goma, Zaire`."""
        for title, name in tables.rows(
            "SELECT title, name FROM names WHERE contains(name, ', ') "
            "AND left(strip_accents(name), 3) = left(strip_accents(title), 3) "
            "AND strpos(name, ',') <= length(split_part(title, ',', 1)) + 3 "
            "ORDER BY title, forms DESC, name"
        ):
            self.places[title].append(name.partition(", ")[2].removesuffix("."))
        self.titles_by_code: dict[str, str] = dict(
            tables.rows(
                "SELECT text, replace(title, '_', ' ') FROM english "
                "WHERE length(text) <= 5 AND regexp_full_match(text, '[A-Z]{2,5}')"
            )
        )
        self.years: dict[str, tuple[int, int | None]] = {
            title: (born, died)
            for title, born, died in tables.rows(
                "SELECT title, min(born), min(died) FROM life_dates GROUP BY title "
                "HAVING min(born) = max(born) AND (min(died) IS NULL OR min(died) = max(died))"
            )
        }
        self.sports: dict[str, str] = dict(
            tables.rows(
                "SELECT title, arg_max(sport, (uses, sport)) FROM sports GROUP BY title "
                "HAVING max(uses) >= 0.7 * sum(uses)"
            )
        )
        self.people: dict[str, tuple[str | None, str | None]] = {}
        """The country and the kind, from `Russian president X` and `X, the Welsh poet`."""
        rows = tables.rows("SELECT * FROM contexts ORDER BY ALL")
        for title, group in itertools.groupby(rows, operator.itemgetter(0)):
            countries, kinds = Counter[str](), Counter[str]()
            for _, before, after in group:
                countries.update(["US"] if _AMERICAN_OFFICE.search(before) else ())
                for phrase in (before, re.split(" (?:of|in|to|for|on|at|by|with) ", after)[0]):
                    last = " ".join(phrase.split()[-2:]).strip(",( ")
                    if last and (kind := _role(last)):
                        kinds[kind] += 1
                        countries.update(_countries(phrase))
            if kinds or countries:
                self.people[title] = _most(countries), _most(kinds)


def _role(words: str) -> str | None:
    """Only if the last word is the role, and no word that is as often part of a name."""
    last = words.split()[-1].lower()
    if last in ("general", "king", "queen", "prince", "host", "justice", "forward", "executive"):
        return None
    return kind_of("PER", words) if kind_of("PER", last) else None


def _countries(phrase: str) -> list[str]:
    words = re.findall(r"\w+", phrase)
    for name in (*map(" ".join, itertools.pairwise(words)), *reversed(words)):
        if name in ("Latin American", "South American"):
            return []
        if code := COUNTRY_BY_ADJECTIVE.get(name) or ("US" if name == "US" else None):
            return [code]
    return []


def _most(votes: Counter[str]) -> str | None:
    value, count = votes.most_common(1)[0] if votes else (None, 0)
    return value if count >= 0.66 * votes.total() else None
