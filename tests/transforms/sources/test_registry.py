import random
from collections import Counter
from datetime import UTC, datetime

import pytest

from newslink.models.core.errors import UserError
from newslink.transforms.sources.kafka.messages import Message, from_message, with_schema
from newslink.transforms.sources.kafka.registry import RegistryOutage, SchemaRegistry
from newslink.transforms.sources.kafka.settings import read_settings
from newslink.transforms.sources.options import InputOptions
from tests.schema_registry import ARTICLE, avro, framed, running_registry, schema_header

DATE = datetime(2025, 3, 4, 9, 30, tzinfo=UTC)
VALUE = avro(ARTICLE, {"id": "a", "text": "北京", "date": DATE})


@pytest.fixture
def server():
    with running_registry() as running:
        running.register("news-value", ARTICLE)
        yield running


def read(value, registry, *headers, **options):
    message = with_schema(Message("news", 0, 7, None, value, headers), registry)
    return from_message(message, InputOptions(**options), Counter(), id_from_key=False)


def test_avro_json_schema_and_plain_json_share_a_topic(server):
    number = server.register("json-value", {"type": "object"}, schemaType="JSON")
    plain = '{"id": "a", "text": "北京", "date": "2025-03-04T09:30Z"}'.encode()
    registry = SchemaRegistry(server.url + "/")
    for value in [framed(1, VALUE), framed(number, plain), plain] * 2:
        document = read(value, registry)
        assert (document.doc_id, document.text, document.published_at) == ("a", "北京", DATE)
    assert server.requests == 2


def test_the_schema_may_be_named_in_a_header(server):
    registry = SchemaRegistry(server.url)
    for header in (schema_header(1), ("__value_schema_id", framed(1, b""))):
        assert read(VALUE, registry, header).text == "北京"
        assert read(b'{"text": "a"}', None, header).text == "a"
        with pytest.raises(UserError, match="--schema-registry URL"):
            read(VALUE, None, header)
    with pytest.raises(UserError, match="does not have schemas/guids/0000"):
        read(VALUE, registry, schema_header(99))


def test_the_framing_of_another_registry_is_named():
    assert "Apicurio" in read(b"\0" + (7).to_bytes(8) + VALUE, None).detail
    assert "Apicurio" in read(VALUE, None, ("apicurio.value.globalId", (7).to_bytes(8))).detail
    assert "Glue" in read(b"\3\0" + b"\xab" * 16 + VALUE, None).detail


def test_a_default_of_the_wrong_type_does_not_matter(server):
    fields = [{"name": "text", "type": "string", "default": None}]
    number = server.register("d", {"type": "record", "name": "D", "fields": fields})
    assert read(framed(number, b"\2a"), SchemaRegistry(server.url)).text == "a"


def test_a_bad_logical_value_costs_at_most_its_field(server):
    def schema(**types):
        fields = [{"name": name, "type": each} for name, each in types.items()]
        return {"type": "record", "name": "L", "fields": fields}

    moment = {"type": "long", "logicalType": "timestamp-millis"}
    trace = {"type": "string", "logicalType": "uuid"}
    day = {"type": "int", "logicalType": "date"}
    number = server.register("l", schema(text="string", trace=trace, seen=moment, date=day))
    written = schema(text="string", trace="string", seen="long", date="int")
    value = avro(written, {"text": "a", "trace": "", "seen": 2**63 - 1, "date": 1})
    document = read(framed(number, value), SchemaRegistry(server.url))
    assert (document.text, document.published_at) == ("a", datetime(1970, 1, 2, tzinfo=UTC))


def test_a_schema_may_refer_to_others(server):
    fields = [{"name": "story", "type": "Article"}, {"name": "earlier", "type": "Article"}]
    number = server.register(
        "a/b",
        {"type": "record", "name": "Update", "fields": fields},
        references=[{"name": "Article", "subject": "news-value", "version": 1}],
    )
    value = framed(number, VALUE + VALUE)
    assert read(value, SchemaRegistry(server.url), text_column="story.text").text == "北京"


def test_a_value_that_does_not_match_its_schema_is_a_reject(server):
    registry, rng = SchemaRegistry(server.url), random.Random(1)
    junk = [b"", VALUE[:-1], VALUE + b"x", b"\xfe" * 9 + b"\x01", *map(rng.randbytes, range(200))]
    assert {read(framed(1, data), registry).reason for data in junk} == {"bad_avro"}
    assert read(framed(server.register("s", "string"), b"\x02a"), registry).reason == "bad_avro"


def test_endless_nesting_is_a_reject(server):
    reply = {"type": "record", "name": "R", "fields": [{"name": "to", "type": ["null", "R"]}]}
    value = framed(server.register("r", reply), b"\x02" * 300_000 + b"\0")
    assert read(value, SchemaRegistry(server.url)).reason == "bad_avro"


def test_what_would_reject_a_whole_topic_stops_the_job_instead(server):
    protobuf = server.register("p", "message A {}", schemaType="PROTOBUF")
    broken = server.register("b", {"type": "Unknown"})
    registry = SchemaRegistry(server.url)
    for number, used, cause in [
        (1, None, "--schema-registry URL"),
        (99, registry, "does not have schemas/ids/99.*--reject-range kafka:news/0:7"),
        (protobuf, registry, "it is PROTOBUF"),
        (broken, registry, "no valid one"),
        (1, SchemaRegistry(f"{server.url}/wrong"), "does not answer as a Schema Registry"),
    ]:
        with pytest.raises(UserError, match=cause):
            read(framed(number, VALUE), used)


@pytest.mark.parametrize("value", ['{"text": "a"}'.encode("utf-16-be"), bytes(9), b"\0\0\1"])
def test_other_values_that_begin_with_zero_are_only_rejects(value):
    assert read(value, None).reason == "bad_json"


def test_a_registry_that_fails_or_is_gone_is_an_outage():
    with running_registry() as server:
        registry, server.is_down = SchemaRegistry(server.url), True
        with pytest.raises(RegistryOutage, match="HTTP 500"):
            read(framed(1, VALUE), registry)
    with pytest.raises(RegistryOutage, match="ConnectionError"):
        read(framed(1, VALUE), registry)


def test_the_login_comes_from_the_kafka_settings(server, tmp_path):
    server.login = "reader:s3:crét"
    with pytest.raises(UserError, match=r"refused access.*basic\.auth\.user\.info"):
        read(framed(1, VALUE), SchemaRegistry(server.url))
    (tmp_path / "p").write_text(f"basic.auth.user.info={server.login}", encoding="utf-8")
    settings = read_settings(tmp_path / "p")
    assert "s3" not in repr(settings)
    assert read(framed(1, VALUE), SchemaRegistry(server.url, settings.registry_login)).text


@pytest.mark.parametrize("url", ["registry:8081", "http://", "http://a:1,http://b:1", "x://u:pw@h"])
def test_a_wrong_address_is_refused(url):
    with pytest.raises(UserError) as refused:
        SchemaRegistry(url)
    assert "pw" not in str(refused.value)
