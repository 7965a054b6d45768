"""The words that candidates share with their mention, their article and its other entities."""

import functools
import itertools
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from newslink.models.candidates.columns import Column
from newslink.models.candidates.pairs import Pairs, numbered
from newslink.models.candidates.term_sets import Mask, TermSets, word_sets
from newslink.models.languages import name_forms
from newslink.models.text.chunks import Integers
from newslink.models.text.names import has_han, name_key

# Four letters make one word of Nigeria and Nigerian.
_STEM_LETTERS = 4
_SHORTEST_DESCRIBING_WORD = 4


def fill_overlaps(
    evidence: NDArray[np.float32], pairs: Pairs, article_words: Sequence[Iterable[str]]
) -> None:
    """`evidence` must already say which candidates are aliases."""
    entities, article = pairs.entities, pairs.key_article[pairs.key]
    whole_names = [
        name_key(one.name) if one.name[-1:] == ")" else bare
        for one, bare in zip(entities, pairs.bare_names, strict=True)
    ]
    description, descriptions = numbered([one.description for one in entities])
    (keys, bare_names, names, articles, described, capitalized), words = word_sets(
        pairs.keys,
        pairs.bare_names,
        whole_names,
        list(map(_vocabulary, article_words)),
        *zip(*map(_description_keys, descriptions), strict=True),
    )
    is_long = pc.utf8_length(words).to_numpy() >= _SHORTEST_DESCRIBING_WORD
    described = described.where(is_long[described.terms]).take(description)
    stem_of = _stems(words)
    key_stems, name_stems = keys.renamed(stem_of), names.renamed(stem_of)
    description_stems = capitalized.renamed(stem_of).take(description)

    def rest_of(sets: TermSets, own: TermSets) -> TermSets:
        """Each candidate's terms less those of its mention, which are no evidence."""
        sought = sets.take(pairs.entity)
        return sought.where(~sought.are_in(own, pairs.key))

    bare = bare_names.take(pairs.entity)
    shared = bare.where(bare.are_in(keys, pairs.key)).sizes()
    evidence[:, Column.MENTION_COVERED] = shared / keys.sizes()[pairs.key].clip(1)
    evidence[:, Column.NAME_COVERED] = shared / bare.sizes().clip(1)

    evidence[:, Column.NAME_IN_DOCUMENT] = _is_another_name_of_the_article(pairs)
    for column, sets, measure in (
        (Column.REST_OF_NAME_IN_DOCUMENT, names, _share),
        (Column.DESCRIPTION_IN_DOCUMENT, described, _root),
        (Column.DESCRIPTION_NAMES_IN_DOCUMENT, capitalized.take(description), _root),
    ):
        sought = rest_of(sets, keys)
        evidence[:, column] = measure(sought, sought.are_in(articles, article))
    evidence[pairs.is_chinese, Column.NAME_IN_DOCUMENT : Column.HAS_DESCRIPTION] = 0

    likeliest = _Likeliest(pairs, evidence[:, Column.ALIAS] != 0)
    related = likeliest.terms(name_stems, description_stems)
    for column, sought, among, measure in (
        (Column.NAME_IN_RELATED, rest_of(name_stems, key_stems), related, _share),
        (Column.DESCRIPTION_IN_RELATED, rest_of(description_stems, key_stems), related, _root),
        (
            Column.RELATED_TO_OTHERS,
            name_stems.take(pairs.entity),
            likeliest.terms(description_stems),
            _share,
        ),
    ):
        evidence[:, column] = measure(sought, likeliest.others_have(sought, *among))


def _share(sought: TermSets, is_found: Mask) -> NDArray[np.float64]:
    return sought.where(is_found).sizes() / sought.sizes().clip(1)  # type: ignore[no-any-return]


def _root(sought: TermSets, is_found: Mask) -> NDArray[np.float64]:
    return np.sqrt(sought.where(is_found).sizes())


class _Likeliest:
    """The entities that each article's names usually mean. Each counts once in an article."""

    def __init__(self, pairs: Pairs, is_alias: Mask) -> None:
        self._article = pairs.key_article[pairs.key]
        firsts = pairs.starts[pairs.key]
        meant, number = np.unique(
            np.where(is_alias[firsts], self._article << 32 | pairs.entity[firsts], -1),
            return_inverse=True,
        )
        # For each pair, the index of its name's entity among them, or -1.
        self._own = number - (meant[0] < 0)
        meant = meant[meant >= 0]
        self._articles, self._entities = meant >> 32, meant & 0xFFFF_FFFF

    def terms(self, *parts: TermSets) -> tuple[pa.Array, Integers]:
        """Each term of each article's entities, and the one that has it, or -2 for several."""
        taken = [part.take(self._entities) for part in parts]
        owners, terms = (np.concatenate([part[at] for part in taken]) for at in (0, 1))
        members, number = np.unique(self._articles[owners] << 32 | terms, return_inverse=True)
        sources = np.empty(len(members), np.int64)
        sources[number] = owners
        sources[number[sources[number] != owners]] = -2
        return pa.array(members), sources

    def others_have(self, sought: TermSets, members: pa.Array, sources: Integers) -> Mask:
        """A name's own likeliest entity is no evidence for it."""
        wanted = pa.array(self._article[sought.owners] << 32 | sought.terms)
        at = pc.index_in(wanted, members).fill_null(-1).to_numpy()
        return (at >= 0) & (np.append(sources, 0)[at] != self._own[sought.owners])  # type: ignore[no-any-return]


def _is_another_name_of_the_article(pairs: Pairs) -> Mask:
    numbers, _ = numbered([*pairs.keys, *pairs.bare_names])
    keys, names = numbers[: len(pairs.keys)], numbers[len(pairs.keys) :][pairs.entity]
    sought = TermSets(np.arange(len(names)), names, len(names))
    is_name = sought.are_in(TermSets(pairs.key_article, keys, 0), pairs.key_article[pairs.key])
    return is_name & (names != keys[pairs.key])  # type: ignore[no-any-return]


def _stems(words: pa.Array) -> Integers:
    """The number of each word's stem, or -1 for a minor word."""
    stems = pc.utf8_slice_codeunits(words, 0, _STEM_LETTERS)
    is_minor = pc.is_in(stems, pa.array(name_forms().minor_words, stems.type))
    return pc.if_else(is_minor, -1, stems.dictionary_encode().indices).to_numpy().astype(np.int64)  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=20_000)
def _description_keys(description: str) -> tuple[str, str]:
    """Of the whole, and of its capitalized words."""
    capitalized = [word for word in description.split() if word[0].isupper()]
    return name_key(description), name_key(" ".join(capitalized))


def _vocabulary(words: Iterable[str]) -> str:
    """The normal forms of an article's words, less its Chinese characters."""
    distinct = set(words)
    # One call for all the ASCII words is quicker. The others must go alone, because `name_key`
    # drops the space beside a Chinese character, and would join words in the set's random order.
    keys = [name_key(" ".join(filter(str.isascii, distinct)))]
    others = itertools.filterfalse(str.isascii, distinct)
    return " ".join([*keys, *map(name_key, itertools.filterfalse(has_han, others))])
