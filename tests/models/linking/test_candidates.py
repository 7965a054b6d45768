import pytest

from newslink.models.candidates.columns import Column
from newslink.models.candidates.finder import CandidateFinder
from newslink.models.kb import KnowledgeBase
from newslink.models.spans.names import Name
from newslink.models.text.names import name_key


def test_a_latin_word_among_chinese_ones_counts_as_evidence(tiny_options):
    name = Name(0, 6, "Merkel", "merkel", "PER", 1.0)
    words = ["Merkel", "Ángela", *map(chr, range(0x4E00, 0x5200))]
    with KnowledgeBase.open(tiny_options.kb) as kb:
        found = CandidateFinder(kb).find([name], {"merkel": []}, words)["merkel"]
    assert [entity.name for entity in found.entities] == ["Angela Merkel"]
    assert found.evidence[0, Column.REST_OF_NAME_IN_DOCUMENT] == 1


@pytest.mark.parametrize(
    ("surface", "titles"),
    [
        ("Kenyan Ministry of Health", ["Ministry of Health (Kenya)"]),
        ("Puma Ministry of Health", []),
        ("Juergen Klopp", ["Jürgen Klopp"]),
    ],
)
def test_other_forms_of_a_name(finder, surface, titles):
    name = Name(0, len(surface), surface, name_key(surface), None, 1.0)
    found = finder.find([name], {name.key: []}, [])[name.key]
    assert [entity.id for entity in found.entities] == titles
