"""Every command, on a real MinIO."""

import gzip
import io
import itertools
import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

from newslink.models.core import files
from newslink.models.core.bucket_cache import cached_copy
from newslink.models.core.buckets import BucketPath
from newslink.models.core.errors import UserError
from newslink.pipeline.store.verification import verify
from newslink.transforms.sources.files.listing import find_files
from tests import crashes, outputs
from tests.integration import bucket_crashes
from tests.integration.minio_server import proxy
from tests.pipeline.store import trials
from tests.pipeline.store.test_erasure import traces
from tests.pipeline.store.test_folder import write_up_to
from tests.release.stored import newslink


@pytest.fixture
def news(tmp_path):
    return outputs.write_json_lines(tmp_path / "a.jsonl", outputs.articles(60, null_every=5))


def upload(folder, url):
    for file in Path(folder).rglob("*"):
        if file.is_file():
            target = BucketPath.parse(url) / str(file.relative_to(folder))
            files.write(target, file.read_bytes(), durable=True)


def test_every_command_takes_a_bucket(bucket, news, tiny_flags, tmp_path):
    output = f"{bucket}/my news/out"
    newslink("run", news, "--output", tmp_path / "local", *tiny_flags)
    newslink("run", news, "--output", output, "--limit", 20, *tiny_flags)
    newslink("compact", output, "--output", f"{bucket}/new")
    for folder in (f"{output}/", f"{bucket}/new"):
        summary = json.loads(newslink("run", news, "--output", folder, "--json", *tiny_flags).out)
        assert summary["records"] == 40
    assert outputs.contents(output) == outputs.contents(tmp_path / "local")
    assert "whole: 60 records" in newslink("verify", f"{bucket}/new").out
    newslink("report", output, "--output", tmp_path / "report.html")

    (tmp_path / "ids").write_text("0-17\n")
    assert traces(BucketPath.parse(output), "on day 17.")
    assert "keeps the erased text" in newslink("erase", output, "--ids", tmp_path / "ids").err
    assert not traces(BucketPath.parse(output), "on day 17.")
    relinked = newslink("relink", output, "--stale", "--min-link-score", 0.9, *tiny_flags)
    assert "47 documents" in relinked.out
    exported = newslink("export", output, "--format", "parquet", "--output", tmp_path / "graph")
    assert "Exported 47 documents" in exported.out


def test_launch_writes_to_a_bucket(bucket, news, tiny_flags):
    newslink("launch", "--runner", "DirectRunner", "--input", news, "--output", bucket, *tiny_flags)
    assert sorted(outputs.positions(bucket).values()) == [1] * 60


def test_input_comes_from_a_bucket(bucket, tiny_flags):
    root, parquet = BucketPath.parse(bucket), io.BytesIO()
    pq.write_table(pa.table({"id": ["b"], "text": ["Paris"]}), parquet)
    for name, content in {
        "in/a.jsonl.gz": gzip.compress(b'{"id": "a", "text": "Kenya"}\n'),
        "in/desk=world%2Fasia/b c.parquet": parquet.getvalue(),
        "in/_temporary/c.jsonl": b"{}",
        "inbox/d.jsonl": b'{"id": "d", "text": "Paris"}\n',
    }.items():
        files.write(root / name, content, durable=True)

    def run(given, status=0):
        flags = ["--output", f"{bucket}/in/out", "--keep-column", "desk", "--json", *tiny_flags]
        return json.loads(newslink("run", f"{bucket}/{given}", *flags, status=status).out)

    assert run("in")["records"] == 2
    assert outputs.rows(f"{bucket}/in/out", "documents", ["doc_id", "extra"]) == [
        {"doc_id": "a", "extra": [("desk", None)]},
        {"doc_id": "b", "extra": [("desk", "world/asia")]},
    ]
    assert [run(given)["records"] for given in ("in/", "in/a.jsonl.gz", "in*/*.jsonl")] == [0, 0, 1]
    files.write(root / "inbox/d.jsonl", b'{"id": "e", "text": "Paris"}\n', durable=True)
    assert "has changed" in run("inbox", status=1)["files_unreadable"][0]


def test_a_delta_table_in_a_bucket_gives_only_its_latest_files(bucket, tmp_path):
    for text in ("old", "new"):
        write_deltalake(tmp_path, pa.table({"text": [text]}), mode="overwrite")
    upload(tmp_path, f"{bucket}/table")
    [file] = find_files([f"{bucket}/table"])
    with file.open() as stream:
        assert pq.ParquetFile(stream).read().to_pylist() == [{"text": "new"}]


def test_deletion_vectors_in_a_bucket_are_named(bucket, tmp_path):
    features = {"delta.enableDeletionVectors": "true"}
    write_deltalake(tmp_path, pa.table({"text": ["a", "b"]}), configuration=features)
    upload(tmp_path, f"{bucket}/table")
    assert len(find_files([f"{bucket}/table"])) == 1
    # As Spark records one; deltalake itself rewrites the file.
    [log] = tmp_path.glob("_delta_log/*.json")
    vector = {"storageType": "u", "pathOrInlineDv": "0" * 20, "sizeInBytes": 34, "cardinality": 1}
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    for action in actions:
        action.get("add", {})["deletionVector"] = vector
    log.write_text("\n".join(map(json.dumps, actions)))
    upload(tmp_path, f"{bucket}/table")
    with pytest.raises(UserError, match="marks rows as deleted in deletion vectors"):
        find_files([f"{bucket}/table"])


