"""Reads articles: file formats, and the mapping from a record to a Document."""
