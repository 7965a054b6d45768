import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

import pytest

from newslink.models.core.errors import UserError
from newslink.pipeline.graph.report.page import write_report
from tests.pipeline.graph.export.folders import (
    AWKWARD,
    article,
    day,
    link,
    nil,
    story,
    write_folder,
)


@dataclass
class Element:
    tag: str
    attributes: dict
    text: str = ""
    inside: list = field(default_factory=list)

    def all(self, tag):
        return [element for element in self.inside if element.tag == tag]

    def having(self, attribute, value):
        return [element for element in self.inside if element.attributes.get(attribute) == value]

    def table(self, section):
        rows = [row.all("td") for row in self.having("id", section)[0].all("tr")]
        return [[" ".join(cell.text.split()) for cell in row] for row in rows if row]

    def figures(self):
        pairs = zip(self.all("dt"), self.all("dd"), strict=True)
        return {label.text: value.all("b")[0].text for label, value in pairs}


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("page", {})]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        for parent in self.open:
            parent.inside.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        for element in self.open:
            element.text += data


@pytest.fixture
def report(tmp_path):
    def build(articles, rejects=(), samples=10, **options):
        folder = write_folder(tmp_path / "tables", articles, rejects)
        write_report([folder], tmp_path / "report.html", samples=samples, **options)
        parser = Parser()
        parser.feed((tmp_path / "report.html").read_bytes().decode())
        return parser.open[0]

    return build


def reject(reason, position, detail="why"):
    return {"source": "a.csv", "position": position, "reason": reason, "detail": detail}


def test_figures_count_the_current_version_of_each_article(report):
    page = report(
        [
            article("a", link("Stale"), nil("Stale too")),
            article("a", link("Q1", 1.0, entity_name="Ada"), link("Bo", 0.5), nil("Zed"), on=2),
            article("b", *[link("Q1", 0.97, entity_name="Ada")] * 2, lang="zh"),
        ],
        [reject("too_long", 3), reject("null_text", 9), reject("null_text", 7)],
    )
    assert page.figures() == {
        "Articles": "2",
        "Mentions": "5",
        "Linked": "4",
        "Entities": "2",
        "Rejects": "3",
    }
    assert page.table("entities") == [["Ada Q1", "PER", "2", "3"], ["Bo", "PER", "1", "1"]]
    assert page.table("unlinked") == [["Zed", "PER", "1", "1"]]
    assert page.table("rejects") == [
        ["null_text", "2", "why a.csv, position 7"],
        ["too_long", "1", "why a.csv, position 3"],
    ]
    bars = [bar.attributes["title"] for bar in page.having("role", "listitem") if bar.inside]
    assert bars == ["0.50 to 0.55: 1", "0.95 to 1.00: 3"]
    assert "Stale" not in page.text


def test_an_empty_folder(report):
    assert set(report([]).figures().values()) == {"0"}


def test_mentions_count_only_once_their_document_is_visible(report, tmp_path):
    write_folder(tmp_path / "tables", [article("early", link("Bo"))], tables=["mentions"])
    assert report([article("a", link("Ada"))]).figures()["Mentions"] == "1"


def test_unlinked_names_are_an_entity_file(report):
    names = [nil("Zed Ott"), nil("Zed Ott"), nil("ZED OTT"), nil("星河", entity_type=None)]
    page = report([article("a", *names, nil("Surname"))])
    assert [json.loads(line) for line in page.all("textarea")[0].text.splitlines()] == [
        {"id": "new:Zed Ott", "name": "Zed Ott", "type": "PER", "aliases": ["ZED OTT"]},
        {"id": "new:星河", "name": "星河"},
    ]


