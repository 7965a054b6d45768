"""Until the stream imports it from its new place."""

import sys

from newslink.transforms.store.folder import OutputFolder

__all__ = ["OutputFolder"]
sys.modules[__name__] = sys.modules[OutputFolder.__module__]