def test_a_worker_takes_its_models_and_kb_from_a_bucket(
    bucket, news, tiny_options, tiny_flags, tmp_path
):
    models = str(Path(tiny_options.kb).parent)
    upload(models, f"{bucket}/m")
    flags = [flag.replace(models, f"{bucket}/m") for flag in tiny_flags]
    newslink("run", news, "--output", f"{bucket}/out", "--workers", 1, *flags)
    newslink("run", news, "--output", tmp_path / "local", *tiny_flags)
    assert outputs.contents(f"{bucket}/out") == outputs.contents(tmp_path / "local")

    before = cached_copy(f"{bucket}/m/kb")
    files.write(BucketPath.parse(f"{bucket}/m/kb/manifest.json"), b"new", durable=True)
    after = cached_copy(f"{bucket}/m/kb")
    assert (
        (after / "manifest.json").read_bytes() == b"new" != (before / "manifest.json").read_bytes()
    )
    [segment] = before.glob("segments/*")
    assert segment.samefile(after / "segments" / segment.name)
    assert cached_copy(f"{bucket}/m/entities.jsonl").read_text().startswith('{"id": "Paris"')
    assert "does not exist" in newslink("annotate", "x", "--kb", f"{bucket}/none", status=2).err


def test_kills_and_second_writers_lose_and_double_nothing(bucket, tiny_flags, tmp_path):
    news = outputs.write_json_lines(tmp_path / "a.jsonl", outputs.articles(120, null_every=2))
    command = ["run", news, "--output", bucket, *tiny_flags]
    slowly = [*command, "--unit-rows", 2, "--commit-seconds", 0]
    assert bucket_crashes.kill_at_each_step([*command, "--limit", 2], bucket, stride=9) > 1
    assert bucket_crashes.race(slowly, bucket, tmp_path / "log", pause=True) == 2
    assert "has taken over" in (tmp_path / "log").read_text()
    newslink(*command)
    newslink("run", news, "--output", tmp_path / "local", *tiny_flags)
    assert outputs.contents(bucket) == outputs.contents(tmp_path / "local")


def test_a_writer_that_wakes_up_at_a_random_request(bucket):
    with trials.busy_log():
        for step in random.Random(1).sample(range(30, 120), 3):
            assert trials.paused_writer(BucketPath.parse(bucket) / str(step), step)


def test_passing_faults_are_tried_again_also_after_the_write_went_through(
    minio, bucket, monkeypatch
):
    requests, failed = itertools.count(), set()

    def answer(request, forward):
        if request.command == "PUT" and "_commits" in request.path and request.path not in failed:
            failed.add(request.path)
            forward()
            return 500, {}, b""
        return (503, {}, b"") if next(requests) % 20 == 7 else forward()

    with proxy(minio, answer) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        write_up_to(bucket, 4)
        assert outputs.positions(bucket) == {("s", position): 1 for position in range(4)}
        assert (verify(bucket).problems, len(failed)) == ([], 4)


@pytest.mark.parametrize(
    ("status", "code"), [(400, "RequestTimeout"), (409, "ConditionalRequestConflict")]
)
def test_faults_that_s3_asks_to_retry_are_retried(minio, bucket, monkeypatch, status, code):
    failed = set()

    def answer(request, forward):
        if request.command == "PUT" and request.path not in failed:
            failed.add(request.path)
            body = f"<Error><Code>{code}</Code><Message>Try again.</Message></Error>"
            return status, {}, body.encode()
        return forward()

    with proxy(minio, answer) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        assert files.write_new(BucketPath.parse(bucket) / "new", b"ours")
        write_up_to(f"{bucket}/out", 2)
        assert outputs.positions(f"{bucket}/out") == {("s", 0): 1, ("s", 1): 1}


@pytest.mark.parametrize("ignored", ["If-None-Match", "If-Match"])
def test_a_store_that_ignores_conditions_is_refused(minio, bucket, monkeypatch, ignored):
    def answer(request, forward):
        return (200, {"ETag": '"1"'}, b"") if ignored in request.headers else forward()

    with proxy(minio, answer) as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        with pytest.raises(UserError, match="no conditional writes"):
            write_up_to(bucket, 2)
        assert crashes.published(bucket) == 0


@pytest.mark.parametrize(
    ("variable", "suffix", "cause"),
    [
        ("AWS_SECRET_ACCESS_KEY", "", "SignatureDoesNotMatch"),
        ("AWS_ACCESS_KEY_ID", "", "InvalidAccessKeyId"),
        (None, "-absent", "NoSuchBucket"),
        (None, "//out", "is not of the form"),
    ],
)
def test_a_mistake_is_one_line(bucket, news, tiny_flags, monkeypatch, variable, suffix, cause):
    if variable:
        monkeypatch.setenv(variable, "wrong-value")
    for command in (["run", news, *tiny_flags, "--output"], ["verify"]):
        [line] = newslink(*command, bucket + suffix, status=2).err.splitlines()
        assert cause in line
