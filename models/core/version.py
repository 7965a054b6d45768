"""The version of newslink. Stored formats have versions of their own."""

__version__ = "0.3.0"
