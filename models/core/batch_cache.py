"""A cache that works out all the misses of a call together."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar, cast

Value = TypeVar("Value")


class BatchCache(Generic[Value]):
    """Safe to share among threads. When it is full it starts anew, which costs no bookkeeping."""

    def __init__(self, compute: Callable[[list[str]], Iterable[Value]], size: int) -> None:
        self._compute, self._size = compute, size
        self._known: dict[str, Value] = {}

    def __call__(self, keys: Sequence[str]) -> list[Value]:
        if len(known := self._known) > self._size:
            known = self._known = {}
        values = list(map(known.get, keys))
        if places := [place for place, value in enumerate(values) if value is None]:
            missing = list({keys[place] for place in places})
            known.update(zip(missing, self._compute(missing), strict=True))
            for place in places:
                values[place] = known[keys[place]]
        return cast(list[Value], values)
