import pytest

from newslink.models.kb.taxonomy import KINDS, kind_of


@pytest.mark.parametrize(
    ("entity_type", "description", "name", "kind"),
    [
        ("ORG", "NHL team in Chicago", "", "ice hockey team"),
        ("ORG", "NFL football team in Tampa", "", "american football team"),
        ("ORG", "English football club", "", "football club"),
        ("ORG", None, "Kenya national cricket team", "national cricket team"),
        ("ORG", "foreign ministry of Germany", "Federal Foreign Office", "foreign ministry"),
        ("ORG", None, "Ministry of Finance", "finance ministry"),
        ("ORG", "lower house of the legislature of Nepal", "", "legislature"),
        ("ORG", "Senate panel on courts", "", "government body"),
        ("ORG", "central bank of Peru", "", "central bank"),
        ("ORG", "Japanese maker of chip testers", "", "company"),
        ("PER", "Spanish tennis player", "", "tennis player"),
        ("PER", "Chinese table tennis champion", "", "table tennis player"),
        ("PER", "American actor and politician", "", "actor"),
        ("PER", "chief executive of Hong Kong", "", "politician"),
        ("PER", "chief executive of Qualcomm", "", "businessperson"),
        ("PER", "British founder of computer science", "", None),
        ("LOC", "New Jersey airport serving New York", "", "airport"),
        (None, "football club", "", None),
    ],
)
def test_a_description_or_a_name_gives_a_kind_of_the_vocabulary(
    entity_type, description, name, kind
):
    assert kind_of(entity_type, description, name) == kind
    assert kind is None or kind in KINDS
