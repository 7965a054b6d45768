"""The companies that have a ticker at the SEC, from the copy of its table in edgartools."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from newslink.models.kb.facts import Facts
from newslink.models.kb.long_tail import read_pairs
from newslink.models.text.names import name_key
from starter.dictionary import Dictionary
from starter.drafts import Catalog, Draft

_STATE = re.compile(r" ?[/\\](?!S$).*$| \(.*\)$| - .*| DE$")
_FORMS = {
    "corporation": "corp", "company": "co", "incorporated": "inc", "limited": "ltd",
    "companies": "co", "cos": "co", "holding": "holdings", "and": "&",
}  # fmt: skip
_LEGAL_FORM = re.compile(
    r"(?: (?:& )?(?:inc|corp|co|ltd|plc|llc|l ?p|a ?g|se|s ?a|n ?v|spa|asa|a s|ab|com|sab de cv"
    r"|public))+$"
)
_GROUP = re.compile(
    r"(?: (?:group|holdings|international|financial|worldwide|global|technolog(?:y|ies)))+$"
)
_WRITTEN_FORM = re.compile(
    r"(?i)(?:,? (?:& )?(?:inc|corp|corporation|co|company|ltd|limited|plc|llc|l\.?p|ag|se|s\.?a"
    r"|n\.?v|holdings?|group)\.?)+$"
)
_FUND = re.compile(r"(?i)\b(?:fund|etf|trust|acquisition|portfolio|series|spac|merger|municipal)\b")
_FIRMS = ("company", "bank", "airline", "news outlet")
# The table has the largest first. Smaller companies often bear the name of a larger foreign one.
_LARGE = 1500
_KNOWN_TICKERS = Path(__file__).parent / "tickers.txt"


class Filer(NamedTuple):
    rank: int
    name: str
    exchange: str | None
    facts: Facts


def _forms(name: str) -> tuple[str, str, str]:
    """A name's key with its legal form, without it, and without words such as `Group` too."""
    words = name_key(name.replace("&", " & ").replace(".com", " com")).split()
    full = " ".join(_FORMS.get(word, word) for word in words).removeprefix("the ")
    bare = _LEGAL_FORM.sub("", full)
    return full.replace(" ", ""), bare.replace(" ", ""), _GROUP.sub("", bare).replace(" ", "")


class Companies:
    def __init__(self, sources: Path, catalog: Catalog, dictionary: Dictionary) -> None:
        self._catalog, self._dictionary = catalog, dictionary
        table = pq.read_table(sources / "python/edgar/reference/data/company_tickers.parquet")
        filers: dict[str, Filer] = {}
        for row in table.to_pylist():
            facts = Facts(ticker=row["ticker"], cik=row["cik"].lstrip("0"))
            name = _STATE.sub("", row["name"]).strip(" ,")
            filers.setdefault(row["cik"], Filer(len(filers), name, row["exchange"], facts))
        self._filers = list(filers.values())
        self._found: set[int] = set()

    def merge(self, titles_by_code: Mapping[str, str]) -> None:
        """`titles_by_code` has the article that a ticker leads to as the text of a link."""
        filers = [one._replace(name=name) for one in self._filers for name in _orders(one.name)]
        wanted = {_forms(filer.name)[2] for filer in filers}
        by_stem: dict[str, list[tuple[Draft, str]]] = defaultdict(list)
        for draft in self._catalog.drafts:
            if draft.type in ("ORG", None) or _is_misread(draft):
                for name in (draft.name, *draft.aliases):
                    if (stem := _forms(name)[2]) in wanted:
                        by_stem[stem].append((draft, name))
        self._merge_known()
        taken = {draft.facts.cik: draft for draft in self._catalog.drafts if draft.facts.cik}
        offers = [
            ((draft.is_listed, strength), draft.popularity, -filer.rank, draft, filer)
            for filer in filers
            for draft, name in by_stem.get(_forms(filer.name)[2], ())
            if (strength := _evidence(filer, draft, name, titles_by_code, self._dictionary))
        ]
        self._found = {filer.rank for filer in self._filers if filer.facts.cik in taken}
        for *_, draft, filer in sorted(offers, key=lambda offer: offer[:3], reverse=True):
            if filer.rank not in self._found and not draft.facts.cik:
                self._found.add(filer.rank)
                draft.type = "ORG"
                draft.facts = draft.facts.over(filer.facts._replace(kind="company"))

    def _merge_known(self) -> None:
        ids = read_pairs(_KNOWN_TICKERS)
        drafts = {key: draft for draft in self._catalog.drafts for key in draft.ids}
        for filer in self._filers:
            # The starter lacks most of them, and the long tail has the rest.
            draft = drafts.get(ids.get(filer.facts.ticker or "", ""))
            if draft and not draft.facts.cik:
                draft.type = "ORG"
                draft.facts = draft.facts.over(filer.facts._replace(kind="company"))

    def unknown(self) -> Iterator[Draft]:
        """The operating companies that `merge` found no entity for."""
        dictionary = self._dictionary
        for filer in self._filers:
            if filer.rank in self._found or (_FUND.search(filer.name) and filer.rank > _LARGE):
                continue
            is_shouted = _WRITTEN_FORM.sub("", filer.name).isupper()
            name = _capitalized(filer.name, dictionary) if is_shouted else filer.name
            short = _WRITTEN_FORM.sub("", name)
            if self._catalog.named(name) or len(name) <= 4:
                continue
            is_plain = dictionary.is_common(short) and len(short.split()) < 3
            is_free = len(short) > 4 and not is_plain and not self._catalog.named(short)
            is_listed = filer.exchange in ("NYSE", "Nasdaq")
            yield Draft(
                ids=[f"cik:{filer.facts.cik}"],
                name=name,
                type="ORG",
                description=f"company listed on the {filer.exchange}" if is_listed else "company",
                popularity=20_000 if filer.rank < _LARGE else 3000 if is_listed else 500,
                aliases=[short] if is_free and short != name else [],
                facts=filer.facts._replace(kind="company"),
            )


