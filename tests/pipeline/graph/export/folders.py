"""Output folders built straight from the schemas, and the graph that they should become."""

import itertools
import re
from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from newslink.pipeline.graph.export.job import export_graph
from newslink.pipeline.graph.export.options import ExportOptions
from newslink.pipeline.store.erasure import erase
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.store.folder import OutputFolder

AWKWARD = [
    'say "no"',
    "it's; \n;",
    "C:\\new\\table\\",
    '\\"quoted\\"',
    "\\u0022 \\\\ %5C %25 100%",
    "two\nlines\r\nand\rmore\n",
    "  padded, with\ttab  ",
    "🙂 👩‍👩‍👧",
    "北京 與 臺北",
    "<script>alert(1)</script></textarea>",
    "> . <urn:x> {{ 1 }} $x `y`",
    "separator\u2028control\x00\x01\x7f\x85",
    "\ufeffmarked",
    "NaN",
    "null",
    "007",
    "..",
]
# Kept columns, each with the name of its property.
AWKWARD_COLUMNS = {
    "desk": "desk",
    "Source": "extra_source",
    "order": "order",
    "_d": "d",
    "subject": "subject",
    "extra": "extra",
    "2nd": "extra_2nd",
    "栏目": "栏目",
    'it\'s `a` "b":ID}': "it_s_a_b_id",
}
_records = itertools.count()


def day(number):
    return datetime(2026, 3, number, tzinfo=UTC)


def link(entity_id, score=0.9, **columns):
    return {
        "surface": entity_id,
        "entity_id": entity_id,
        "entity_name": entity_id,
        "link_score": score,
        "candidates": [{"entity_id": entity_id, "score": score}],
        **columns,
    }


def nil(surface, **columns):
    return {"surface": surface, "nil_id": f"nil:{surface.lower()}", "candidates": [], **columns}


def article(doc_id, *mentions, on=1, **columns):
    """A documents row with its mentions rows. Its text is their surfaces."""
    number = next(_records)
    keys = {"record_id": columns.pop("record_id", f"r{number}"), "commit_seq": 1, "doc_id": doc_id}
    fields = {"title": "", "text": ""}
    rows = []
    for mention in mentions:
        field = mention.get("field", "text")
        start = len(fields[field])
        fields[field] += mention["surface"] + " and "
        span = {"field": field, "start_char": start, "end_char": start + len(mention["surface"])}
        rows.append({**keys, **span, "entity_type": "PER", "ner_score": 0.99, **mention})
    return {
        **keys,
        **fields,
        "doc_version": f"v{number}",
        "source": "news.jsonl",
        "position": number,
        "lang": "en",
        "processed_at": day(on),
        "n_chunks": 1,
        "n_mentions": len(rows),
        "model_version": "model-1",
        "kb_version": "kb-1",
        **columns,
        "mentions": rows,
    }


def write_folder(folder, articles=(), rejects=(), tables=TABLES):
    """Adds one commit to `folder`."""
    rows = {
        "documents": list(articles),
        "mentions": [mention for each in articles for mention in each["mentions"]],
        "rejects": list(rejects),
    }
    with OutputFolder(folder):
        pass
    name = f"{next(_records):06}.parquet"
    for table in tables:
        pq.write_table(pa.Table.from_pylist(rows[table], TABLES[table]), folder / table / name)
    return folder


def export(folder, output, format="parquet", **options):
    export_graph([folder], output, ExportOptions(format=format, **options))
    return output


def expected_graph(articles):
    """Titles by document, names by entity, and counts by edge, as each store is read back."""
    mentions = [mention for each in articles for mention in each["mentions"]]

    def node(mention):
        return mention.get("entity_id") or mention["nil_id"]

    return {
        "documents": sorted((each["doc_id"], each["title"]) for each in articles),
        "entities": sorted({(node(m), m.get("entity_name") or m["surface"]) for m in mentions}),
        "edges": sorted(
            (*ends, count)
            for ends, count in Counter((m["doc_id"], node(m)) for m in mentions).items()
        ),
    }


