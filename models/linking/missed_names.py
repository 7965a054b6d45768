"""Well-known organizations that a recognizer passed over, in a language that has capitals."""

import itertools
from collections.abc import Callable, Iterator, Sequence

from newslink.models.linking.candidates import CandidateFinder
from newslink.models.text.names import name_key
from newslink.models.text.windows import WordSpan

_SCORE = 0.6


def missed_organizations(
    words: Sequence[str],
    spans: Sequence[WordSpan],
    finder: CandidateFinder,
    is_rare: Callable[[str], bool],
) -> Iterator[WordSpan]:
    """Acronyms, as in "(AP)", and brands with no capital that are no everyday word."""
    taken = {index for span in spans for index in range(span.start, span.end)}
    for index, word in itertools.compress(enumerate(words), map(str.isupper, words)):
        if index not in taken and _stands_as_acronym(words, index):
            key = name_key(word)
            if finder.well_known(key) and finder.usual_type(key) == "ORG":
                yield WordSpan(index, index + 1, "ORG", _SCORE)
    rare = filter(is_rare, filter(str.islower, set(words)))
    if brands := {word for word in rare if is_brand(word, finder)}:
        for index, word in enumerate(words):
            if word in brands and index not in taken:
                yield WordSpan(index, index + 1, "ORG", _SCORE)


def is_brand(surface: str, finder: CandidateFinder) -> bool:
    """Whether this is a well-known organization's own name."""
    key = name_key(surface)
    entity = finder.well_known(key)
    return entity is not None and entity.type == "ORG" and name_key(entity.name) == key


def _stands_as_acronym(words: Sequence[str], index: int) -> bool:
    """In a line of capitals, a short word may be any word."""
    word, beside = words[index], [*words[max(0, index - 1) : index], *words[index + 1 : index + 2]]
    return word.isalpha() and 2 <= len(word) <= 6 and not any(map(str.isupper, beside))
