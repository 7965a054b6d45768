"""Scores annotations against gold files."""
