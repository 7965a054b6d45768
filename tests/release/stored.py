"""Unpacks what release 0.1.0 stored, and runs commands on it. `make.py` made the archive."""

import contextlib
import hashlib
import io
import json
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

ARCHIVE = Path(__file__).with_name("stored.tar.xz")
MADE_IN = Path("/tmp/newslink-release")
TOPIC = "release-news"
TABLES = ("documents", "mentions", "rejects")
# Between them, these hold every optional layer and every way of tuning an encoder.
MODELS = {
    "adapters": ("ner-adapters", "linker-adapters", "crf"),
    "full": ("ner-full", "linker-full", "crf"),
    "second-head": ("ner-adapters#other", "linker-adapters", "crf"),
    "span-heads": ("ner-adapters", "linker-adapters", "span"),
}
TEXTS = (
    "Merkel met Zed in Paris and said the Toyota plant in Beijing",
    "the said Angela Merkel on Paris and Hilton met Paris",
    "北京。上海。",
)
# The input files of each half-finished folder.
INPUTS = {
    "killed": ("news.csv", "news.jsonl", "news.parquet"),
    "unpublished": ("news.csv", "news.jsonl"),
    "redo": ("news.csv", "news.parquet"),
    "quoted-tsv": ("quoted.tsv",),
    "unquoted-tsv": ("unquoted.tsv",),
}
# These depend on the folder's path, the clock, the size of batches or the version of the code.
_VARYING = {"record_id", "mention_id", "commit_seq", "processed_at", "model_version", "detail"}
_DECIDED = {"entity_id", "entity_name", "wikipedia", "wikidata", "link_score", "candidates"}


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def call(function, *command):
    """Calls a program's main function in this process."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", [str(part) for part in command]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            function()
        except SystemExit as exited:
            status = exited.code or 0
    return Outcome(status, out.getvalue(), err.getvalue())


def newslink(*arguments, status=0):
    from newslink.pipeline.cli import main

    outcome = call(main, "newslink", *arguments)
    assert outcome.status == status, outcome.err
    return outcome


def model_flags(root, models="adapters"):
    recognizer, linker, mentions = MODELS[models]
    return [
        *("--kb", root / "kb", "--device", "cpu", "--precision", "fp32"),
        *("--ner-model", f"en={root / recognizer}", "--ner-model", f"zh={root / recognizer}"),
        *("--link-model", root / linker, "--mentions", mentions, "--min-link-score", 0.3),
    ]


def run_command(root, name, output=None):
    """The command that began the folder `name`, and that carries it on."""
    inputs = [root / "input" / file for file in INPUTS[name]]
    flags = ["--output", output or root / "half" / name, "--keep-column", "desk"]
    redo = ["--redo", "news.*"] if name == "redo" else []
    return ["run", *inputs, *flags, *redo, *model_flags(root)]


def redo_marker(root, versions):
    """The release's hash of the settings of a --redo, which took the `repr` of its options."""
    recognizer, linker = (str(root / name) for name in MODELS["adapters"][:2])
    parts = (
        f"ModelOptions(kb={str(root / 'kb')!r}, lang=None, device='cpu', preset='fast', "
        f"min_link_score=0.3, ner_models=(('en', {recognizer!r}), ('zh', {recognizer!r})), "
        f"link_model={linker!r}, mentions='crf', precision='fp32', "
        f"kb_version={versions['kb_version']!r}, model_version={versions['model_version']!r})",
        "InputOptions(text_column=None, id_column=None, keep_columns=('desk',), date_format=None)",
        "True",
    )
    encoded = (len(part.encode()).to_bytes(8, "big") + part.encode() for part in parts)
    return hashlib.blake2b(b"".join(encoded), digest_size=16).hexdigest()


def unpack(root):
    """Leaves everything in `root` as if the release had made it there."""
    root = root.resolve()
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(root, filter="data")
    versions = last_summary(root / "half" / "redo")
    assert replace_text(root, redo_marker(MADE_IN, versions), redo_marker(root, versions))
    replace_text(root, str(MADE_IN), str(root))
    for folder in ("half", "finished"):
        for path in (root / folder).rglob("*"):
            if path.suffix in (".parquet", ".staged"):
                relocate_sources(path, root)
    return root


def replace_text(folder, old, new):
    """Returns the number of files that held `old`."""
    paths = [path for path in folder.rglob("*") if path.suffix in (".json", ".toml", ".running")]
    holding = [path for path in paths if old.encode() in path.read_bytes()]
    for path in holding:
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    return len(holding)


def relocate_sources(path, root):
    table = pq.ParquetFile(path).read()
    if "source" in table.column_names and table.num_rows:
        moved = [source.replace(str(MADE_IN), str(root)) for source in table["source"].to_pylist()]
        index = table.column_names.index("source")
        table = table.set_column(index, table.field(index), pa.array(moved, table["source"].type))
        pq.write_table(table, path, compression="zstd")


def last_summary(output):
    return json.loads(max((output / "_runs").glob("*.json")).read_text())


def rows(output, table):
    return ds.dataset(output / table).to_table().to_pylist()


def like(value):
    """Equal to `value` but for rounding, keys that were added since, and what the rules decide."""
    if isinstance(value, dict):
        kept = value.keys() - _DECIDED if "candidates" in value else value.keys()
        return _WithKeys({key: like(value[key]) for key in kept})
    if isinstance(value, list):
        return [like(item) for item in value]
    return pytest.approx(value, abs=0.001) if isinstance(value, float) else value


class _WithKeys(dict):
    def __eq__(self, other):
        return all(key in other and other[key] == value for key, value in self.items())


def assert_same_rows(output, expected):
    for table in TABLES:
        schemas = {pq.read_schema(path) for path in (output / table).glob("*.parquet")}
        [schema], released = schemas, ds.dataset(expected / table).schema
        assert list(schema)[: len(released)] == list(released), table
        found, wanted = (_lasting_rows(folder, table) for folder in (output, expected))
        assert found == like(wanted), table
    documents = {row["record_id"]: row["n_mentions"] for row in rows(output, "documents")}
    assert len(documents) == len(rows(output, "documents"))
    joined = [row["record_id"] for row in rows(output, "mentions")]
    assert {record_id: joined.count(record_id) for record_id in documents} == documents


def _lasting_rows(output, table):
    order = ("source", "position", "doc_id", "field", "start_char")
    lasting = [{key: row[key] for key in row.keys() - _VARYING} for row in rows(output, table)]
    for row in lasting:
        if row.get("payload"):
            # The release padded a short row of a CSV file.
            row["payload"] = row["payload"].rstrip(",")
    return sorted(lasting, key=lambda row: [row[key] for key in order if key in row])
