import io
import itertools
import json
import shutil

import pyarrow.parquet as pq
import pytest

from newslink.models.core import files
from newslink.models.core.buckets import BucketPath
from newslink.models.core.records import AnnotatedDocument, Document, Mention, Reject
from newslink.pipeline.cli import build_app
from newslink.pipeline.store.compaction import compact
from newslink.pipeline.store.erasure import ErasureCounts, erase
from newslink.pipeline.store.snapshot import open_snapshot
from newslink.pipeline.store.verification import verify
from newslink.transforms.sinks.erased import ErasedIds
from newslink.transforms.sinks.rows import RowContext, to_table
from newslink.transforms.sinks.schemas import TABLES
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store.folder import OutputFolder
from tests import crashes, outputs
from tests.pipeline.store import trials

SECRET = "Zebediah"


def traces(folder, secret=SECRET):
    """The files that hold it, in their bytes or in any Parquet value."""
    if isinstance(folder, BucketPath):
        paths = [found.path for found in folder.walk()]
    else:
        paths = [path for path in folder.rglob("*") if path.is_file()]
    found = []
    for path in paths:
        content = path.read_bytes()
        if content.endswith(b"PAR1"):
            content += str(pq.ParquetFile(io.BytesIO(content)).read().to_pylist()).encode()
        if secret.encode() in content:
            found.append(path)
    return found


def write_story(path, source="s"):
    """Two versions of the article "gone" and four rejects of it, among other records."""

    def annotated(doc_id, name, position):
        document = Document(
            doc_id=doc_id, text=f"{name} spoke.", title=name, source=source, position=position
        )
        mention = Mention(
            field="text", start_char=0, end_char=4, surface=name, entity_type=None, ner_score=1
        )
        versions = {"model_version": "m", "kb_version": "k"}
        return AnnotatedDocument(
            document=document, lang="en", mentions=(mention,), n_chunks=1, **versions
        )

    def reject(position, payload, **more):
        place = {"source": source, "position": position}
        return Reject(**place, reason="bad", detail="", payload=payload, **more)

    commits = [
        [annotated("gone", SECRET, 0), annotated("kept", "Anna", 1), reject(2, '{"id": "gone2"}')],
        [annotated("gone", f"{SECRET} Jr", 3)],
        [
            reject(4, json.dumps({"id": "gone", "title": SECRET})),
            reject(5, f"gone,{SECRET},one cell too many"),
            reject(6, f"{SECRET} a parlé.", doc_id="gone"),
            reject(7, f"{SECRET} spoke."),
            annotated("other", "Bert", 8),
        ],
    ]
    with OutputFolder(path) as folder:
        start = 0
        for results in commits:
            attempt = folder.begin()
            context = RowContext(processed_at=attempt.processed_at, commit_seq=attempt.commit_seq)
            for table in TABLES:
                attempt.add_rows(table, [to_table([(each, context) for each in results], table)])
            folder.commit(attempt, ranges=[SourceRange(source, start, start + len(results))])
            start += len(results)
        files.write(folder.scratch() / "spool", SECRET.encode(), durable=False)
    return path


def check_erased(path):
    assert traces(path) == []
    assert outputs.positions(path) == {("s", position): 1 for position in range(9)}
    for table in ("documents", "mentions"):
        assert sorted(row["doc_id"] for row in outputs.rows(path, table)) == ["kept", "other"]
    payloads = [row["payload"] for row in outputs.rows(path, "rejects") if row["payload"]]
    assert payloads == ['{"id": "gone2"}']


def test_nothing_of_the_article_is_left_and_all_else_is(root):
    assert traces(write_story(root))
    done = erase(str(root), ["gone", "never"])
    assert done.counts == ErasureCounts(versions=2, mentions=2, rejects=4)
    assert (done.unknown_ids, done.other_files) == (["never"], [])
    check_erased(root)
    assert verify(str(root)).problems == []
    again = erase(str(root), ["gone"])
    assert (again.counts, again.unknown_ids) == (ErasureCounts(), [])


def finish_after_crash(path):
    """An erasure that was committed is finished by any writer; any other has changed nothing."""
    with OutputFolder(path) as folder:
        is_committed = "gone" in folder.state.erased
    if not is_committed:
        assert erase(str(path), ["gone"]).counts.versions == 2
    check_erased(path)
    return is_committed


def test_a_crash_at_any_step_on_a_disk(tmp_path, monkeypatch):
    story, outcomes = write_story(tmp_path / "story"), set()
    for step in itertools.count():
        live, wreck = shutil.copytree(story, tmp_path / f"live{step}"), tmp_path / f"wreck{step}"
        with monkeypatch.context() as patches:
            crashes.on_step(
                step, lambda a=live, b=wreck: shutil.copytree(a, b), patch=patches.setattr
            )
            erase(str(live), ["gone"])
        if not wreck.exists():
            break
        outcomes.add(finish_after_crash(wreck))
    assert outcomes == {False, True}


def test_a_crash_at_a_request_in_a_bucket(memory_bucket):
    outcomes = set()
    for step in itertools.count(0, 9):
        path = write_story(memory_bucket / str(step))
        with trials.before_request(step, trials.kill) as reached:
            erase(str(path), ["gone"])
        outcomes.add(finish_after_crash(path))
        if not reached:
            break
    assert outcomes == {False, True}


def test_an_erasure_holds_for_folders_that_are_read_or_compacted_together(tmp_path):
    one, two = write_story(tmp_path / "one"), write_story(tmp_path / "two", source="t")
    erase(str(one), ["gone"])
    with open_snapshot([one, two], tmp_path, 100) as snapshot:
        assert snapshot.value("SELECT list(doc_id) FROM erased WHERE erased_at < now()") == ["gone"]
        current = snapshot.value("SELECT list(doc_id ORDER BY doc_id) FROM current_documents")
    assert current == ["kept", "other"]
    compact([one, two], tmp_path / "new")
    assert traces(tmp_path / "new") == []
    with OutputFolder(tmp_path / "new") as folder:
        assert list(folder.state.erased) == ["gone"]


def test_the_command_names_what_it_did_not_search(tmp_path, capsys):
    folder = write_story(tmp_path / "out")
    (folder / "report.html").write_text(SECRET)
    (tmp_path / "ids.txt").write_bytes(b"\xef\xbb\xbfgone\r\n")
    build_app()(["erase", str(folder), "--ids", str(tmp_path / "ids.txt")], standalone_mode=False)
    printed = capsys.readouterr()
    assert "Erased 2 versions" in printed.out
    assert "not searched: report.html" in printed.err


@pytest.mark.parametrize(
    ("doc_id", "payload", "is_named"),
    [
        (None, '{"id": 7, "text": "cut of', True),
        (None, '{"source": {"id": "8"}, "storyId":"7"}', True),
        (None, "7,Paris,one cell too many", True),
        (None, "Paris,a,b,one cell too many", True),
        (None, '{"id": 17, "page": 7, "text": "7 days, 7, 8"}', False),
        (None, "8,Paris,7,one cell too many", False),
        ("8", "7", False),
        (None, None, False),
    ],
)
def test_a_reject_with_no_id_is_known_by_what_may_be_its_id(doc_id, payload, is_named):
    assert ErasedIds(frozenset(["7", "a,b"])).has_reject(doc_id, payload) == is_named