def test_names_are_marked_by_code_point_with_their_candidates(report):
    candidates = [{"entity_id": "Q1", "score": 0.7}, {"entity_id": "Q2", "score": 0.2}]
    paris = link("Q1", 0.7, surface="Paris", entity_name="Paris, France", candidates=candidates)
    page = report([article("a", nil("👩‍👩‍👧𠮷"), paris, nil("北京", field="title"), paris)])
    (story,) = page.having("class", "story")
    assert [mark.text for mark in story.all("mark")] == ["北京", "👩‍👩‍👧𠮷", "Paris", "Paris"]
    assert page.table("samples")[2:] == [["Paris", "Paris, France 0.70 Q2 0.20"]]
    (target,) = page.having("id", story.all("a")[-1].attributes["href"].removeprefix("#"))
    assert "Paris, France" in target.text


def test_the_kb_names_the_candidates_and_tells_namesakes_apart(report, tmp_path):
    kb = tmp_path / "kb.csv"
    kb.write_text(
        "id,name,type,description,aliases\n1,Paris,LOC,in France,\n2,Paris,LOC,in <b>Texas,\n"
        "3,Paris Hilton,PER,heiress,\nzed,Zed Ltd,ORG,,ZED\n"
    )
    candidates = [{"entity_id": each, "score": 0.2} for each in "123"]
    paris = link("1", 0.2, surface="Paris", candidates=candidates)
    firms = [nil(name, entity_type="ORG") for name in ("Zed", "Yan")]
    page = report([article("a", paris, *firms)], kb=str(kb))
    assert page.table("samples")[0] == [
        "Paris",
        "Paris in France 0.20 Paris in <b>Texas 0.20 Paris Hilton 0.20",
    ]
    assert page.table("entities") == [["Paris 1", "LOC", "1", "1"]]
    assert [row[0] for row in page.table("unlinked")] == ["Yan", "Zed the KB has zed"]
    assert json.loads(page.all("textarea")[0].text)["name"] == "Yan"


def test_a_replaced_id_counts_as_the_entity_that_replaced_it(report, tmp_path):
    (kb := tmp_path / "kb.csv").write_text("id,name,same_as\nmine,Acme,old\n")
    page = report([article("a", link("old"), link("mine"))], kb=str(kb), entities=["old"])
    assert page.table("entities") == [["Acme mine", "PER", "1", "2"]]
    assert page.table("samples") == [["old", "Acme 0.90"], ["mine", "Acme 0.90"]]


def test_chosen_entities_take_turns_and_are_shown_where_they_appear(report):
    crowd = [link(f"Other{number}") for number in range(400)]
    articles = [
        *(article(f"ada{on}", link("Ada"), on=on) for on in (1, 2, 3)),
        article("bo", *crowd, link("Bo"), *crowd),
        article("cy", link("Cy"), on=4),
    ]
    page = report(articles, samples=3, entities=["Ada", "Bo"])
    assert [each.text.split()[0] for each in page.having("class", "quiet origin")] == [
        "ada3",
        "bo",
        "ada2",
    ]
    stories = page.having("class", "story")
    marked = [mark.text for story in stories for mark in story.having("class", "PER chosen")]
    assert marked == ["Ada", "Bo", "Ada"]
    with pytest.raises(UserError, match="no article is linked to the id 'ada'"):
        report([], entities=["Ada", "ada"])


def test_without_stored_text_the_names_are_still_listed(report):
    page = report([article("a", link("Ada", start_char=9000, end_char=9003), text=None)])
    assert "The text was not stored" in page.text
    assert page.table("samples") == [["Ada", "Ada 0.90"]]


def test_a_rare_language_is_sampled(report):
    articles = [article(str(number), link("Ada")) for number in range(50)]
    page = report([*articles, article("zh", link("北京"), lang="zh")], samples=2)
    assert [story.attributes["lang"] for story in page.having("class", "story")] == ["en", "zh"]


def test_no_samples_means_no_article_text(report):
    assert "Confidential" not in report([article("a", text="Confidential")], samples=0).text


