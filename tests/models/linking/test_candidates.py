import pytest

from newslink.models.candidates.columns import Column
from newslink.models.candidates.document import with_candidates
from newslink.models.candidates.finder import ArticleNames, CandidateFinder
from newslink.models.kb import KnowledgeBase
from newslink.models.languages import profiles
from newslink.models.spans.names import Name, names_of
from newslink.models.text.names import has_han, name_key


def test_a_latin_word_among_chinese_ones_counts_as_evidence(tiny_options):
    name = Name(0, 6, "Merkel", "merkel", "PER", 1.0)
    words = ["Merkel", "Ángela", *map(chr, range(0x4E00, 0x5200))]
    with KnowledgeBase.open(tiny_options.kb) as kb:
        found = CandidateFinder(kb).find([ArticleNames([name], {"merkel": []}, words)])[0]["merkel"]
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
    found = finder.find([ArticleNames([name], {name.key: []}, [])])[0][name.key]
    assert [entity.id for entity in found.entities] == titles


@pytest.mark.parametrize(
    ("marked", "is_private"),
    [
        ("[PER Emma Watson], a night nurse, said so. [PER Watson] left.", True),
        ("Said 61-year-old bus driver [PER Emma Watson].", True),
        ("[PER Emma Watson], 47, of Hull, was charged.", True),
        ("[LOC Virginia], 90, has nine grandchildren.", True),
        ("Eight-year-old [PER Emma Watson] won the race.", True),
        ("[PER Emma Watson], 6, found the coin.", True),
        ("[PER Emma Watson], who owns a flower shop, agreed.", True),
        ("[PER Emma Watson], a mother of four, agreed.", True),
        ("[LOC Virginia], 64, opened the door.", True),
        ("村民[PER 奥巴马]说。", True),
        ("[PER 奥巴马]是一名货车司机，常走夜路。", True),
        ("[PER 奥巴马]是一位司机的恩人。", False),
        ("[PER Emma Watson], who owns a shop chain, agreed.", False),
        ("[PER Emma Watson], 35, said so.", False),
        ("[PER Emma Watson], a former student at Brown, said so.", False),
        ("[PER Jon Tester], a farmer, voted no.", False),
        ("Cases rose in [LOC Virginia], 90, and fell elsewhere.", False),
    ],
)
def test_the_ways_that_news_introduces_private_people(finder, parse, marked, is_private):
    body, spans = parse(marked)
    cues = profiles()["zh" if has_han(marked) else "en"].cues
    found = with_candidates([(body, names_of(body, spans), cues)], finder)[0].by_name[0]
    column = Column.HAS_AGE if "[LOC" in marked else Column.HAS_OTHER_JOB
    assert found.evidence[0, column] == is_private
