"""Until the stream imports it from its new place."""

from newslink.transforms.store.state import CommitRecord, SourceState, State

__all__ = ["CommitRecord", "SourceState", "State"]