def _orders(name: str) -> list[str]:
    """The SEC files `T. Rowe Price Group` as `PRICE T ROWE GROUP`."""
    bare = _WRITTEN_FORM.sub("", name)
    first, *rest = bare.split()
    if not name.isupper() or _GROUP.fullmatch(f" {first.lower()}") or not 1 <= len(rest) <= 2:
        return [name]
    return [name, " ".join([*rest, first]) + name[len(bare) :]]


def _is_misread(draft: Draft) -> bool:
    """The long tail takes `Eli Lilly` for a person by its shape, unless it has a firm's names."""
    is_guess = draft.type == "PER" and not draft.description
    return is_guess and any(map(_WRITTEN_FORM.search, draft.aliases)) and not draft.facts.kind


def _evidence(
    filer: Filer, draft: Draft, name: str, titles_by_code: Mapping[str, str], dictionary: Dictionary
) -> int:
    """0 unless the entity, by one of its names, is very probably the company."""
    kind = draft.facts.kind
    if not draft.is_listed and (kind == "news outlet" or (draft.description and not kind)):
        return 0
    has_namesakes = draft.is_listed and draft.wikipedia != draft.name
    if kind not in (*_FIRMS, None) or (kind == "news outlet" and has_namesakes):
        return 0
    theirs, ours = _forms(filer.name), _forms(name)
    is_own_name = name == draft.name
    if titles_by_code.get(filer.facts.ticker or "") == draft.ids[0] and is_own_name:
        return (
            8 if draft.type == "ORG" or name_key(name) != name_key(filer.facts.ticker or "") else 0
        )
    is_long = " " in _WRITTEN_FORM.sub("", name)
    is_firm = kind in _FIRMS or draft.is_listed
    if theirs[0] == ours[0] and ours[0] != ours[1]:
        # A link's text often names the maker, the buyer or the parent of the article's subject.
        is_related = is_own_name or _forms(draft.name)[2][:5] == ours[2][:5] or draft.is_listed
        return is_related * (7 if is_own_name or draft.is_listed else 4)
    if is_own_name and theirs[1] == ours[1] and filer.exchange != "OTC":
        has_form = any(_forms(one)[0] != _forms(one)[1] == ours[1] for one in draft.aliases)
        is_coined = len(name) > 5 and not dictionary.is_common(name) and draft.ids[0] == name
        is_firm = is_firm or has_form or (is_coined and not draft.type and filer.rank < _LARGE)
    if not (is_own_name or (draft.is_listed and is_long)) or (draft.type == "PER" and not is_firm):
        return 0
    is_abroad = draft.facts.country not in ("US", None) and filer.name.lower().endswith(
        (" inc", " inc.")
    )
    if is_abroad and draft.facts.country not in ("CA", "CN") and filer.rank >= _LARGE:
        return 0
    if theirs[1] == ours[1] and (is_long or (is_firm and filer.rank < 2 * _LARGE)):
        return 5 + draft.is_listed if ours[0] == ours[1] else 3 * (is_long or draft.is_listed)
    return 2 * (is_firm and filer.rank < _LARGE and (ours[1] == ours[2] or draft.is_listed))


def _capitalized(name: str, dictionary: Dictionary) -> str:
    """A short word that is no ordinary one is taken for initials."""

    def word(text: str) -> str:
        is_initials = len(text) <= 3 and not dictionary.is_common(text)
        is_form = text in ("INC", "LTD", "CO")
        return text if is_initials and not is_form else text.capitalize()

    return re.sub(r"\b[A-Z']+\b", lambda found: word(found[0]), name).replace(" Of ", " of ")
