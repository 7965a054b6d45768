"""Joins the project's linking labels to their articles, and writes a gold file.

The texts are their publishers', so `benchmarks/data` holds only ids, offsets and answers.
"""

import argparse
import gzip
import hashlib
import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.public_data import add_data_option
from newslink.models.core import files
from newslink.models.core.errors import UserError

LABELS = Path(__file__).parent / "data"
# By name, which starts with the language.
SPLITS = {
    "en-news": ("train", "dev", "test"),
    "en-worldwide": ("train", "dev"),
    "zh-news": ("train", "dev", "test"),
}


def read_labels(name: str, split: str, labels: Path = LABELS) -> list[dict[str, Any]]:
    with gzip.open(labels / f"{name}-{split}.labels.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def held_out_ids(labels: Path = LABELS) -> set[str]:
    """The articles to leave out of distillation: the labelled ones, and their near copies."""
    rows = [
        row
        for name, splits in SPLITS.items()
        for split in splits
        for row in read_labels(name, split, labels)
    ]
    return {article_id for row in rows for article_id in (row["id"], *row["copies"])}


def read_articles(path: Path) -> dict[str, str]:
    """Title and text by id. An article with no id is named by its file and line."""
    source = path.name.removesuffix(".jsonl.gz")
    articles = {}
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            for number, line in enumerate(lines, 1):
                article = json.loads(line)
                title, text = article.get("title", "").strip(), article["text"]
                article_id = article.get("id", f"{source}-{number}")
                articles[article_id] = text if text.startswith(title) else f"{title}\n\n{text}"
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise UserError(f"cannot read articles from {path}: {error!r}") from error
    return articles


def write_gold(name: str, split: str, data: Path, output: Path, labels: Path = LABELS) -> None:
    """Writes nothing unless every text is the one that was labelled."""
    rows = read_labels(name, split, labels)
    sources = {row["source"] for row in rows}
    paths = {one: data / ("" if "/" in one else "news") / f"{one}.jsonl.gz" for one in sources}
    articles = {source: read_articles(path) for source, path in paths.items()}
    lines = []
    for row in rows:
        article_id, source = row["id"], row["source"]
        if article_id not in articles[source]:
            raise UserError(f"{paths[source]} has no article {article_id}")
        text = articles[source][article_id][: row["length"]]
        if hashlib.sha256(text.encode()).hexdigest() != row["sha256"]:
            raise UserError(f"{paths[source]}: {article_id} is not the text that was labelled")
        document = {"id": article_id, "lang": name[:2], "text": text, "mentions": row["mentions"]}
        lines.append(json.dumps(document, ensure_ascii=False) + "\n")
    files.make_folder(output.parent)
    files.write(output, "".join(lines).encode(), durable=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=list(SPLITS))
    parser.add_argument("split", choices=SPLITS["en-news"])
    add_data_option(parser)
    parser.add_argument("--output", type=Path, required=True, help="the .jsonl file to write")
    arguments = parser.parse_args()
    try:
        write_gold(arguments.name, arguments.split, arguments.data, arguments.output)
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
