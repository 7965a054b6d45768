"""Everyday use of an output folder, through the commands."""

import itertools
import tempfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.outputs import write_json_lines
from tests.release.stored import newslink


class Desk:
    """Works in an empty folder, reads news/, and writes out/ and graph/."""

    def __init__(self, flags):
        self.flags = flags
        self._numbers = itertools.count()

    def write(self, name, *records):
        return write_json_lines(Path("news", name), ({"lang": "en", **each} for each in records))

    def run(self, *flags, inputs="news", output="out", status=0):
        arguments = [inputs, "--output", output, "--max-reject-rate", 1, *self.flags, *flags]
        return newslink("run", *arguments, status=status)

    def erase(self, *ids, flags=(), status=0):
        Path("ids.txt").write_text("\n".join(ids))
        return newslink("erase", "out", "--ids", "ids.txt", *flags, status=status)

    def export(self, *flags, folders=("out",), format="parquet", output="graph", status=0):
        arguments = [*folders, "--format", format, "--output", output, *flags]
        outcome = newslink("export", *arguments, status=status)
        return outcome if status else Path(output)

    def exported(self, table, *columns):
        found = pq.read_table(f"graph/{table}.parquet", columns=list(columns)).to_pylist()
        return [tuple(row.values()) if len(columns) > 1 else row[columns[0]] for row in found]

    def titles(self, *flags, folders=("out",)):
        self.export(*flags, folders=folders)
        return sorted(self.exported("documents", "title"))

    def query(self, sql):
        newslink("query", "out", sql, "--output", path := f"{next(self._numbers)}.parquet")
        return [tuple(row.values()) for row in pq.read_table(path).to_pylist()]


@pytest.fixture
def desk(tmp_path, monkeypatch, tiny_flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return Desk(tiny_flags)
