"""Beam transforms: read, chunk, recognize, link and write."""
