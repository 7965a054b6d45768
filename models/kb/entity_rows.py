"""Turns a row of an entity file into a record. A cell that is wrong raises ValueError."""

import datetime
import functools
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any
from urllib.parse import unquote

from newslink.models.formats.lines import is_utf8
from newslink.models.formats.records import column_key, is_rounded_id
from newslink.models.kb.entities import Alias, Curation, EntityRecord, merge_aliases
from newslink.models.kb.fact_columns import split_facts
from newslink.models.kb.facts import NO_FACTS

MAX_NAME_CHARACTERS = 1000
MAX_DESCRIPTION_CHARACTERS = 2000
NAME_FIELDS = {"id", "name", "aliases", "blocked_aliases", "pinned_aliases"}
FIELDS = {*NAME_FIELDS, "type", "description", "popularity", "wikipedia", "wikidata", "same_as"}
# What pandas calls a column that has no name, such as its own index.
_UNNAMED = re.compile(r"(unnamed:_\d+|__index_level_\d+__)?")
_WIKIDATA = re.compile(r"(?:https?://(?:\w+\.)?wikidata\.org/\w+/)?(Q\d+)", re.IGNORECASE)
_WIKIPEDIA_URL = re.compile(r"https?://en\.(?:m\.)?wikipedia\.org/wiki/([^#?]+).*")
_TYPE_WORDS = {
    "PERSON": "PER", "ORGANIZATION": "ORG", "ORGANISATION": "ORG", "COMPANY": "ORG",
    "LOCATION": "LOC", "PLACE": "LOC", "GPE": "LOC",
}  # fmt: skip


@functools.lru_cache(maxsize=1024)
def field_names(columns: tuple[str, ...]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for column in columns:
        field = "aliases" if column_key(column) == "alias" else column_key(column)
        if field in FIELDS and field in fields.values():
            raise ValueError(f"two columns are named {field}")
        if is_utf8(field) and not _UNNAMED.fullmatch(field):
            fields[column] = field
    return fields


def to_record(row: Mapping[str, Any]) -> EntityRecord:
    """The row's keys are those that `field_names` gives."""
    entity_id, name = _text(row.get("id"), "id"), _name(row.get("name"), "name")
    if entity_id is None or name is None:
        raise ValueError(f"the {'id' if entity_id is None else 'name'} is missing")
    if is_rounded_id(entity_id):
        raise ValueError(f"a spreadsheet has rounded the id to {entity_id}; format ids as text")
    description = _text(row.get("description"), "description")
    facts, properties = (NO_FACTS, {}) if row.keys() <= FIELDS else split_facts(_other_cells(row))
    return EntityRecord(
        entity_id,
        name,
        _type(_text(row.get("type"), "type")),
        description and _tidy(description[:MAX_DESCRIPTION_CHARACTERS]),
        _number(row.get("popularity"), "popularity"),
        _wikipedia(_name(row.get("wikipedia"), "wikipedia")),
        _wikidata(_text(row.get("wikidata"), "wikidata")),
        0,
        tuple(alias.text for alias in _aliases(row.get("blocked_aliases"))),
        _aliases(row.get("aliases")),
        Curation(
            pinned=tuple(alias.text for alias in _aliases(row.get("pinned_aliases"))),
            former_ids=_other_ids(row.get("same_as"), entity_id),
        ),
        tuple(properties.items()),
        facts,
    )


def _other_ids(value: object, own_id: str) -> tuple[str, ...]:
    if value is None:
        return ()
    items = value if isinstance(value, list) else (_text(value, "same_as") or "").split("|")
    ids = filter(None, (_text(item, "same_as") for item in items))
    return tuple(sorted(set(ids) - {own_id}))


def _other_cells(row: Mapping[str, Any]) -> dict[str, str]:
    texts = ((field, cell_text(row[field])) for field in sorted(row.keys() - FIELDS))
    return {field: text for field, text in texts if text}


def cell_text(value: object) -> str:
    """As a CSV cell would have it. What no cell can hold, such as a vector, is left out."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "|".join(value)
    is_nan = isinstance(value, float) and math.isnan(value)
    if is_nan or not isinstance(value, str | Number | datetime.date):
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return _tidy(text[:MAX_DESCRIPTION_CHARACTERS].encode(errors="replace").decode())


def _text(value: object, field: str) -> str | None:
    if isinstance(value, str):
        if not is_utf8(value):
            raise ValueError(f"the {field} holds half a surrogate pair")
        text = value.strip()
        if len(text) > MAX_NAME_CHARACTERS and field not in ("description", "aliases"):
            raise ValueError(f"the {field} is longer than {MAX_NAME_CHARACTERS} characters")
        return text or None
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    # Data frames turn a column of whole numbers into floats.
    if type(value) is int or (type(value) is float and value.is_integer() and abs(value) < 2**53):
        return str(int(value))
    raise ValueError(f"the {field} must be text, not {value!r:.60}")


def _name(value: object, field: str) -> str | None:
    text = _text(value, field)
    return (text and _tidy(text)) or None


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", "").split())


@functools.lru_cache(maxsize=1024)
def _type(text: str | None) -> str | None:
    word = unicodedata.normalize("NFKC", text or "").upper().rstrip(".")
    return _TYPE_WORDS.get(word, word) or None


def _number(value: Any, field: str) -> float | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = -1
    if math.isnan(number):
        return None
    if not 0 <= number < math.inf:
        raise ValueError(
            f"the {field} must be a plain number of 0 or more, such as 1234.5, not {value!r:.60}"
        )
    return number


def _aliases(value: object) -> tuple[Alias, ...]:
    if value is None:
        return ()
    items: Iterable[object]
    if isinstance(value, list):
        items = value
    else:
        text = _text(value, "aliases") or ""
        if text.startswith(("['", '["', "[{", "[]")) and text.endswith("]"):
            raise ValueError(f"separate the aliases with |, not as a list: {text:.60}")
        items = text.replace("｜", "|").split("|")
        if len(items) == 1 and (";" in text or "；" in text):
            raise ValueError(f"separate the aliases with |, or end a single one with |: {text:.60}")
    aliases = []
    for item in items:
        count = None
        if isinstance(item, dict):
            fields = item if "text" in item else {column_key(key): item[key] for key in item}
            if "text" not in fields:
                raise ValueError(f'an alias has no "text": {item!r:.60}')
            item, count = fields["text"], _number(fields.get("count"), "count of an alias")
        if name := _name(item, "alias"):
            aliases.append(Alias(name, count))
    return merge_aliases(aliases) if len(aliases) > 1 else tuple(aliases)


def _wikipedia(title: str | None) -> str | None:
    if title and title.startswith(("http://", "https://")):
        if not (url := _WIKIPEDIA_URL.fullmatch(title)):
            raise ValueError(f"wikipedia must be a title in the English Wikipedia, not {title:.80}")
        title = unquote(url[1])
    return title and title.replace("_", " ")


def _wikidata(item: str | None) -> str | None:
    if item is None:
        return None
    if not (found := _WIKIDATA.fullmatch(item)):
        raise ValueError(f"wikidata must be an item id such as Q956, not {item!r:.60}")
    return found[1].upper()