class TwoDays:
    """A first day with awkward text, and a second that corrects, empties and erases."""

    def __init__(self, root, format, **options):
        unchanged = [
            article("twice", link("Ada", wikidata="Q7259"), link("Ada", 0.5), nil("Zed")),
            article("no names", title=None),
            article("kept", extra={column: column + "\\" for column in AWKWARD_COLUMNS}),
            article("long", title="長" * 5000),
            *(article(text, link(text), nil(text), title=text, url=text) for text in AWKWARD),
        ]
        withdrawn = 'withdrawn \\ "100%"'
        self.first_articles = [
            *unchanged,
            article(
                "corrected",
                link("Ada", wikidata="Q7259"),
                link("Wrong"),
                title="Old",
                extra={"desk": "old"},
            ),
            article("emptied", link("Gone")),
            article(withdrawn, link("Ada", wikidata="Q7259"), nil("Private")),
            article("erased", link("Ada", wikidata="Q7259"), nil("Secret")),
        ]
        changed = [
            article(
                "corrected",
                link("Right"),
                link("Ada", wikidata="Q7259"),
                link("Ada", 0.75, field="title", wikidata="Q7259"),
                on=2,
                updated_at=day(2),
            ),
            article("emptied", on=2),
            article("new", nil("Zed"), on=2, published_at=day(2)),
        ]
        self.final_articles = [*unchanged, *changed]
        self.folder = write_folder(root / "tables", self.first_articles)
        self.first = export(self.folder, root / "first day", format, **options)
        write_folder(self.folder, changed)
        erase(str(self.folder), ["erased", withdrawn])
        self.second = export(self.folder, root / "second day", format, since=day(2), **options)
        self.empty = export(self.folder, root / "empty day", format, since=day(3), **options)


def story(doc_id, text, *names, **columns):
    """An article with this text, and with the names, given as mentions, wherever it has them."""
    row = article(doc_id, **{"text": text, "title": None, **columns})
    keys = {key: row[key] for key in ("record_id", "commit_seq", "doc_id")}
    for name, field in itertools.product(names, ("title", "text")):
        for found in re.finditer(re.escape(name["surface"]), row[field] or ""):
            span = {"field": field, "start_char": found.start(), "end_char": found.end()}
            row["mentions"].append({**keys, **span, "entity_type": "PER", **name})
    return row | {"n_mentions": len(row["mentions"])}


class RolesOverDays:
    """Three daily exports, each with the roles, descriptions and first dates that should follow."""

    def __init__(self, root, format, **options):
        names = nil("Ann Lee"), link("Acme", entity_type="ORG"), link("Bolt", entity_type="ORG")

        def says(doc_id, text, published, on):
            dates = {"published_at": day(published), "updated_at": day(on), "on": on}
            return story(doc_id, text, *names, **dates)

        folder, self.days = root / "tables", []

        def add(articles, roles, description, first_days):
            number = len(self.days) + 1
            write_folder(folder, articles)
            files = export(folder, root / f"day {number}", format, since=day(number), **options)
            self.days.append((files, (roles, [(description,)] * bool(description), first_days)))

        analyst, chair = "Ann Lee, an analyst at Acme, left.", "Bolt chair Ann Lee left."
        add(
            [says("a", analyst, 10, 1), says("b", analyst, 12, 1), says("c", chair, 13, 1)],
            [("a", "analyst", "Acme"), ("b", "analyst", "Acme"), ("c", "chair", "Bolt")],
            "analyst, Acme",
            [("Acme", 10), ("Ann Lee", 10), ("Bolt", 13)],
        )
        add(
            [says("a", "Nobody left.", 10, 2), says("b", "Acme grew.", 12, 2)],
            [("c", "chair", "Bolt")],
            "chair, Bolt",
            [("Acme", 12), ("Ann Lee", 13), ("Bolt", 13)],
        )
        add(
            [says("d", "Ann Lee met Acme.", 20, 3), says("e", "Bolt began.", 5, 3)],
            [("c", "chair", "Bolt")],
            "chair, Bolt",
            [("Acme", 12), ("Ann Lee", 13), ("Bolt", 5)],
        )
        erase(str(folder), ["c", "e"])
        add([], [], None, [("Acme", 12), ("Ann Lee", 20)])
