import pyarrow.parquet as pq

from tests.pipeline.graph.export.folders import day, export, link, nil, story, write_folder

NAMES = (
    nil("Ann Lee"),
    nil("Bo Chan"),
    *(link(name, entity_type="ORG") for name in ("Acme", "Bolt", "Cog", "Wire")),
)


def exported(tmp_path, table, *articles, **options):
    files = export(write_folder(tmp_path / "out", articles), tmp_path / "graph", **options)
    return pq.read_table(files / f"{table}.parquet").to_pylist()


def test_only_a_person_who_is_merely_credited_has_no_salience(tmp_path):
    text = "By Ann Lee and Bo Chan\nAcme grew. Acme beat Bolt, Bo Chan saw." + " And so on." * 900
    edges = exported(tmp_path, "mentions", story("a", f"{text} Wire", *NAMES, title="Cog"))
    salience = {edge["entity_id"]: edge["salience"] for edge in edges}
    assert [edge["entity_id"] for edge in edges if edge["is_credit"]] == ["nil:ann lee"]
    assert salience["nil:ann lee"] == 0 < salience["Wire"] < salience["Bolt"] < salience["Acme"] < 1
    assert salience["nil:bo chan"] > 0 and salience["Cog"] > 0.5


def test_a_role_has_its_offsets_and_goes_with_an_end_that_is_left_out(tmp_path):
    one = story("a", "北 Ann Lee, a former chair of Acme, left.", *NAMES, title="Bolt CEO Bo Chan")
    roles = exported(tmp_path, "roles", one)
    columns = "person_id", "entity_id", "role", "is_former", "doc_id", "field"
    assert [tuple(map(role.get, columns)) for role in roles] == [
        ("nil:bo chan", "Bolt", "CEO", False, "a", "title"),
        ("nil:ann lee", "Acme", "chair", True, "a", "text"),
    ]
    assert one["text"][roles[1]["start_char"] : roles[1]["end_char"]].endswith("chair of Acme")
    assert exported(tmp_path, "roles", nil=False) == []


def test_a_window_has_first_dates_from_before_it_and_a_relink_moves_none(tmp_path):
    earlier = (
        story("a", "Acme", *NAMES, on=2),
        story("b", "Bolt", *NAMES, published_at=day(1), on=3),
    )
    relinked = story("a", "Acme", *NAMES, on=8)
    later = story("c", "Bolt and Cog", *NAMES, published_at=day(7), on=8)
    entities = exported(tmp_path, "entities", *earlier, relinked, later, since=day(8))
    assert {one["name"]: one["first_seen_at"].day for one in entities} == {
        "Acme": 2,
        "Bolt": 1,
        "Cog": 7,
    }
