"""The current articles of output folders, for SQL."""

import contextlib
import os
from collections.abc import Iterator

import duckdb

from newslink.models.core.errors import UserError
from newslink.pipeline.store.identity import check_identity
from newslink.pipeline.store.limits import DEFAULT_MEMORY_MB
from newslink.pipeline.store.scratch import temporary_folder
from newslink.pipeline.store.snapshot import open_snapshot
from newslink.transforms.store.state import check_output_folder

_VIEWS = """
CREATE VIEW documents AS SELECT * EXCLUDE (part, clock_time) FROM current_documents;
CREATE VIEW mentions AS
SELECT * EXCLUDE (part) FROM all_mentions SEMI JOIN current_records USING (part, record_id);
CREATE VIEW rejects AS SELECT * EXCLUDE (part) FROM all_rejects
"""


@contextlib.contextmanager
def open_tables(
    *folders: str | os.PathLike[str], memory_mb: int = DEFAULT_MEMORY_MB, trust_ids: bool = False
) -> Iterator[duckdb.DuckDBPyConnection]:
    """A DuckDB connection that sees each output folder as it was at one commit.

    Its views `documents` and `mentions` hold the current version of each article, and `rejects`
    holds all rejects. On a disk, merges and erasures wait until the block is left.

    Args:
        memory_mb: DuckDB's working memory. The rest spills into the temporary folder.
        trust_ids: Take records with one id for one article, even if ids look like row numbers.
    """
    if not folders:
        raise UserError("name at least one output folder")
    paths = list(dict.fromkeys(check_output_folder(os.fspath(each)) for each in folders))
    with temporary_folder() as scratch, open_snapshot(paths, scratch, memory_mb) as snapshot:
        if not trust_ids:
            check_identity(snapshot)
        snapshot.execute(_VIEWS)
        yield snapshot.connection
