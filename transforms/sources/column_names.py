"""The names under which feeds, scrapers and databases hold each part of an article."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from newslink.models.formats.records import column_key

Part = Literal["text", "id", "title", "url", "language", "published", "updated"]


class Names(NamedTuple):
    """Both in order of precedence, with spaces between the names.

    Stored ids were derived from the standard names alone, so a new name is always a synonym.
    """

    standard: str
    synonyms: str


NAMES: Mapping[Part, Names] = {
    "text": Names(
        "text maintext plain_text body content",
        "body_text full_text content_text text_content full_content cleaned_text clean_text "
        "raw_text contents article story document paragraphs content_html body_html "
        "content_encoded 正文 内容 內容 全文 文本 正文内容 內文",
    ),
    "id": Names(
        "id doc_id",
        "_id article_id news_id document_id post_id uuid guid 文章id 新闻id 新聞id",
    ),
    "title": Names("title headline", "heading 标题 標題 题目 題目"),
    "url": Names(
        "url",
        "link canonical_url canonical_link permalink href page_url uri "
        "链接 鏈接 連結 网址 網址 链接地址 原文链接 详情链接",
    ),
    "language": Names(
        "lang language", "language_code lang_code in_language meta_lang locale 语言 語言 语种"
    ),
    "published": Names(
        "published_at date date_publish publish_date published_date",
        "date_published publication_date publishing_date pub_date published published_time "
        "published_on published_utc published_datetime publish_time publish_at publication_time "
        "pub_time date_time_pub first_publication_date release_date release_time posted_at "
        "date_gmt date_time time timestamp created_at create_time ctime "
        "发布时间 发布日期 发表时间 发表日期 發布時間 發佈時間 發布日期 發佈日期 日期 时间 時間",
    ),
    "updated": Names(
        "updated_at date_modify",
        "date_modified date_updated modified_at modified_date modified_time modified_gmt modified "
        "last_modified last_updated updated_date update_time updated "
        "更新时间 更新日期 修改时间 更新時間",
    ),
}
# Any name but an id's may have one of these before it, as `webTitle` and 新闻标题 do.
_PREFIX = re.compile("^(article|news|story|post|web|新闻|新聞|文章|资讯)")
# Objects in a record that describe the article, beside the one that holds its text.
_DETAILS = ("fields", "_source", "meta", "metadata", "attributes", "properties")
# Objects and lists in a record whose text, URL or date is that of something else.
_NOT_THE_ARTICLE = re.compile(
    r"(meta|metadata|source|publisher|author|user|image|photo|thumbnail|media|video|comment|reply"
    r"|replies|related.*|quote|quoted.*|error|warning|summary|description|excerpt|abstract|tag"
    r"|keyword|entities|annotation|section|block|paragraph|sentence|highlight|query|before)s?"
)

STANDARD = {part: tuple(names.standard.split()) for part, names in NAMES.items()}


class InputColumn(NamedTuple):
    path: str
    # The object that holds it, or "" at the top of the record.
    parent: str
    # Whether its name is a standard one.
    is_standard: bool


def _loose(name: str) -> str:
    """The form under which `pubDate`, `pub_date` and `Pub-Date` are the same name."""
    return re.sub(r"[\s_:-]", "", name.lower())


_RANKS = {
    key: (part, rank)
    for part, names in NAMES.items()
    for rank, name in reversed(list(enumerate(" ".join(names).split())))
    for key in [name if name == "_id" else _loose(name)]
}


def _ranked(name: str) -> tuple[Part, int] | None:
    key = _loose(name)
    if found := _RANKS.get(name) or _RANKS.get(key):
        return found
    found = _RANKS.get(_PREFIX.sub("", key))
    return found if found and found[0] != "id" else None


def part_of(name: str) -> Part | None:
    found = _ranked(name)
    return found[0] if found else None


def may_hold_articles(name: str) -> bool:
    """Whether an object or a list of this name can be the article, or hold articles."""
    return part_of(name) in ("text", None) and not _NOT_THE_ARTICLE.fullmatch(name.lower())


def is_details(name: str) -> bool:
    return name.lower() in _DETAILS


class ColumnKeys(Collection[str]):
    """For finding a header: it lists these names, and also holds every known name of `parts`."""

    def __init__(self, names: Iterable[str], parts: Collection[Part] = NAMES) -> None:
        self._keys = [column_key(name) for name in names]
        self._parts = parts

    def __contains__(self, key: object) -> bool:
        # A title above the header, or a cell below it, may be long.
        is_name = isinstance(key, str) and len(key) < 100
        known = known_columns.__wrapped__((key,)) if is_name else {}
        return key in self._keys or any(known.get(part) for part in self._parts)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


@functools.lru_cache(maxsize=256)
def known_columns(paths: tuple[str, ...]) -> Mapping[Part, list[InputColumn]]:
    """Of a record's columns, those with a known name, best first. `a.b` is `b` within `a`."""
    ranked: dict[Part, list[tuple[tuple[bool, int, bool, bool], InputColumn]]] = {
        p: [] for p in NAMES
    }
    for path in paths:
        parent, _, name = path.rpartition(".")
        if "." in parent or not (found := _ranked(name)):
            continue
        part, rank = found
        if part != "text" or not parent or may_hold_articles(parent):
            column = InputColumn(path, parent, column_key(name) in STANDARD[part])
            is_first = column.is_standard and not parent
            order = not is_first, rank, bool(parent), name not in STANDARD[part]
            ranked[part].append((order, column))
    return {part: [column for _, column in sorted(found)] for part, found in ranked.items()}
