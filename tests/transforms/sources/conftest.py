import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from newslink.transforms.sources.files.listing import find_files


@pytest.fixture
def save(tmp_path):
    """Writes a table as Parquet, and a list or a dict as JSON."""

    def save(name, content, **parquet_options):
        path = tmp_path / name
        if isinstance(content, list | dict):
            content = json.dumps(content)
        if isinstance(content, pa.Table):
            pq.write_table(content, path, **parquet_options)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return find_files([str(path)])[0]

    return save
