"""Stops a stream that rejects most of a stretch of a topic, before it commits past it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

from newslink.models.core.errors import UserError
from newslink.models.core.records import Reject
from newslink.transforms.sources.kafka.messages import Message
from newslink.transforms.sources.kafka.units import MessageParser
from newslink.transforms.store.state import SourceState

_STRETCH = 100
# So that a few bad messages stop no topic that has had fewer than a stretch.
_FEWEST_REJECTS = 20
_REJECTED, _READ = "x", "."


class RejectLimit:
    """The folder keeps each topic's latest outcomes, so that restarts do not let a trickle by."""

    def __init__(self, parse: MessageParser, max_rate: float) -> None:
        # Extracting from HTML is slow, and hardly ever what fails.
        self._parse = replace(parse, options=replace(parse.options, text_format="plain"))
        self._max_rate = max_rate

    def check(
        self, messages: Iterable[Message], sources: Mapping[str, SourceState]
    ) -> dict[str, SourceState]:
        """Returns the states to commit with these messages. Tombstones do not count."""
        stretches: dict[str, str] = {}
        rejects: dict[str, list[Reject]] = {}
        for message in (each for each in messages if each.value is not None):
            name = f"recent-rejects:{message.topic}"
            stored = sources.get(name, SourceState()).notes.get("outcomes", "")
            item = self._parse(message, Counter())
            outcome = _REJECTED if isinstance(item, Reject) else _READ
            stretches[name] = f"{stretches.get(name, stored)}{outcome}"[-_STRETCH:]
            if isinstance(item, Reject):
                rejects.setdefault(name, []).append(item)
            if name in rejects and len(stretches[name]) == _STRETCH:
                self._refuse_most(stretches[name], rejects[name])
        for name, found in rejects.items():
            self._refuse_most(stretches[name], found)
        return {name: SourceState(notes={"outcomes": each}) for name, each in stretches.items()}

    def _refuse_most(self, stretch: str, rejects: list[Reject]) -> None:
        count = stretch.count(_REJECTED)
        if count < _FEWEST_REJECTS or count <= self._max_rate * len(stretch):
            return
        [(reason, _)] = Counter(each.reason for each in rejects[-count:]).most_common(1)
        first = next(each for each in rejects[-count:] if each.reason == reason)
        raise UserError(
            f"{count} of {len(stretch)} messages in a row cannot be read, such as "
            f"{first.source}:{first.position} ({reason}: {first.detail}). Their batch is not "
            "committed; fix the cause, or go on with --reject-range or --max-reject-rate 1"
        )
