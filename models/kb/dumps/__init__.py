"""Reads Wikidata and Wikipedia dumps. The job that runs this is in `newslink.pipeline.dumps`."""
