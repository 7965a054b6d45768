"""Compiles the starter KB. docs/knowledge-bases.md says how to run it."""
