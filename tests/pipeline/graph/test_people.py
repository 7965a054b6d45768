import random
import re

import pytest

from newslink.models.languages import roles as marks
from newslink.pipeline.graph.tables.people import read_people

MARKS = {
    "P": marks.PERSON,
    "O": marks.ORGANIZATION,
    "L": marks.PLACE,
    "N": marks.NATIONALITY,
    "Y": marks.PARTY,
}


def read(marked):
    """A name is written as [P Ann Lee]."""
    text, names = "", []
    for plain, mark, name in re.findall(r"([^\[]+)|\[(\w) ([^]]+)]", marked):
        if mark:
            names.append((len(text), len(text) + len(name), MARKS[mark]))
        text += plain or name
    lang = "zh" if re.search("[一-龥]", text) else "en"
    return text, [text[start:end] for start, end, _ in names], read_people(text, lang, names)


def roles(marked):
    _, names, found = read(marked)
    return sorted(
        f"{names[one.person]}: {'former ' * one.is_former}{one.role} @ {names[one.entity]}"
        for one in found.roles
    )


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[O Acme] chief executive [P Ann Lee] spoke.", ["chief executive @ Acme"]),
        ("[P Ann Lee], the chair of [O Acme], spoke.", ["chair @ Acme"]),
        ("said [P Ann Lee], an analyst at [O Acme].", ["analyst @ Acme"]),
        ("said [P Ann Lee], 51, a former [O Acme] engineer.", ["former engineer @ Acme"]),
        ("Ex-[O Acme] co-founder [P Ann Lee] left.", ["former co-founder @ Acme"]),
        ("[N Peruvian] Foreign Minister [P Ann Lee] left.", ["Foreign Minister @ Peruvian"]),
        ("[L Peru]’s president, [P Ann Lee], left.", ["president @ Peru"]),
        ("Sen. [P Ann Lee] (D-[L Ohio]) voted.", ["Sen. @ Ohio"]),
        ("[P Ann Lee], who chairs [O Acme], left.", ["chairs @ Acme"]),
        ("[P Ann Lee] was the head of [O Acme].", ["former head @ Acme"]),
        (
            "[P Ann Lee], a professor at [O Yale] and a director of [O Acme], left.",
            ["director @ Acme", "professor @ Yale"],
        ),
        ("[L Texas] nurse [P Ann Lee] spoke.", []),
        ("[Y Republican] Sen. [P Ann Lee] spoke.", []),
        ("[L Iran] accuses President [P Ann Lee] of lying.", []),
        ("[O Acme] said director [P Ann Lee] had left.", []),
        ("They met [P Ann Lee], an [O Acme] spokesman said.", []),
        ("[P Ann Lee], the ambassador to [L Peru], spoke.", []),
        ("[P Ann Lee], a critic of [L Peru], spoke.", []),
    ],
)
def test_english_roles(marked, expected):
    assert roles(marked) == [f"Ann Lee: {one}" for one in expected]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[L 俄罗斯]外长[P 李明]表示", ["外长 @ 俄罗斯"]),
        ("[O 甲公司]前董事長[P 李明]說", ["former 董事長 @ 甲公司"]),
        ("[O 甲会]常委、[O 乙院]总理[P 李明]出席", ["常委 @ 甲会", "总理 @ 乙院"]),
        ("[L 中国]驻[L 美国]大使[P 李明]说", ["驻美国大使 @ 中国"]),
        ("[P 李明]曾任[L 上海市]副市长。", ["former 副市长 @ 上海市"]),
        ("[L 上海]教师[P 李明]说", []),
        ("[L 美国]制裁总统[P 李明]", []),
        ("提名[P 李明]出任[O 甲会]主席。", []),
    ],
)
def test_chinese_roles(marked, expected):
    assert roles(marked) == [f"李明: {one}" for one in expected]


def test_a_role_goes_to_one_person_and_its_offsets_hold_both_names():
    marked = "Then [P Ann Lee], a director of [O Acme], [P Bo Chan] and others left."
    text, _, found = read(marked)
    assert [text[one.start_char : one.end_char] for one in found.roles] == [
        "Ann Lee, a director of Acme"
    ]


@pytest.mark.parametrize(
    ("marked", "credited"),
    [
        ("By [P Ann Lee] and [P Bo Chan]\n\n[P Cy Ray] won.", ["Ann Lee", "Bo Chan"]),
        (
            "[O CNN]’s [P Ann Lee] and [P Bo Chan] contributed to this report.",
            ["Ann Lee", "Bo Chan"],
        ),
        ("(Reporting by [P Ann Lee]; Editing by [P Bo Chan])", ["Ann Lee", "Bo Chan"]),
        ("[P Cy Ray] waves. [P Ann Lee]/[O Getty Images]", ["Ann Lee"]),
        ("A bill by [P Cy Ray] passed. [P Cy Ray] contributed to the fund.", []),
        ("[O 新华社]电（记者[P 李明] [P 王芳]）[P 张伟]说", ["李明", "王芳"]),
        ("責任編輯：[P 李明]", ["李明"]),
        ("警方逮捕了记者[P 李明]，引发抗议。", []),
    ],
)
def test_bylines_and_credits(marked, credited):
    _, names, found = read(marked)
    assert [names[index] for index in found.credited] == credited


def test_any_text_gives_roles_that_lie_within_it():
    rng = random.Random(0)
    words = ["[P Ann]", "[O Acme]", "[L Peru]", ",", "the", "chair", "of", "former", "Sen.", "\n"]
    words += list(MARKS.values())
    total = 0
    for _ in range(3000):
        text, names, found = read(" ".join(rng.choices(words, k=14)).replace(" ,", ","))
        for one in found.roles:
            said = text[one.start_char : one.end_char]
            assert names[one.person] == "Ann" and "Ann" in said and names[one.entity] in said
            assert one.role in " ".join(said.split())
            total += 1
    assert total > 10
