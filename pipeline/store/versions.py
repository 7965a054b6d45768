"""Works out the current version of each article. docs/operations.md states the rule.

A row's `arrival` is text that sorts as its record came in. Reading a record again, by `relink` or
`--redo`, gives a new row with the old arrival.
"""

import itertools
from collections.abc import Mapping, Sequence
from datetime import datetime

import duckdb
import pyarrow as pa

from newslink.transforms.store.clock import read_resets
from newslink.transforms.store.history import Arrival
from newslink.transforms.store.view import FolderView

_TIME = pa.timestamp("us", tz="UTC")
_ARRIVALS = pa.schema(
    [
        *((name, pa.int64()) for name in ("part", "since")),
        *((name, pa.string()) for name in ("source", "origin")),
        *((name, _TIME) for name in ("true_time", "clock_time", "branch")),
    ]
)
# Each step doubles how many changes of id are followed.
_ID_STEPS = 3

# `edition` names one content of a file. Times cut back to a clock's reset keep their order.
_PLACED = """
CREATE MACRO stamp(moment) AS strftime(moment::TIMESTAMP, '%Y%m%dT%H%M%S.%f');
CREATE MACRO moment(true_time, clock_time) AS
    stamp(true_time) || if(clock_time > true_time, '+' || stamp(clock_time), '');
CREATE TABLE placed AS
SELECT d.part, record_id, commit_seq, doc_id, doc_version, d.source, position, updated_at,
    processed_at, moment(a.true_time, a.clock_time) AS edition, a.origin, a.branch,
    coalesce(edition, moment(processed_at, d.clock_time)) || printf('/%019d', position) AS place
FROM (SELECT * EXCLUDE (title, text, url, extra) FROM all_documents) d
ASOF LEFT JOIN arrivals a ON d.part = a.part AND d.source = a.source AND d.commit_seq >= a.since
"""

# Other options may give a record another id. A row number says nothing of other records with it.
_REPLACED = """
CREATE TABLE replaced AS
SELECT part, record_id, doc_id,
    arg_max(doc_id, commit_seq) OVER (PARTITION BY origin, place) AS new_id
FROM placed WHERE edition IS NOT NULL QUALIFY new_id <> doc_id;
CREATE TABLE links AS
SELECT doc_id, min(new_id) AS article FROM (
    FROM noted_ids UNION ALL
    SELECT doc_id, new_id FROM replaced WHERE NOT regexp_full_match(doc_id, '[0-9]+')
) GROUP BY doc_id;
DELETE FROM links USING links back
WHERE links.article = back.doc_id AND back.article = links.doc_id AND links.doc_id < back.doc_id
"""
_FOLLOW_LINKS = """
UPDATE links SET article = next.article FROM links next WHERE links.article = next.doc_id
"""

_INHERITED = """
SELECT * EXCLUDE (is_repeat) REPLACE (
    last_value(if(is_repeat, NULL, arrival) IGNORE NULLS) OVER run AS arrival
) FROM (
    SELECT *, {may_repeat} AND (place = lag(place) OVER run OR (
        doc_version = lag(doc_version) OVER run
        AND updated_at IS NOT DISTINCT FROM lag(updated_at) OVER run
    )) AS is_repeat
    FROM ({rows}) WINDOW run AS ({run})
) WINDOW run AS ({run})
"""
_RUN = "PARTITION BY article, {} ORDER BY place, processed_at, commit_seq, part, record_id"
_ROWS = """
SELECT *, place AS arrival, if(
    edition IS NULL, NULL, dense_rank() OVER (PARTITION BY article, origin ORDER BY edition)
) AS turn FROM articles SEMI JOIN repeated USING (article)
"""
# First a version that a changed file still holds, wherever it has moved within the file: by
# `branch`, since a rotated log's files all have one origin, and then by that origin. Then a
# record that was read again at its position, unless the file had another text in between.
_IN_BRANCH = _INHERITED.format(
    rows=_ROWS, run=_RUN.format("origin, branch"), may_repeat="edition NOTNULL"
)
_IN_FILE = _INHERITED.format(
    rows=_IN_BRANCH, run=_RUN.format("origin"), may_repeat="edition NOTNULL"
)
_IN_PLACE = _INHERITED.format(
    rows=_IN_FILE,
    run=_RUN.format("source, position"),
    may_repeat="coalesce(turn - lag(turn IGNORE NULLS) OVER run <= 1, true)",
)

