"""The graph of some documents, as tables in DuckDB, for `export`, `report` and `review`."""
