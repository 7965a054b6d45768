"""The requests of Confluent's Schema Registry API that a reader makes, on loopback."""

import base64
import contextlib
import io
import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import fastavro

ARTICLE = {
    "type": "record",
    "name": "Article",
    "fields": [
        {"name": "id", "type": "string"},
        {"name": "text", "type": ["null", "string"]},
        {"name": "date", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
    ],
}


def framed(number, data):
    return b"\0" + number.to_bytes(4) + data


def schema_header(number):
    """The other way to name a schema: a version byte and its GUID, which here is its number."""
    return "__value_schema_id", b"\1" + number.to_bytes(16)


def avro(schema, record):
    data = io.BytesIO()
    fastavro.schemaless_writer(data, schema, record)
    return data.getvalue()


class FakeRegistry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Requests)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = {}
        self.requests = 0
        self.login = None
        self.is_down = False

    def register(self, subject, schema, **more):
        """Returns the id. `more` are `schemaType` and `references`."""
        number = len(self.answers) // 3 + 1
        answer = {"schema": json.dumps(schema), **more}
        self.answers[f"/schemas/ids/{number}"] = answer
        self.answers[f"/schemas/guids/{uuid.UUID(int=number)}"] = answer
        version = {"subject": subject, "id": number, "version": 1, **answer}
        self.answers[f"/subjects/{quote(subject, safe='')}/versions/1"] = version
        return number


class _Requests(BaseHTTPRequestHandler):
    def do_GET(self):
        registry, path = self.server, self.path.partition("?")[0]
        registry.requests += 1
        given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic "))
        if registry.is_down:
            status, answer = 500, {"error_code": 50001, "message": "Error in the backend"}
        elif registry.login and given.decode() != registry.login:
            status, answer = 401, {"error_code": 401, "message": "Unauthorized"}
        elif path in registry.answers:
            status, answer = 200, registry.answers[path]
        elif path.startswith("/schemas/"):
            status, answer = 404, {"error_code": 40403, "message": "Schema not found"}
        else:
            status, answer = 404, {"error_code": 404, "message": "HTTP 404 Not Found"}
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running_registry():
    with FakeRegistry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