_NEWEST = "processed_at DESC NULLS LAST, commit_seq DESC, record_id DESC, part DESC"
_UNDATED = "00000000T000000.000000"
_CURRENT = f"""
CREATE VIEW articles AS
SELECT placed.*, coalesce(article, doc_id) AS article FROM placed LEFT JOIN links USING (doc_id);
CREATE TABLE repeated AS SELECT article FROM articles GROUP BY article HAVING count(*) > 1;
CREATE TABLE repeats AS SELECT * EXCLUDE (turn) FROM ({_IN_PLACE});
CREATE VIEW readings AS
FROM repeats UNION ALL SELECT *, place FROM articles ANTI JOIN repeated USING (article);
CREATE VIEW erased_articles AS
SELECT coalesce(article, doc_id) AS article FROM erased LEFT JOIN links USING (doc_id);
CREATE VIEW live_readings AS
FROM readings ANTI JOIN erased_articles USING (article) ANTI JOIN (
    FROM readings SEMI JOIN replaced USING (part, record_id)
) USING (doc_id, arrival);
CREATE TABLE current_records AS
WITH versions AS (
    FROM live_readings SEMI JOIN repeated USING (article) QUALIFY row_number() OVER (
        PARTITION BY article, arrival, coalesce(origin, source) ORDER BY {_NEWEST}
    ) = 1
), dated AS (
    SELECT *, coalesce(updated_at, max(updated_at) OVER earlier) AS counts_as,
        if(updated_at IS NULL, max(if(updated_at IS NULL, NULL, processed_at)) OVER earlier, NULL)
            AS dated_at
    FROM versions WINDOW earlier AS (PARTITION BY article ORDER BY arrival, processed_at)
), chosen AS (
    FROM dated QUALIFY row_number() OVER (
        PARTITION BY article ORDER BY counts_as DESC NULLS LAST, arrival DESC, {_NEWEST}
    ) = 1
    UNION ALL SELECT *, updated_at, NULL FROM live_readings ANTI JOIN repeated USING (article)
)
SELECT part, record_id, doc_id, greatest(processed_at, dated_at) AS changed_at,
    concat_ws('/', 'v2', coalesce(stamp(counts_as), '{_UNDATED}'), arrival, stamp(processed_at))
        AS revision
FROM chosen;
CREATE VIEW current_documents AS
SELECT * FROM all_documents SEMI JOIN current_records USING (part, record_id)
"""

# Earlier releases let `WriteTables` and a job write the same record into one folder.
_HAS_DOUBLES = "SELECT count(*) > count(DISTINCT hash(part, record_id)) FROM placed"
_WITHOUT_DOUBLES = """
CREATE OR REPLACE TABLE placed AS
FROM placed QUALIFY row_number() OVER (
    PARTITION BY part, record_id ORDER BY commit_seq DESC, processed_at
) = 1;
CREATE OR REPLACE VIEW all_documents AS
FROM stored_documents SEMI JOIN placed USING (part, record_id, commit_seq, processed_at);
CREATE OR REPLACE VIEW all_mentions AS
SELECT DISTINCT ON (part, record_id, field, start_char, end_char) * FROM stored_mentions;
CREATE OR REPLACE VIEW all_rejects AS SELECT DISTINCT ON (part, record_id) * FROM stored_rejects
"""


def add_versions(connection: duckdb.DuckDBPyConnection, views: Sequence[FolderView]) -> None:
    """Makes `current_records`, `current_documents`, `readings`, `replaced` and `links`.

    A `revision` is `v2/DATE/ARRIVAL/PROCESSED`. It sorts as versions do, and after those of
    earlier releases, which began with a digit.
    """
    connection.from_arrow(_arrivals(views)).create("arrivals")
    noted = {old: new for view in views for old, new in view.state.new_ids.items()}
    ids = [pa.array(list(each), pa.string()) for each in (noted.keys(), noted.values())]
    connection.from_arrow(pa.table(ids, ["doc_id", "new_id"])).create("noted_ids")
    connection.execute(_PLACED)
    if connection.execute(_HAS_DOUBLES).fetchall()[0][0]:
        connection.execute(_WITHOUT_DOUBLES)
    connection.execute(_REPLACED)
    for _ in range(_ID_STEPS):
        connection.execute(_FOLLOW_LINKS)
    connection.execute(_CURRENT)


def _arrivals(views: Sequence[FolderView]) -> pa.Table:
    rows = []
    for part, view in enumerate(views):
        resets, branches = read_resets(view.folder), _branches(view.state.arrivals)
        for source, arrivals in view.state.arrivals.items():
            for each in arrivals:
                row = {"part": part, "source": source, "since": each.since}
                if each.time:
                    later = (
                        r.time for r in resets if (each.commit_seq or each.since) < r.commit_seq
                    )
                    times = {"true_time": min([each.time, *later]), "clock_time": each.time}
                    times["branch"] = branches.get((each.origin, each.time), each.time)
                    row |= {"origin": each.origin or source, **times}
                rows.append(row)
    return pa.Table.from_pylist(rows, _ARRIVALS)


def _branches(arrivals: Mapping[str, list[Arrival]]) -> dict[tuple[str | None, datetime], datetime]:
    """For what a file held after it was moved and then changed, when the moved content arrived."""
    changes = [
        (later.since, later.origin, later.time, earlier.time)
        for own in arrivals.values()
        for earlier, later in itertools.pairwise(each for each in own if each.time)
        if later.origin and later.commit_seq is None and later.time and earlier.time
    ]
    branches: dict[tuple[str | None, datetime], datetime] = {}
    for _, origin, time, before in sorted(changes):
        branches[origin, time] = branches.get((origin, before), before)
    return branches
