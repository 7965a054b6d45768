"""What an article says outright must win over a ranker that always takes the most popular."""

import pytest

BARACK, MICHELLE = "Barack Obama", "Michelle Obama"
WHO = "World Health Organization"


@pytest.fixture
def links(namesakes, resolve):
    def links(marked, first_probabilities=()):
        decided = resolve(namesakes, marked, [[first] for first in first_probabilities])
        return [one.entity and one.entity.id for _, one in decided]

    return links


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[LOC Athens], [LOC Ohio], voted.", ["Athens, Ohio", "Ohio"]),
        ("[LOC ATHENS], Ga. -- Rain.", ["Athens, Georgia"]),
        ("[LOC Athens], [LOC OH] 45701", ["Athens, Ohio", "Ohio"]),
        ("In [LOC Athens], OHIO beat them.", ["Athens"]),
        (
            "[LOC Athens], [LOC Ohio], grew. [LOC Athens] built.",
            ["Athens, Ohio", "Ohio", "Athens, Ohio"],
        ),
        ("From [LOC Athens], [LOC Kenya] is far.", ["Athens", "Kenya"]),
        ("[LOC Alabama], [LOC Ohio] and [LOC Virginia]", ["Alabama", "Ohio", "Virginia"]),
    ],
)
def test_places(links, marked, expected):
    assert links(marked) == expected


@pytest.mark.parametrize(
    ("marked", "last"),
    [
        (
            "[PER Barack Obama] and his wife [PER Michelle Obama] came. Mrs. [PER Obama] spoke.",
            MICHELLE,
        ),
        (
            "[PER Michelle Obama] and her husband, [PER Barack Obama]. Ms [PER Obama] spoke.",
            MICHELLE,
        ),
        ("[PER Michelle Obama] came. President [PER Obama] did not.", BARACK),
        ("[PER Michelle Obama] came. [PER Obama] spoke.", MICHELLE),
        ("[PER Otto Obama] leads the club. President [PER Obama] spoke.", None),
        ("[PER Ken Griffey Jr.] played beside [PER Ken Griffey].", "Ken Griffey"),
    ],
)
def test_people_who_share_a_name(links, marked, last):
    assert links(marked)[-1] == last


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[PER Emma Watson], a night nurse, said so. [PER Watson] left.", [None, None]),
        ("Said 61-year-old bus driver [PER Emma Watson].", [None]),
        ("[PER Emma Watson], 47, of Hull, was charged.", [None]),
        ("[LOC Virginia], 90, has nine grandchildren.", [None]),
        ("Eight-year-old [PER Emma Watson] won the race.", [None]),
        ("[PER Emma Watson], 6, found the coin.", [None]),
        ("[PER Emma Watson], who owns a flower shop, agreed.", [None]),
        ("[PER Emma Watson], a mother of four, agreed.", [None]),
        ("[LOC Virginia], 64, opened the door.", [None]),
        ("村民[PER 奥巴马]说。", [None]),
        ("[PER 奥巴马]是一名货车司机，常走夜路。", [None]),
        ("[PER 奥巴马]是一位司机的恩人。", [BARACK]),
        ("[PER Emma Watson], who owns a shop chain, agreed.", ["Emma Watson"]),
        ("[PER Emma Watson], 35, said so.", ["Emma Watson"]),
        ("[PER Emma Watson], a former student at Brown, said so.", ["Emma Watson"]),
        ("[PER Emma Watson], a volunteer for the day, is an actress.", ["Emma Watson"]),
        ("[PER Jon Tester], a farmer, voted no.", ["Jon Tester"]),
        ("[PER Ida Brandt], a nurse, said so.", ["own"]),
        ("Cases rose in [LOC Virginia], 90, and fell elsewhere.", ["Virginia"]),
    ],
)
def test_private_people(links, marked, expected):
    assert links(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("The [ORG Wexford Harriers Organisation] ([ORG WHO]) met. The [ORG WHO] ran.", [None] * 3),
        ("The [ORG Wexford Harriers Organisation], or [ORG WHO], met.", [None] * 2),
        ("The [ORG Wexford Harriers Organisation], better known as the [ORG WHO].", [None] * 2),
        ("The [ORG WHO] ([ORG Wexford Harriers Organisation]) met.", [None] * 2),
        ("Ask the [ORG Wexford Harriers Organisation] or [ORG WHO].", [None, WHO]),
        ("The [ORG World Health Organisation] ([ORG WHO]) met.", [None, WHO]),
        ("The [ORG Geneva Office] ([ORG WHO]) met.", [None, WHO]),
        (
            "The [ORG Food and Agriculture Organization] ([ORG FAGO]).",
            ["Food and Agriculture Organization"] * 2,
        ),
    ],
)
def test_acronyms(links, marked, expected):
    assert links(marked) == expected


@pytest.mark.parametrize(("before", "after"), [(0.3, 0.99), (0.9999, 0.9999)])
def test_a_rule_never_makes_its_choice_less_sure(namesakes, resolve, before, after):
    (_, athens), _ = resolve(namesakes, "[LOC Athens], [LOC Ohio]", [[0, 0, before], [1]])
    assert athens.entity.id == "Athens, Ohio"
    assert athens.candidates[0][1] == pytest.approx(after)


def test_a_repeated_name_gets_one_answer(links):
    marked = "[ORG Puma] rose. [ORG Puma] fell. [ORG Puma] closed."
    assert links(marked, [0.9, 0.2, 0.8]) == ["Puma"] * 3
    assert links(marked, [0.1, 0.5, 0.1]) == [None] * 3


@pytest.mark.parametrize(
    ("marked", "entity"),
    [
        ("[ORG Emirates Airlines Ltd]", "Emirates"),
        ("[ORG Puma SE]", "Puma"),
        ("[PER Emma C. Watson]", "Emma Watson"),
        ("[PER 巴拉克・奥巴马]", BARACK),
        ("[ORG Puma Rescue]", None),
    ],
)
def test_longer_forms_find_their_entity(links, marked, entity):
    assert links(marked) == [entity]
