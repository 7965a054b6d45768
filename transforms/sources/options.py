"""Where a record holds the parts of an article."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from newslink.models.core.errors import UserError
from newslink.models.formats.records import Quoting, column_key
from newslink.transforms.sources.column_names import STANDARD, Part, part_of
from newslink.transforms.sources.html_text import require_html_extra

TextFormat = Literal["plain", "html"]

# Only RealNews has this column, and it writes every date with the month first.
REALNEWS_COLUMN = "warc_date"


@dataclass(frozen=True, kw_only=True)
class InputOptions:
    text_column: str | None = None
    id_column: str | None = None
    keep_columns: tuple[str, ...] = ()
    date_format: str | None = None
    # How CSV and TSV files write a quotation mark. By default each file's own rows decide.
    quoting: Quoting | None = None
    # With `html`, the article's text is extracted, and offsets refer to that.
    text_format: TextFormat = "plain"
    title_column: str | None = None
    url_column: str | None = None
    date_column: str | None = None
    lang_column: str | None = None
    # The name of one of Python's codecs. By default UTF-8.
    encoding: str | None = None
    # Derive every id, for files that number their rows.
    ignore_ids: bool = False

    def __post_init__(self) -> None:
        if self.text_format == "html":
            require_html_extra()
        if self.ignore_ids and self.id_column:
            raise UserError("give either --ignore-ids or --id-column")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise UserError(
                f"--encoding takes a name such as gb18030, cp1252 or utf-16, not {self.encoding!r}"
            ) from None

    @property
    def named(self) -> dict[Part, str]:
        """The parts whose column an option names."""
        names: dict[Part, str | None] = {
            "text": self.text_column,
            "id": self.id_column,
            "title": self.title_column,
            "url": self.url_column,
            "language": self.lang_column,
            "published": self.date_column,
        }
        return {part: name for part, name in names.items() if name}

    @property
    def text_columns(self) -> tuple[str, ...]:
        return (self.text_column,) if self.text_column else STANDARD["text"]

    @property
    def columns(self) -> tuple[str, ...]:
        """Every name that is looked up, apart from synonyms."""
        usual = (name for part in STANDARD if part not in self.named for name in STANDARD[part])
        return (*self.named.values(), *usual, REALNEWS_COLUMN, *self.keep_columns)

    @property
    def undecodable(self) -> str:
        """What to say of bytes that are not text."""
        return (
            f"it is not {self.encoding or 'UTF-8'} text; name its encoding with --encoding, "
            "such as gb18030, cp1252 or utf-16"
        )

    def shared_by_folder(self, partition: Mapping[str, str | None]) -> dict[str, str | None]:
        """The partition keys that count as columns.

        A folder named `id=7` would make one article of all its records, so a key that tells
        articles apart counts only if an option names it.
        """
        named = set(map(column_key, self.named.values()))
        return {
            key: value
            for key, value in partition.items()
            if column_key(key) in named or part_of(key) not in ("id", "url", "text")
        }