def test_users_text_stays_text(report):
    texts = [*AWKWARD, '"><img src=x onerror=alert(1)>']
    articles = [
        article(
            text,
            link(text, entity_type=text),
            nil(text, entity_type="ORG"),
            title=text,
            url=text,
            lang=text,
        )
        for text in texts
    ]
    page = report(articles, [reject(text, 0, text) for text in texts], samples=len(texts))
    assert not page.all("script") + page.all("img")
    assert not [name for each in page.inside for name in each.attributes if name.startswith("on")]
    assert sorted(title.text for title in page.all("h3")) == sorted(texts)
    assert sorted(body.text for body in page.having("class", "text")) == sorted(
        each["text"] for each in articles
    )
    lines = page.all("textarea")[0].text.split("\n")[:-1]
    assert sorted(json.loads(line)["name"] for line in lines) == sorted(texts)


def test_only_web_urls_are_links(report):
    web = 'https://example.org/?a=1&b="><b>'
    urls = [web, "javascript:alert(1)", " JavaScript://https://x", "data:text/html,x", "//x.org"]
    page = report([article(url, url=url) for url in urls])
    assert [anchor.attributes["href"] for anchor in page.all("a")] == [web]
    assert all(url in page.text for url in urls)


def test_the_page_stays_small(report, tmp_path):
    huge = "x" * 100_000
    crowded = [
        article(f"{number}", *(link(f"E{number}-{n}") for n in range(500))) for number in range(20)
    ]
    giant = article(huge, link(huge), nil(huge), title=huge, url=f"https://{huge}", lang="zh")
    page = report([*crowded, giant], [reject("bad", number, huge) for number in range(50)])
    assert page.figures()["Mentions"] == "10,002"
    assert (tmp_path / "report.html").stat().st_size < 250_000
    assert all(body.text.endswith("…") for body in page.having("class", "text"))


def test_a_folder_is_no_place_for_the_page(tmp_path):
    with pytest.raises(UserError, match="Is a directory"):
        write_report([write_folder(tmp_path / "tables")], tmp_path, samples=1)


def test_it_shows_what_is_rising_who_is_new_and_where(tmp_path):
    (entities := tmp_path / "kb.csv").write_text(
        "id,name,type,latitude,longitude\nAcme,Acme,ORG,,\nBolt,Bolt,ORG,,\n"
        "Guthrie,Guthrie,LOC,36,-97\nLima,Lima,LOC,-12,-77\n"
    )
    firms = [link(name, entity_type="ORG") for name in ("Acme", "Bolt")]
    names = *firms, link("Lima", entity_type="LOC"), nil("Bo Chan")
    usual = [
        story(f"old {n}", "Acme in Lima." + " Bolt too." * (n == 1), *names, published_at=day(n))
        for n in range(1, 10)
    ]
    person = nil("Nancy Guthrie"), {**nil("Nancy Guthrie"), "surface": "Guthrie;"}
    text = "By Bo Chan\nAcme and Bolt chair Nancy Guthrie met. Guthrie; Guthrie; Zed"
    recent = [
        story(f"new {n}", text, *names, *person, nil("Zed"), published_at=day(20), on=21)
        for n in range(3)
    ]
    folder = write_folder(
        tmp_path / "out", [{**one, "processed_at": day(21)} for one in usual] + recent
    )
    write_report([folder], tmp_path / "report.html", samples=0, kb=str(entities))
    parser = Parser()
    parser.feed((tmp_path / "report.html").read_text())
    [page] = parser.open
    assert page.table("rising") == [["Bolt", "ORG", "3", "0.3"]]
    assert page.table("new") == [["Nancy Guthrie chair, Bolt", "PER", "2026-03-20", "3"]]
    [circle] = page.all("circle")
    assert (circle.text, circle.attributes["cx"], circle.attributes["cy"]) == (
        "Lima: 9",
        "515",
        "510",
    )
    offered = [json.loads(line) for line in page.all("textarea")[0].text.splitlines()]
    assert {"id": "new:Nancy Guthrie", "name": "Nancy Guthrie", "type": "PER"} in offered
    assert "Zed" not in [each["name"] for each in offered]
