"""How a message says which schema its value has: before the value, or in a header."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

Headers = Iterable[tuple[str, bytes | None]]

_CONFLUENT_HEADER = "__value_schema_id"
_PREFIX_BYTES = 5
_GUID_BYTES = 17


class Frame(NamedTuple):
    schema_id: int | uuid.UUID
    # Where the data begins in the value.
    start: int


def is_about_schema(header: str) -> bool:
    return header == _CONFLUENT_HEADER or header.startswith("apicurio.value.")


def confluent_frame(value: bytes, headers: Headers) -> Frame | None:
    """As in Confluent's own readers, the last header wins over the value's prefix."""
    header = dict(headers).get(_CONFLUENT_HEADER) or b""
    if header.startswith(b"\1") and len(header) >= _GUID_BYTES:
        return Frame(uuid.UUID(bytes=header[1:_GUID_BYTES]), 0)
    if number := _prefixed_id(header):
        return Frame(number, 0)
    if number := _prefixed_id(value):
        return Frame(number, _PREFIX_BYTES)
    return None


def _prefixed_id(content: bytes) -> int:
    """A zero byte and an id in four. A larger id is more likely text in UTF-16."""
    is_prefixed = len(content) >= _PREFIX_BYTES and content.startswith(b"\0\0")
    return int.from_bytes(content[1:_PREFIX_BYTES]) if is_prefixed else 0


def other_framing(value: bytes, headers: Headers) -> str | None:
    """The name of a framing that is not read, for a value that is not JSON."""
    has_long_id = value.startswith(bytes(_PREFIX_BYTES)) and any(value[_PREFIX_BYTES:9])
    if has_long_id or any(name.startswith("apicurio.") for name, _ in headers):
        return "Apicurio Registry"
    # A version, whether it is compressed, and a UUID.
    if value.startswith((b"\3\0", b"\3\5")) and len(value) >= 18:
        return "AWS Glue Schema Registry"
    return None
