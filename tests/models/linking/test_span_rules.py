import pytest

from newslink.models.core.options import ModelOptions
from newslink.models.languages import profiles
from newslink.models.registry.selection import finds_names_with_shipped_models
from newslink.models.spans.context import SpanContext
from newslink.models.spans.names import names_of
from newslink.models.spans.rules import apply_span_rules
from newslink.models.text.names import has_han


def redraw(body, spans, finder):
    profile = profiles()["zh" if has_han(body.text) else "en"]
    context = SpanContext(body.text, body.words, profile, finder.known)
    return apply_span_rules(context, spans)


@pytest.mark.parametrize(
    ("marked", "surfaces"),
    [
        ("See http://a.org/[LOC Kenya]/1 or [LOC Ohio]@b.org on [LOC Uganda].", ["Uganda"]),
        ("Ask @[PER Obama] at [ORG Puma.com].", ["Obama", "Puma.com"]),
        ("The [ORG government] fined [ORG puma] in [LOC ohio].", ["puma"]),
        ("the [ORG government] of [LOC ohio]", ["government", "ohio"]),
        ("[PER Ken Griffey], Jr. and [PER Ken Griffey] Inc", ["Ken Griffey, Jr.", "Ken Griffey"]),
        ("In [LOC Gulu, northern Uganda] and [ORG Puma, Inc]", ["Gulu", "Uganda", "Puma, Inc"]),
        ("In [LOC Ohio's Athens] and [LOC Ohio's Gate]", ["Ohio", "Athens", "Ohio's Gate"]),
        ("The [MISC Ohio-based Puma] and [ORG Obama's Puma]", ["Ohio", "Puma", "Obama's Puma"]),
        ("From [LOC Kenya and Uganda]", ["Kenya", "Uganda"]),
        ("The [MISC Kenya-Uganda] line", ["Kenya", "Uganda"]),
        ("[LOC 肯尼亚乌干达]边境", ["肯尼亚", "乌干达"]),
        ("In [LOC Winston-Salem] and [MISC Kenya-Puma]", ["Winston-Salem", "Kenya-Puma"]),
        ("[PER Al Obama-Paul] ran. [PER Obama-Paul] won.", ["Al Obama-Paul", "Obama-Paul"]),
        ("[ORG Puma] (NASDAQ: [ORG BA]) fell", ["Puma", "NASDAQ"]),
        ("[ORG Puma] ([MISC NASDAQ: PU]; NASDAQ:PU.B) fell", ["Puma", "NASDAQ", "NASDAQ"]),
        ("[ORG Puma (NASDAQ]: PU) and [ORG Acme] ([ORG AC.O])", ["Puma", "NASDAQ", "Acme"]),
        ("[ORG 彪马]（[ORG 600882.SH]）上涨", ["彪马"]),
        ("In [LOC Ohio] (Photo: [ORG AFP]) and Ga. ([LOC U.S.])", ["Ohio", "AFP", "U.S."]),
    ],
)
def test_borders(finder, parse, marked, surfaces):
    body, spans = parse(marked)
    redrawn = redraw(body, spans, finder)
    assert [name.surface for name in names_of(body, redrawn)] == surfaces


def test_the_names_of_a_users_own_model_are_left_alone():
    own = ModelOptions(ner_models=(("en", "/models/drugs"),))
    assert not finds_names_with_shipped_models(own, "en")
    assert finds_names_with_shipped_models(own, "zh")
    assert finds_names_with_shipped_models(ModelOptions(mentions="span"), "en")
    own = ModelOptions(mentions="span", link_models=(("en", "/models/linker"),))
    assert not finds_names_with_shipped_models(own, "en")
