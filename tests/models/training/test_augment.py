import random

from newslink.models.text.windows import WordSpan
from newslink.models.text.words import split_words
from newslink.models.training.labelled import LabelledWords
from newslink.models.training.ner.augment import Augmentation, NamePool, augment


def test_only_an_organization_of_one_capitalized_word_loses_its_capital():
    words = split_words("Puma and Acme Steel paid NATO and Bo")
    spans = [
        WordSpan(0, 1, "ORG", 1.0),
        WordSpan(2, 4, "ORG", 1.0),
        WordSpan(5, 6, "ORG", 1.0),
        WordSpan(7, 8, "PER", 1.0),
    ]
    passage = LabelledWords(list(words.texts), list(words.gaps), list(spans))
    augment(passage, Augmentation(lower_case_brands=1), NamePool([passage]), random.Random(0))
    assert " ".join(passage.texts) == "puma and Acme Steel paid NATO and Bo"
    assert passage.spans == spans


def test_listed_names_run_together_and_keep_their_borders():
    words = split_words("甲乙、丙丁和戊己涨价、庚辛，壬癸")
    spans = [WordSpan(start, start + 2, "ORG", 1.0) for start in (0, 3, 6, 11, 14)]
    passage = LabelledWords(list(words.texts), list(words.gaps), spans)
    augment(passage, Augmentation(run_together=1), NamePool([passage]), random.Random(0))
    assert "".join(passage.texts) == "甲乙丙丁戊己涨价、庚辛，壬癸"
    names = ["".join(passage.texts[span.start : span.end]) for span in passage.spans]
    assert names == ["甲乙", "丙丁", "戊己", "庚辛", "壬癸"]
