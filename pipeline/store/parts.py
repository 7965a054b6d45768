"""Until the stream imports it from its new place."""

from newslink.transforms.store.parts import last_commit

__all__ = ["last_commit"]
