"""Defaults that the command line shows, apart from the code that is slow to import."""

DEFAULT_MEMORY_MB = 1000
