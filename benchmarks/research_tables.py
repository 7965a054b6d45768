"""Writes the research KBs `wiki` and `people` out as Wikipedia's tables and a clickstream.

python -m benchmarks.research_tables FOLDER

An alias of one entity becomes a redirect, and a shared one a disambiguation page. Link counts
stand in for readers, and popularity for the number of languages.
"""

import argparse
import gzip
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from benchmarks.public_data import add_data_option
from benchmarks.sql_tables import as_row, write_table
from newslink.models.formats.json_lines import read_json_lines
from newslink.models.kb.dumps.titles import title_key
from newslink.models.kb.entities import without_qualifier
from newslink.models.text.names import has_han

_READERS_A_LINK = 10
# A name leads straight to the article that this share of its links mean.
_PRIMARY_SHARE = 0.8


def _stored(title: str) -> str:
    return title_key(title, "en").replace(" ", "_")


def _read(data: Path) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    articles: dict[str, dict[str, Any]] = {}
    for name in ("people", "wiki"):
        for _, row in read_json_lines(data / f"kb/{name}.jsonl.gz"):
            articles.setdefault(_stored(row["wikipedia"]), {}).update(row)
    moved = read_json_lines(data / "kb/wiki-redirects.jsonl.gz")
    redirects = {_stored(row["from"]): _stored(row["to"]) for _, row in moved}
    return {title: row for title, row in articles.items() if title not in redirects}, redirects


def write_tables(data: Path, folder: Path) -> None:
    articles, redirects = _read(data)
    senses: dict[str, Counter[str]] = defaultdict(Counter)
    chinese: dict[str, str] = {}
    for title, row in articles.items():
        senses[_stored(without_qualifier(row["wikipedia"]))][title] += 0
        for alias in row.get("aliases", ()):
            text, count = (alias, 0) if isinstance(alias, str) else (alias["text"], alias["count"])
            if has_han(text):
                chinese.setdefault(title, text)
            else:
                senses[_stored(text)][title] += int(count) * _READERS_A_LINK

    clicks, signposts = [], []
    for name, counts in senses.items():
        clicks += [("other-search", title, "external", n) for title, n in counts.items()]
        (first, most), *others = counts.most_common()
        is_primary = most > _PRIMARY_SHARE * counts.total()
        is_only = not others and name != _stored(without_qualifier(articles[first]["wikipedia"]))
        if name not in articles and (is_primary or is_only):
            redirects.setdefault(name, first)
        if others:
            signposts.append(
                f"{name}_(disambiguation)" if name in articles or name in redirects else name
            )
            clicks += [(signposts[-1], title, "link", n) for title, n in counts.items()]
    with gzip.open(folder / "clickstream-enwiki-2026-08.tsv.gz", "wt", 1, "utf-8") as file:
        file.writelines("\t".join(map(str, click)) + "\n" for click in clicks if click[3])

    titles = dict.fromkeys([*articles, *redirects, *signposts])
    page = {title: number for number, title in enumerate(titles, 1)}
    properties = [(title, "disambiguation", "") for title in signposts]
    for name, field in (("wikibase_item", "wikidata"), ("wikibase-shortdesc", "description")):
        properties += [(title, name, row[field]) for title, row in articles.items() if field in row]
    links = [(title, "zh", text) for title, text in chinese.items()]
    for title, row in articles.items():
        links += [(title, f"l{k}", "") for k in range(1, int(row.get("popularity", 0)))]
    tables = {
        "page": (
            "page_id page_namespace page_title page_is_redirect",
            ((title, 0, title, int(title in redirects)) for title in page),
        ),
        "page_props": ("pp_page pp_propname pp_value", properties),
        "redirect": (
            "rd_from rd_namespace rd_title rd_interwiki rd_fragment",
            ((title, 0, target, "", "") for title, target in redirects.items()),
        ),
        "langlinks": ("ll_from ll_lang ll_title", links),
    }
    for table, (columns, rows) in tables.items():
        write_table(folder, table, columns, (as_row(page[title], *rest) for title, *rest in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    add_data_option(parser)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    write_tables(arguments.data, arguments.folder)


if __name__ == "__main__":
    main()
