"""Folders in which a log says which files count: Delta Lake, Iceberg and Hudi.

Such a folder keeps the files that its table has removed. Read as plain Parquet, it would bring
back deleted articles, and old versions of changed ones.
"""

import logging
import os
import posixpath
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from apache_beam.io.filesystem import BeamIOError

from newslink.models.core.buckets import BucketError
from newslink.models.core.errors import UserError
from newslink.transforms.sources.files import remote

# The partition values of each file in the table's latest version, by the file's path.
ActiveFiles = Mapping[str, Mapping[str, str | None]]

_DELTA = "Delta Lake"
_SIGNS = {
    _DELTA: ("_delta_log", "*.json"),
    "Iceberg": ("metadata", "*.metadata.json*"),
    "Hudi": (".hoodie", "hoodie.properties"),
}
_log = logging.getLogger(__name__)


class TableLogs:
    """Looks at each folder once."""

    def __init__(self) -> None:
        self._tables: dict[str, tuple[str, str] | None] = {}
        self._active: dict[str, ActiveFiles] = {}
        self._warned: set[str] = set()

    def active_files(self, path: str, *, named: bool) -> ActiveFiles | None:
        """Those of the Delta table that holds the file `path`, if one does."""
        if not (table := self._table_at_or_above(posixpath.dirname(path))):
            return None
        kind, root = table
        if kind != _DELTA and not named:
            raise UserError(
                f"{root} is a table of Apache {kind}, whose folder also holds deleted rows; "
                "export it to Parquet, or name its current files one by one"
            )
        if kind != _DELTA:
            self._warn_once(f"{root} is a table of Apache {kind}; its named files are read whole")
            return None
        active = self._read_log(root)
        if named and path not in active:
            self._warn_once(f"skipped files that the Delta table {root} has removed")
        return active

    def files_of(self, folder: str) -> ActiveFiles | None:
        """The active files, if `folder` is itself a Delta table."""
        root = folder.rstrip("/")
        is_table = "*" not in root and _has_sign(root, *_SIGNS[_DELTA])
        return self._read_log(root) if is_table else None

    def is_removed(self, path: str) -> bool:
        """Whether a file exists in a Delta table that has been seen, but not in its log."""
        roots = (root for root in self._active if path.startswith(f"{root}/"))
        return Path(path).is_file() and any(path not in self._active[root] for root in roots)

    def _warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            _log.warning("%s", message)

    def _table_at_or_above(self, folder: str) -> tuple[str, str] | None:
        """The kind of table, and its folder."""
        if folder not in self._tables:
            parent = posixpath.dirname(folder)
            is_partition = "=" in posixpath.basename(folder)
            kinds = (kind for kind, sign in _SIGNS.items() if _has_sign(folder, *sign))
            if not is_partition and (kind := next(kinds, None)):
                self._tables[folder] = kind, folder
            elif parent == folder or parent.endswith(":"):
                self._tables[folder] = None
            else:
                self._tables[folder] = self._table_at_or_above(parent)
        return self._tables[folder]

    def _read_log(self, root: str) -> ActiveFiles:
        if root not in self._active:
            with tempfile.TemporaryDirectory() as copy:
                local = _copy_log(root, Path(copy)) if "://" in root else root
                self._active[root] = _delta_files(root, local)
        return self._active[root]


def _has_sign(folder: str, child: str, pattern: str) -> bool:
    try:
        if "://" in folder:
            return bool(remote.matching(f"{folder}/{child}/{pattern}"))
        return any(Path(folder, child).glob(pattern))
    except BucketError:
        raise  # An outage must not make a table pass for plain files.
    except (OSError, ValueError, BeamIOError, UserError):
        return False  # Access may end at a folder above the input.


def _copy_log(root: str, copy: Path) -> str:
    """So that the log is read with the same credentials as the data."""
    try:
        for file in remote.matching(f"{root}/_delta_log/**"):
            target = copy / file.path.removeprefix(f"{root}/")
            if target.resolve().is_relative_to(copy.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                with remote.open_remote(file.path) as source, target.open("wb") as sink:
                    shutil.copyfileobj(source, sink)
    except OSError as error:
        raise UserError(f"cannot read the log of the Delta table {root}: {error}") from error
    return str(copy)


def _delta_files(root: str, log_folder: str) -> ActiveFiles:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise UserError(
            f"{root} is a Delta Lake table; to read it, install newslink with its `delta` extra"
        ) from None
    try:
        table = DeltaTable(log_folder)
        added = pa.table(table.get_add_actions(flatten=True))
        _refuse_hidden_changes(root, table, added)
    except (DeltaError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise UserError(f"cannot read the log of the Delta table {root}: {cause}") from error
    keys = {f"partition.{key}": key for key in table.metadata().partition_columns}
    active = {}
    for row in added.select(["path", *keys]).to_pylist() if added.num_rows else ():
        name = unquote(row["path"]).removeprefix("file://")
        path = name if "://" in name else posixpath.join(root, name)
        values = {key: None if row[at] is None else str(row[at]) for at, key in keys.items()}
        active[path if "://" in path else os.path.realpath(path)] = values
    return active


def _refuse_hidden_changes(root: str, table: Any, added: pa.Table) -> None:
    """With these features, even a table's active files do not hold its rows as they are."""
    if table.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
        raise UserError(f"the Delta table {root} uses column mapping; export it to Parquet")
    # By the log alone: the vectors' own files are not copied from a bucket.
    vectors = "deletion_vector.cardinality"
    if vectors in added.column_names and any(added[vectors].to_pylist()):
        raise UserError(
            f"the Delta table {root} marks rows as deleted in deletion vectors; "
            "run REORG TABLE ... APPLY (PURGE) on it, or export it to Parquet"
        )
