"""`kb wikipedia` against a mirror on loopback."""

import gzip
import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.sql_tables import write_table
from newslink.models.kb import build_kb
from newslink.pipeline.dumps import table_job
from tests.models.kb.samples import entity_file, records

JOBS = {
    "page": "pagetable",
    "page_props": "pagepropstable",
    "redirect": "redirecttable",
    "langlinks": "langlinkstable",
    "geo_tags": "geotagstable",
}
PAGE = "20260901/enwiki-20260901-page.sql.gz"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200 if self.path in self.server.files else 404)
        self.send_header("Content-Length", str(len(self.server.files.get(self.path, b""))))
        self.end_headers()

    def do_GET(self):
        site = self.server
        site.asked.append((self.path, self.headers["Range"], self.headers["User-Agent"]))
        refusal = site.refusals.pop() if site.refusals else None
        if refusal or self.path not in site.files:
            self.send_response(refusal or 404)
            self.send_header("Retry-After", "0")
            self.end_headers()
            return
        whole = site.files[self.path]
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and site.ranges else 0
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(whole) - start))
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
        self.end_headers()
        self.wfile.write(whole[start : site.stop_at if self.path.endswith(PAGE) else None])

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self, tables):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/dumps"
        self.tables = {path.name[16:-7]: path.read_bytes() for path in tables}
        self.files = {"/dumps/enwiki/": b'<a href="../">../</a> <a href="latest/">latest/</a>'}
        self.asked, self.refusals, self.ranges, self.stop_at = [], [], True, None

    def publish(self, date, unfinished=None, size=None):
        jobs = {"articlesdump": {"status": "waiting", "updated": ""}}
        for table, data in self.tables.items():
            name = f"enwiki-{date}-{table}.sql.gz"
            self.files[f"/dumps/enwiki/{date}/{name}"] = data
            facts = {"size": size or len(data), "sha1": hashlib.sha1(data).hexdigest()}
            status = "in-progress" if table == unfinished else "done"
            jobs[JOBS[table]] = {"status": status, "files": {name: facts}}
        self.files[f"/dumps/enwiki/{date}/dumpstatus.json"] = json.dumps({"jobs": jobs}).encode()
        self.files["/dumps/enwiki/"] += f'\n<a href="{date}/">{date}/</a>'.encode()

    def downloads(self):
        return [(path[14:], start) for path, start, _ in self.asked if path.endswith(".gz")]


@pytest.fixture
def site(tables):
    with Site(tables) as server:
        server.publish("20260901")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def wikipedia(site, kb_command, tmp_path, monkeypatch):
    """Runs the command over a default KB of one entity, which is quick to build."""
    old = {"id": "ada", "name": "Ada", "wikipedia": "Ada Lee Vale"}
    build_kb([entity_file(tmp_path / "default.jsonl", old)], tmp_path / "default")
    monkeypatch.setattr(table_job, "resolve_kb", lambda kb: {None: tmp_path / "default"}[kb])
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda *options, mirror=site.url, status=0: kb_command(
        "wikipedia", "--output", tmp_path / "kb", "--mirror", mirror, *options, status=status
    )


def test_builds_the_newest_finished_dump_over_the_default_kb(site, wikipedia, tmp_path):
    site.publish("20260801")
    site.publish("20261001", unfinished="langlinks")
    site.publish("20261101")
    del site.files["/dumps/enwiki/20261101/enwiki-20261101-page.sql.gz"]
    site.publish("20261201")
    del site.files["/dumps/enwiki/20261201/dumpstatus.json"]
    site.refusals = [429]
    assert "dump of 20260901" in wikipedia("--contact", "me@example.org")
    assert [path[:8] for path, _ in site.downloads()] == ["20260901"] * 4
    (agent,) = {agent for *_, agent in site.asked}
    assert agent.startswith("newslink/") and " (me@example.org) " in agent
    found = records(tmp_path / "kb")
    assert (len(found), found["ada"].wikidata) == (10, "Q1")
    assert not (tmp_path / "kb" / ".dumps").exists()
    assert "dump of 20260801" in wikipedia("--date", "20260801")


def test_takes_coordinates_and_the_clickstream_where_the_site_has_them(site, wikipedia, tmp_path):
    columns = "gt_page_id gt_globe gt_primary gt_lat gt_lon gt_country"
    tags = write_table(tmp_path, "geo_tags", columns, ["2,'earth',1,40.5,-83.25,NULL"])
    site.tables["geo_tags"] = tags.read_bytes()
    site.publish("20261001")
    folder = "/dumps/other/clickstream/"
    site.files[folder] = b"".join(b'<a href="2026-%02d/">' % month for month in (7, 8, 9, 10))
    clicks = gzip.compress(b"other-search\tKyiv\texternal\t5000\n")
    for month in ("2026-07", "2026-08", "2026-10"):
        site.files[f"{folder}{month}/clickstream-enwiki-{month}.tsv.gz"] = clicks[:-1] + b"?"
    assert "2026-08.tsv.gz does not match its checksum" in wikipedia(status=2)
    site.files[f"{folder}2026-08/clickstream-enwiki-2026-08.tsv.gz"] = clicks
    assert "and clickstream-enwiki-2026-08.tsv.gz" in wikipedia()
    found = records(tmp_path / "kb")
    assert (next(iter(found)), found["Q2"].facts.longitude) == ("Q1899", -83.25)
    assert "and no clickstream" in wikipedia("--no-clickstream")


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes(site, wikipedia, ranges):
    site.stop_at, site.ranges = 500, ranges
    assert "keeps stopping at 500 of" in wikipedia(status=2)
    site.stop_at, site.asked = None, []
    wikipedia()
    assert site.downloads() == [(PAGE, "bytes=500-")]


def test_a_bad_checksum_is_named_and_a_bad_start_is_fetched_again(site, wikipedia):
    good = site.tables["page"]
    site.files[f"/dumps/enwiki/{PAGE}"] = b"?" + good[1:]
    assert "page.sql.gz does not match its checksum" in wikipedia(status=2)
    site.stop_at = 500
    wikipedia(status=2)
    site.files[f"/dumps/enwiki/{PAGE}"], site.stop_at, site.asked = good, None, []
    wikipedia()
    assert site.downloads() == [(PAGE, "bytes=500-"), (PAGE, None)]


def test_disk_space_is_checked_before_any_download(site, wikipedia):
    site.publish("20261001", size=10**15)
    assert "need 12,000,000.0 GB" in wikipedia(status=2)
    assert not site.downloads()


def test_what_stops_it_at_the_start_is_named(site, wikipedia, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = wikipedia(mirror=f"http://127.0.0.1:{closed.getsockname()[1]}", status=2)
    assert "cannot reach http://127.0.0.1" in offline and "Connection refused" in offline
    assert "has no finished dump" in wikipedia(mirror=f"{site.url}/other", status=2)
    assert "no finished dump of 20200101" in wikipedia("--date", "20200101", status=2)
    assert "eight digits" in wikipedia("--date", "latest", status=2)
    assert "must begin with" in wikipedia(mirror="127.0.0.1", status=2)
    site.refusals = [403]
    assert "403 Forbidden; give --contact" in wikipedia(status=2)
    assert not (tmp_path / "kb").exists()
