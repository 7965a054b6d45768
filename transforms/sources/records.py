"""From a row of a file, or a Kafka value, to a Document or a Reject."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime

from newslink.models.core.records import (
    MAX_ARTICLE_CHARACTERS,
    MAX_PAYLOAD_CHARACTERS,
    Document,
    Reject,
)
from newslink.models.formats.cut_text import cut_at
from newslink.models.formats.json_lines import parse_json, salvage
from newslink.models.formats.lines import MAX_RECORD_SIZE, codec_of, is_utf8, without_surrogates
from newslink.models.formats.records import (
    Malformed,
    Record,
    column_key,
    is_placeholder,
    is_rounded_id,
)
from newslink.models.text.language_names import language_code
from newslink.transforms.sources.column_names import STANDARD, Part
from newslink.transforms.sources.column_report import UNUSED
from newslink.transforms.sources.dates import BadDateError, parse_date
from newslink.transforms.sources.fields import ABSENT, ArticleFields, Cell, Fields
from newslink.transforms.sources.former_ids import former_ids, text_id, url_id
from newslink.transforms.sources.html_text import html_to_text, looks_like_html
from newslink.transforms.sources.options import REALNEWS_COLUMN, InputOptions
from newslink.transforms.sources.replies import article_lists
from newslink.transforms.sources.values import as_string, joined

MAX_KEY_CHARACTERS = 65_536
MAX_KEPT_CHARACTERS = 8_000_000


def from_json(
    value: bytes,
    source: str,
    position: int,
    options: InputOptions,
    warnings: Counter[str],
    doc_id: str | None = None,
) -> Document | Reject:
    """A message of JSON. `doc_id`, such as its key, overrides the id within it."""
    return from_record(_parse_message(value, options), source, position, options, warnings, doc_id)


def _parse_message(value: bytes, options: InputOptions) -> Record | Malformed:
    if len(value) > MAX_RECORD_SIZE:
        text = value[:MAX_RECORD_SIZE].decode(errors="replace")
        return Malformed("too_large", f"more than {MAX_RECORD_SIZE:,} bytes", text, salvage(text))
    try:
        text = value.decode(codec_of(options.encoding))
    except UnicodeError:
        text = value.decode(errors="surrogateescape")
        return Malformed("bad_encoding", options.undecodable, text, salvage(text))
    is_array = text.lstrip().startswith("[")
    record = parse_json(f'{{"items":{text}}}' if is_array else text)
    if isinstance(record, Malformed):
        return parse_json(text) if is_array else record
    articles = [item for _, items in article_lists(record, options) for item in items]
    if len(articles) > 1:
        return Malformed(
            "bad_json", f"it holds {len(articles):,} articles; send each in its own message", text
        )
    if articles and isinstance(articles[0], dict):
        return articles[0]
    return parse_json(text) if is_array else record


def from_record(
    record: Record | Malformed,
    source: str,
    position: int,
    options: InputOptions,
    warnings: Counter[str],
    doc_id: str | None = None,
    partition: Mapping[str, str | None] | None = None,
) -> Document | Reject:
    """Never raises. What costs only a field, not the article, is counted in `warnings`."""
    if isinstance(record, Malformed):
        parts = _Parts(record.salvaged, partition or {}, options, Counter(), doc_id)
        return parts.reject(record, source, position)
    parts = _Parts(record, partition or {}, options, warnings, doc_id)
    article = parts.document(source, position)
    return article if isinstance(article, Document) else parts.reject(article, source, position)


class _Parts:
    """Takes the parts of an article from a record, and notes the column of each."""

    def __init__(
        self,
        record: Record,
        partition: Mapping[str, str | None],
        options: InputOptions,
        warnings: Counter[str],
        key: str | None,
    ) -> None:
        self._record = record
        self._partition = partition
        self._options = options
        self._warnings = warnings
        shared = {**options.shared_by_folder(partition), **record} if partition else record
        self._fields = ArticleFields(shared, options)
        self._columns: dict[str, str] = {}
        whole_ids = [cell for cell in self._fields.cells("id") if not is_rounded_id(cell.value)]
        keyed = self._first("id", [Cell("the key", key)] if key else [], strip=False)
        self._given_id = keyed or self._first("id", whole_ids)
        self._url = self._first("url")
        self._doc_id = self._given_id or (self._url and url_id(self._url))

    def document(self, source: str, position: int) -> Document | Malformed:
        options, fields, warnings = self._options, self._fields, self._warnings
        doc_id, url = self._given_id, self._url
        written = self._text()
        if isinstance(written, Malformed):
            return written
        heading = self._first("title", strip=False) or ""
        text, title = self._plain(written), self._plain(heading)
        if isinstance(text, Malformed) or isinstance(title, Malformed):
            self._doc_id = self._doc_id or text_id(heading, written)
            return next(each for each in (text, title) if isinstance(each, Malformed))
        self._doc_id = self._doc_id or text_id(title, text)
        extra = self._kept()
        for what, limit, parts in (
            ("title and text have", MAX_ARTICLE_CHARACTERS, [title, text]),
            ("the id has", MAX_KEY_CHARACTERS, [doc_id]),
            ("the URL has", MAX_KEY_CHARACTERS, [url]),
            ("the kept columns have", MAX_KEPT_CHARACTERS, extra.values()),
        ):
            if sum(len(part or "") for part in parts) > limit:
                return Malformed("too_long", f"{what} more than {limit:,} characters", text)
        if options.text_format == "plain" and looks_like_html(text):
            warnings["looks_like_html"] += 1
        if cut_at(text) is not None:
            warnings["cut_text"] += 1
        if not doc_id and any(is_rounded_id(cell.value) for cell in fields.cells("id")):
            warnings["rounded_id"] += 1
        elif not doc_id and options.id_column:
            warnings["missing_id"] += 1
        published_at = self._date("published")
        self._note_unused("url", "unused_url_column")
        self._note_unused("published", "unused_date_column")

        def text_ids(other_title: str) -> list[str]:
            """With --text-format html, also as the markup was read without it."""
            heading = self._plain(other_title)
            readings = {(heading if isinstance(heading, str) else "", text), (other_title, written)}
            # All articles with neither had the same one.
            return sorted(text_id(*reading) for reading in readings if "".join(reading).strip())

        return Document(
            doc_id=self._doc_id,
            text=text,
            title=title or None,
            lang=language_code(self._first("language") or ""),
            url=url,
            published_at=published_at,
            updated_at=self._date("updated"),
            source=source,
            position=position,
            extra=extra,
            former_ids=self._others(former_ids(fields, options, text_ids)),
            columns=self._columns,
        )

    def reject(self, fault: Malformed, source: str, position: int) -> Reject:
        return Reject(
            source=source,
            position=position,
            reason=fault.reason,
            detail=fault.detail,
            payload=fault.payload and fault.payload[:MAX_PAYLOAD_CHARACTERS],
            doc_id=self._doc_id,
            former_ids=self._others(former_ids(self._fields, self._options, lambda _: [])),
        )

    def _first(
        self, part: Part, cells: Iterable[Cell] | None = None, *, strip: bool = True
    ) -> str | None:
        """The first value that is not blank. Only a title may look like a placeholder."""
        for column, value in self._fields.cells(part) if cells is None else cells:
            text = as_string(joined(value, " ") if part == "title" else value)
            if text.strip() and (part == "title" or not is_placeholder(text)):
                self._columns[part] = column
                return self._storable(text.strip() if strip else text)
        return None

    def _others(self, ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(each for each in dict.fromkeys(ids) if each != self._doc_id)

    def _text(self) -> str | Malformed:
        match self._fields.text:
            case Cell(column, str(text)):
                self._columns["text"] = column
                return self._storable(text)
            case Cell(_, bytes(content)):
                return Malformed("bad_encoding", self._options.undecodable, as_string(content))
            case Cell(_, value):
                detail = f"the text is of type {type(value).__name__}, not a string"
                fault = Malformed("bad_text", detail)
            case Malformed() as fault:
                pass
            case _:
                names = ", ".join(self._options.text_columns)
                fault = Malformed("no_text", f"no text under {names}")
        return replace(fault, payload=as_string(self._record))

    def _plain(self, text: str) -> str | Malformed:
        return html_to_text(text) if self._options.text_format == "html" else text

    def _kept(self) -> dict[str, str | None]:
        """As they are written: nothing is unwrapped."""
        extra: dict[str, str | None] = dict.fromkeys(self._options.keep_columns)
        fields = Fields({**self._partition, **self._record} if extra else {})
        for name in extra:
            value = fields.get(name)
            if value is not ABSENT and value is not None and value == value:
                text = as_string(value)
                extra[name] = self._storable(text) if text.strip() else None
        return extra

    def _date(self, part: Part) -> datetime | None:
        month_first = self._fields.get(REALNEWS_COLUMN) is not ABSENT
        problem = None
        for column, value in self._fields.cells(part):
            try:
                moment = parse_date(value, self._options.date_format, month_first=month_first)
            except BadDateError as error:
                problem = problem or Cell(column, str(error))
                # A synonym may hold only the time of day, with the date under the next.
                if column_key(column) in STANDARD[part] or str(error) == "ambiguous_date":
                    break
                continue
            if moment:
                self._columns[part] = column
                return moment
        if problem:
            self._columns[part] = problem.column
            self._warnings[problem.value] += 1
        return None

    def _note_unused(self, part: Part, warning: str) -> None:
        if part not in self._columns and (column := self._fields.unused(part)):
            self._columns[UNUSED + part] = without_surrogates(column[:100])
            self._warnings[warning] += 1

    def _storable(self, text: str) -> str:
        """Half an emoji, left by a cut, cannot be stored."""
        if is_utf8(text):
            return text
        self._warnings["replaced_character"] += 1
        return without_surrogates(text)
