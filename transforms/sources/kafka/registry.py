"""A Schema Registry, and Avro values that are read with its schemas."""

import contextlib
import functools
import io
import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

import fastavro
import requests

# The compiled reader overflows the C stack on a deeply nested value, which kills the process.
from fastavro._read_py import schemaless_reader
from fastavro.read import LOGICAL_READERS
from requests.auth import HTTPBasicAuth

from newslink.models.core.errors import UserError
from newslink.models.core.records import MAX_PAYLOAD_CHARACTERS
from newslink.models.formats.records import Malformed, Record

_LENIENT = "newslink-"
_TIMEOUT_SECONDS = 10
_MOST_REFERENCES = 1000
# The registry's codes for a subject, a version and a schema that it does not have.
_NOT_FOUND = (40401, 40402, 40403)


class RegistryOutage(Exception):
    """The registry does not answer now, and may later."""


class UnusableSchemaError(Exception):
    """The registry does not have a schema, or has one that cannot be read."""


@dataclass(frozen=True)
class ValueSchema:
    """`avro` holds the schemas that it refers to, and then itself. For JSON it is empty."""

    avro: tuple[str, ...] = ()


def decode_avro(data: bytes, schema: ValueSchema) -> Record | Malformed:
    stream = io.BytesIO(data)
    try:
        record = schemaless_reader(stream, _parsed(schema))
        if stream.tell() != len(data):
            raise ValueError("bytes are left after the record")
        if not isinstance(record, dict):
            raise ValueError("it is not a record")
    # What fastavro raises depends on where the bytes stop making sense.
    except Exception as error:
        payload = data[:MAX_PAYLOAD_CHARACTERS].decode(errors="backslashreplace")
        detail = f"the value does not match its Avro schema: {error or type(error).__name__}"
        return Malformed("bad_avro", detail, payload)
    return record


@functools.lru_cache(maxsize=256)
def _parsed(schema: ValueSchema) -> Any:
    named: dict[str, Any] = {}
    parsed = [
        fastavro.parse_schema(json.loads(text, object_hook=_for_reading), named)
        for text in schema.avro
    ]
    return parsed[-1]


def _for_reading(node: dict[str, Any]) -> dict[str, Any]:
    """Decoding needs no default, and fastavro refuses some that registries accept."""
    node.pop("default", None)
    if "logicalType" in node:
        node["logicalType"] = f"{_LENIENT}{node['logicalType']}"
    return node


def _lenient(read: Callable[..., Any]) -> Callable[..., Any]:
    """A bad uuid or timestamp stays a string or a number, and costs no article."""

    def read_or_keep(value: Any, *schemas: Any) -> Any:
        with contextlib.suppress(ValueError, ArithmeticError, TypeError, LookupError):
            return read(value, *schemas)
        return value

    return read_or_keep


# Under names of our own, so that other users of fastavro in the process notice nothing.
for _name, _read in list(LOGICAL_READERS.items()):
    LOGICAL_READERS[_name.replace("-", f"-{_LENIENT}", 1)] = _lenient(_read)


class SchemaRegistry:
    """Asks for each schema once, since an id never changes its meaning."""

    def __init__(self, url: str, login: str | None = None) -> None:
        """`login` is USER:PASSWORD."""
        if "@" in url:
            raise UserError(
                "the registry's user and password go in --kafka-config, as basic.auth.user.info"
            )
        try:
            parts = urlsplit(url)
            is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_usable = False
        if not is_usable:
            raise UserError(f"--schema-registry takes one http:// or https:// URL, not {url!r}")
        self.url = url.rstrip("/")
        user, _, password = (login or "").encode().partition(b":")
        self._login = (user, password) if login else None
        self._schemas: dict[int | uuid.UUID, ValueSchema] = {}

    def schema(self, number: int | uuid.UUID) -> ValueSchema:
        if number not in self._schemas:
            try:
                self._schemas[number] = self._load(number)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise UnusableSchemaError(f"{self.url} gives no valid one: {error!r}") from error
        return self._schemas[number]

    def _load(self, number: int | uuid.UUID) -> ValueSchema:
        found = self._get(f"schemas/{'ids' if isinstance(number, int) else 'guids'}/{number}")
        kind = found.get("schemaType", "AVRO")
        if kind == "JSON":
            return ValueSchema()
        if kind != "AVRO":
            raise UnusableSchemaError(f"it is {kind}, and only Avro and JSON Schema are read")
        schema = ValueSchema(tuple(self._with_references(found, set())))
        try:
            _parsed(schema)
        except fastavro.schema.SchemaParseException as error:
            raise ValueError(error) from error
        return schema

    def _with_references(self, found: Any, seen: set[str]) -> list[str]:
        texts = []
        for reference in found.get("references") or ():
            subject = quote(reference["subject"], safe="")
            # A version that was deleted softly still serves the schemas that refer to it.
            path = f"subjects/{subject}/versions/{int(reference['version'])}?deleted=true"
            if path not in seen and len(seen) < _MOST_REFERENCES:
                seen.add(path)
                texts += self._with_references(self._get(path), seen)
        return [*texts, found["schema"]]

    def _get(self, path: str) -> Any:
        try:
            login = HTTPBasicAuth(*self._login) if self._login else None
            answer = requests.get(f"{self.url}/{path}", auth=login, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise UserError(
                    f"the certificate of {self.url} is not trusted; "
                    "name your authority's PEM file in REQUESTS_CA_BUNDLE"
                ) from None
            raise RegistryOutage(type(error).__name__) from None
        status = answer.status_code
        if status >= 500 or status in (408, 429):
            raise RegistryOutage(f"HTTP {status}")
        if status in (401, 403):
            raise UserError(
                f"{self.url} refused access (HTTP {status}); "
                "give basic.auth.user.info=USER:PASSWORD in --kafka-config"
            )
        try:
            content = answer.json()
        except ValueError:
            content = None
        if isinstance(content, dict) and content.get("error_code") in _NOT_FOUND:
            raise UnusableSchemaError(f"{self.url} does not have {path.partition('?')[0]}")
        if not answer.ok or not isinstance(content, dict):
            raise UserError(f"{self.url} does not answer as a Schema Registry does (HTTP {status})")
        return content
