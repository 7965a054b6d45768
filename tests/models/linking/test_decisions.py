import pytest

from newslink.models.kb import KnowledgeBase


@pytest.fixture
def decisions_for(tiny_options, resolve):
    def run(*mentions, **options):
        """Each mention is a surface, a type, and its first candidate's probability."""
        marked = ". ".join(f"[{kind} {text}]" for text, kind, _ in mentions)
        with KnowledgeBase.open(tiny_options.kb) as kb:
            decided = resolve(kb, marked, [[first] for *_, first in mentions], **options)
        return [one.nil_id or one.entity.id for _, one in decided]

    return run


def test_a_surname_follows_its_full_name(decisions_for):
    assert (
        decisions_for(("Merkel", "PER", 0.1), ("Angela Merkel", "PER", 0.9))
        == ["Angela Merkel"] * 2
    )
    full, short = decisions_for(("Una Merkel", "PER", 0.0), ("Merkel", "PER", 0.9))
    assert short == full != "Angela Merkel"


@pytest.mark.parametrize(
    ("full", "short", "kind"),
    [
        ("Ida Brandt", "Brandt", "PER"),
        ("Zeta Rail Group", "ZRG", "ORG"),
        ("王晓岚", "王", "PER"),
        ("艾达·布兰特", "布兰特", "PER"),
    ],
)
def test_an_unknown_name_has_one_id_in_all_its_forms_and_documents(
    decisions_for, full, short, kind
):
    ids = decisions_for((full, kind, 0), (short, kind, 0)) + decisions_for(
        (full, kind, 0), doc_id="b"
    )
    assert len(set(ids)) == 1


@pytest.mark.parametrize("surname", ["Brandt", "王", "布兰特"])
def test_a_bare_surname_never_joins_documents(decisions_for, surname):
    assert decisions_for((surname, "PER", 0)) != decisions_for((surname, "PER", 0), doc_id="b")


def test_a_place_is_not_short_for_a_longer_one(decisions_for):
    assert len(set(decisions_for(("Zed", "LOC", 0), ("Zed Island", "LOC", 0)))) == 2


def test_the_threshold_decides_between_link_and_nil(decisions_for):
    assert decisions_for(("Toyota", "ORG", 0.6)) == ["Toyota"]
    assert decisions_for(("Toyota", "ORG", 0.6), threshold=0.7)[0].startswith("nil-")
