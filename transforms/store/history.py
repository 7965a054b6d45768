"""What a folder notes beside its rows: when input arrived, and what it was annotated with."""

from collections.abc import Container
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict

from newslink.models.core.buckets import is_bucket
from newslink.models.core.options import MentionFinder, ModelOptions, Precision, Preset
from newslink.models.kb.locations import SHIPPED_KBS, WORLD
from newslink.models.languages import profiles, supported_language

_MOST_INTERVALS = 1000

# From when a batch began, which dates its rows, to when they were in view.
Interval = tuple[datetime, datetime]


class Arrival(BaseModel):
    """A file's rows from commit `since` on are of the content that arrived at `time`.

    A file that is moved, compressed or redone keeps its time. Rows that a `relink` makes may be of
    any earlier content, and their arrival has no time.
    """

    model_config = ConfigDict(frozen=True)

    since: int
    time: datetime | None = None
    # The commit that `time` belongs to, and the file's first path, where these are others.
    commit_seq: int | None = None
    origin: str | None = None

    def resumed(self, since: int) -> Self:
        return self.model_copy(update={"since": since, "commit_seq": self.commit_seq or self.since})


def extended(arrivals: list[Arrival], new: list[Arrival]) -> list[Arrival]:
    for arrival in new:
        arrivals = [each for each in arrivals if each.since < arrival.since]
        if arrival.time or not arrivals or arrivals[-1].time:
            arrivals.append(arrival)
    return arrivals


def thinned(intervals: list[Interval]) -> list[Interval]:
    """Joins the oldest in pairs. That can only make the window of an export wider."""
    if len(intervals) <= _MOST_INTERVALS:
        return intervals
    old, young = intervals[: _MOST_INTERVALS // 2], intervals[_MOST_INTERVALS // 2 :]
    pairs = zip(old[::2], old[1::2], strict=True)
    return [(min(one[0], two[0]), max(one[1], two[1])) for one, two in pairs] + young


class StoredOptions(BaseModel):
    """The KB and models of the last job. Shipped ones go by name, and so follow the release."""

    model_config = ConfigDict(frozen=True)

    kb: str = WORLD
    # Only while the folder has had no other.
    lang: str | None = None
    preset: Preset = "fast"
    min_link_score: float | None = None
    ner_models: tuple[tuple[str, str], ...] = ()
    link_models: tuple[tuple[str, str], ...] = ()
    mentions: MentionFinder = "crf"
    precision: Precision = "auto"

    @classmethod
    def of(cls, options: ModelOptions) -> Self:
        """Of the options as they were given: a pinned KB may be the cache of an entity file."""
        linkers = {_language(code): path for code, path in options.link_models}
        recognizers = {_language(code): name for code, name in options.ner_models}
        return cls(
            kb=_absolute(str(options.kb or WORLD), SHIPPED_KBS),
            lang=options.lang,
            preset=options.preset,
            min_link_score=options.min_link_score,
            ner_models=tuple(
                (lang, _absolute(name, profiles()[lang].recognizers if lang in profiles() else ()))
                for lang, name in sorted(recognizers.items())
            ),
            link_models=tuple((lang, _absolute(path)) for lang, path in sorted(linkers.items())),
            mentions=options.mentions,
            precision=options.precision,
        )


def _language(code: str) -> str:
    return supported_language(code) or code


def _absolute(name: str, shipped: Container[str] = ()) -> str:
    return name if name in shipped or is_bucket(name) else str(Path(name).expanduser().absolute())
