"""A chunk's names and candidates as arrays, which a host step makes for the device step."""

import functools
from array import array
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from newslink.models.candidates.document import ChunkMentions
from newslink.models.candidates.pairs import distinct_entities
from newslink.models.kb import Entity
from newslink.models.text.chunks import Integers, TokenChunk
from newslink.models.text.names import has_han

# Any other type, or none, is type 0.
TYPES = {"PER": 1, "ORG": 2, "LOC": 3, "MISC": 4}
_HAN_CHARACTERS_A_WORD = 2.5


class MentionShape(NamedTuple):
    is_one_word: float
    # From 0, up to 1 at five words.
    length: float
    is_upper_case: float


@dataclass(frozen=True)
class LinkerInput:
    """A group is the mentions that have the same key, and so the same candidates."""

    chunk: TokenChunk
    # Each candidate once, with [entities] types.
    entities: list[Entity]
    entity_type: Integers
    # [mentions, 2]: the start and the end of each mention among the chunk's tokens.
    token_ranges: Integers
    # [mentions] each, and [mentions, fields of MentionShape].
    mention_group: Integers
    mention_type: Integers
    mention_shape: NDArray[np.float32]
    # [groups]: the number of each group's candidates. For those, group after group: the index of
    # the entity, and a row of evidence.
    group_size: Integers
    candidate_entity: Integers
    evidence: NDArray[np.float32]


def linker_input(part: ChunkMentions) -> LinkerInput:
    by_key = {name.key: found for name, found in zip(part.names, part.candidates, strict=True)}
    groups = {key: group for group, key in enumerate(by_key)}
    entities, numbers = distinct_entities([one for own in by_key.values() for one in own.entities])
    starts, ends, surfaces, keys, types, _ = zip(*part.names, strict=True)
    shapes = b"".join(map(_shape_of, keys, surfaces))
    return LinkerInput(
        chunk=part.chunk,
        entities=entities,
        entity_type=_integers([TYPES.get(one.type or "", 0) for one in entities]),
        token_ranges=part.chunk.token_ranges(np.array([starts, ends]).T),
        mention_group=_integers([groups[key] for key in keys]),
        mention_type=_integers([TYPES.get(one, 0) for one in types]),
        mention_shape=np.frombuffer(shapes, np.float32).reshape(len(part.names), -1),
        group_size=_integers([len(found.entities) for found in by_key.values()]),
        candidate_entity=numbers,
        evidence=np.concatenate([found.evidence for found in by_key.values()]),
    )


def _integers(values: list[int]) -> Integers:
    return np.array(values, dtype=np.int64)


@functools.lru_cache(maxsize=10_000)
def _shape_of(key: str, surface: str) -> bytes:
    words = len(key) / _HAN_CHARACTERS_A_WORD if has_han(key) else key.count(" ") + 1
    shape = MentionShape(float(words < 1.5), min(words, 5) / 5, float(surface.isupper()))
    return array("f", shape).tobytes()
