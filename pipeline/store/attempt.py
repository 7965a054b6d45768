"""Until the stream imports it from its new place."""

from newslink.transforms.store.attempt import Attempt

__all__ = ["Attempt"]
