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
        ("[PER Emma Watson], a volunteer for the day, is an actress.", ["Emma Watson"]),
        ("[PER Ida Brandt], a nurse, said so.", ["own"]),
    ],
)
def test_private_people(links, marked, expected):
    assert links(marked) == expected


def test_a_surname_goes_to_the_articles_subject_though_the_kb_has_only_a_relative(links):
    subject, relative = "[PER Odile Obama] is missing.", "[PER Barack Obama] is her nephew."
    assert links(f"{subject} {relative} [PER Obama] is 81.")[-1] is None
    assert links(f"{relative} {subject} [PER Obama] is 61.")[-1] == BARACK


def test_a_surname_does_not_follow_a_run_of_names_that_markup_glued_together(links):
    marked = "[PER Ann Lee Obama Raul Diaz] [PER Barack Obama] spoke. [PER Obama] left."
    assert links(marked)[-1] == BARACK
    assert links("[PER Ann Lee Obama Raul Diaz] signed up. [PER Obama] left.")[-1] == BARACK
    assert links("[PER Ann Lee Ann LeeWhat Obama] did. [PER Obama] left.")[-1] == BARACK
    assert links("[PER Ana Maria Ruiz Obama] came. [PER Obama] left.")[-1] is None


def test_a_glossed_name_shares_the_link_or_the_id_of_its_latin_form(namesakes, resolve):
    def ids(marked):
        return {one.nil_id or one.entity.id for _, one in resolve(namesakes, marked, doc_id=marked)}

    assert ids("[PER 沃森]（[PER Emma Watson]）说，[PER 沃森]") == {"Emma Watson"}
    assert ids("[PER 奥巴马]（[PER Barak Oboma]）说") == {BARACK}
    unknown = ids("[PER Una Voss] spoke.")
    assert ids("[PER 乌娜·沃斯]（[PER Una Voss]）说，[PER 沃斯]") == unknown
    assert ids("[PER 沃斯] (Una Voss)说") == unknown


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("The [ORG Wexford Harriers Organisation] ([ORG WHO]) met. The [ORG WHO] ran.", [None] * 3),
        ("The [ORG Wexford Harriers Organisation], or [ORG WHO], met.", [None] * 2),
        ("The [ORG Wexford Harriers Organisation], better known as the [ORG WHO].", [None] * 2),
        ("The [ORG WHO] ([ORG Wexford Harriers Organisation]) met.", [None] * 2),
        ("Ask the [ORG Wexford Harriers Organisation] or [ORG WHO].", [None, WHO]),
        ("The [ORG World Health Organisation] ([ORG WHO]) met.", [None, WHO]),
        ("The [ORG Irish Wexford Harriers Organisation] ([ORG WHO]) met.", [None] * 2),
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
