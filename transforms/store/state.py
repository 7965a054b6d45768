"""What an output folder remembers: its state, and the records that lead from one to the next."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.transforms.sinks.erased import ErasedIds
from newslink.transforms.sinks.schemas import FORMAT_FILE, FORMAT_VERSION, OutputFormat
from newslink.transforms.sources.units import SourceRange
from newslink.transforms.store.history import Arrival, Interval, StoredOptions, extended, thinned
from newslink.transforms.store.parts import last_commit

# Present while `compact` is filling a folder.
UNFINISHED_FILE = "_unfinished"
_BATCHES_KEPT = 100


class SourceState(BaseModel):
    """Every record before `position` is committed: sources are only ever read forwards.

    `reading` counts the times that the source was started again. `notes` are its planner's.
    """

    model_config = ConfigDict(frozen=True)

    position: int = 0
    reading: int = 0
    notes: dict[str, str | int] = {}

    @property
    def is_file(self) -> bool:
        return "checksum" in self.notes

    def with_notes(self, **notes: str | int) -> "SourceState":
        return self.model_copy(update={"notes": {**self.notes, **notes}})


class CommitRecord(BaseModel):
    """An entry of the log. One that reads no input, such as a merge, repeats `commit_seq`."""

    commit_seq: int
    processed_at: datetime
    attempt: str
    files: list[str]
    spans: list[SourceRange]
    sources: dict[str, SourceState]
    model_version: str | None = None
    kb_version: str | None = None
    # Its place in the log. In format 1 that is `commit_seq`, and the fields below are not used.
    entry: int = 0
    removed: list[str] = []
    # Ends the turn of every earlier writer.
    is_fence: bool = False
    # Forgets the sources and erasures of a `compact` that did not finish.
    starts_afresh: bool = False
    erased: dict[str, datetime] = {}
    expired_before: int = 0
    kb_versions: set[str] | None = None
    # The rest came with format 3. Those that `State` has too are added to it.
    successors: dict[str, str] = {}
    # When the batch of this record began, and by when the documents of earlier ones were in view.
    began_at: datetime | None = None
    published_at: datetime | None = None
    intervals: list[Interval] = []
    arrivals: dict[str, list[Arrival]] = {}
    options: StoredOptions | None = None
    derived_ids: set[str] = set()
    new_ids: dict[str, str] = {}
    appended: dict[str, int] = {}
    appended_batches: list[str] = []

    def model_post_init(self, _: Any) -> None:
        self.entry = self.entry or self.commit_seq


class State(BaseModel):
    entry: int = 0
    commit_seq: int = 0
    processed_at: datetime = datetime.fromtimestamp(0, UTC)
    sources: dict[str, SourceState] = {}
    # How many files of rows each table has. Version 0.1.0 did not count them.
    file_counts: dict[str, int] | None = None
    # The `attempt` of the last fence.
    writer: str | None = None
    # When each `doc_id` was erased.
    erased: dict[str, datetime] = {}
    # The rows of earlier commits have expired.
    expired_before: int = 0
    # The KBs that current documents may have been linked with. Version 0.1.0 did not note them.
    kb_versions: set[str] | None = None
    # While documents were dated but out of view; and the start of one that has no end yet.
    intervals: list[Interval] = []
    unpublished_since: datetime | None = None
    # By source.
    arrivals: dict[str, list[Arrival]] = {}
    options: StoredOptions | None = None
    # The ids that other options would derive from the erased articles.
    derived_ids: set[str] = set()
    # From an id that was derived for an article to the one that its record has since given.
    new_ids: dict[str, str] = {}
    # `WriteTables` may have added any record of a source before this position.
    appended: dict[str, int] = {}
    # Its latest batches, which a runner may hand in again.
    appended_batches: list[str] = []

    def model_post_init(self, _: Any) -> None:
        self.entry = self.entry or self.commit_seq

    def apply(self, record: CommitRecord) -> None:
        if record.starts_afresh:
            self.sources, self.erased, self.expired_before = {}, {}, 0
            self.arrivals, self.derived_ids, self.new_ids, self.appended = {}, set(), {}, {}
        self.entry = record.entry
        self.commit_seq = record.commit_seq
        self.processed_at = record.processed_at
        self.sources.update(record.sources)
        self.erased.update(record.erased)
        self.expired_before = max(self.expired_before, record.expired_before)
        if record.is_fence:
            self.writer = record.attempt
        self._note_kbs(record)
        self._note_history(record)
        if self.file_counts is not None:
            for paths, change in ((record.files, 1), (record.removed, -1)):
                for table in (path.partition("/")[0] for path in paths if last_commit(path)):
                    self.file_counts[table] = self.file_counts.get(table, 0) + change

    def erased_ids(self) -> ErasedIds:
        return ErasedIds(frozenset(self.erased), frozenset(self.derived_ids))

    def all_intervals(self) -> list[Interval]:
        since = self.unpublished_since
        return [*self.intervals, *([(since, datetime.now(UTC))] if since else [])]

    def _note_history(self, record: CommitRecord) -> None:
        self.intervals += record.intervals
        if self.unpublished_since and record.published_at:
            self.intervals.append((self.unpublished_since, record.published_at))
            self.unpublished_since = None
        self.intervals = thinned(self.intervals)
        self.unpublished_since = self.unpublished_since or record.began_at
        for source, arrivals in record.arrivals.items():
            self.arrivals[source] = extended(self.arrivals.get(source, []), arrivals)
        self.options = record.options or self.options
        self.derived_ids |= record.derived_ids
        self.new_ids.update(record.new_ids)
        for source, stop in record.appended.items():
            self.appended[source] = max(stop, self.appended.get(source, 0))
        self.appended_batches = [*self.appended_batches, *record.appended_batches][-_BATCHES_KEPT:]

    def _note_kbs(self, record: CommitRecord) -> None:
        adds_documents = any(path.startswith("documents/") for path in record.files)
        if record.kb_versions is not None:
            self.kb_versions = set(record.kb_versions)
        elif self.kb_versions is not None and adds_documents and not record.removed:
            # The `compact` of version 0.1.0 named no KB.
            self.kb_versions = self.kb_versions | {record.kb_version} if record.kb_version else None


def advanced(
    before: Mapping[str, SourceState],
    sources: Mapping[str, SourceState],
    ranges: Sequence[SourceRange],
) -> dict[str, SourceState]:
    """The states that change when `sources` are set, and then moved past `ranges`."""
    changed = dict(sources)
    for each in ranges:
        state = changed.get(each.source) or before.get(each.source, SourceState())
        if each.start < state.position:
            raise RuntimeError(f"{each} would repeat records before {state.position}")
        changed[each.source] = state.model_copy(update={"position": each.stop})
    return changed


def is_output_folder(path: files.Place) -> bool:
    # A bucket explains a refused listing, but not a refused look at one object.
    return FORMAT_FILE in files.names(path)


def check_output_folder(location: str | files.Place) -> files.Place:
    """The absolute path of an output folder that this release can read."""
    path = files.folder_path(location)
    names = files.names(path)
    if UNFINISHED_FILE in names:
        raise UserError(f"`newslink compact` has not finished writing {location}; run it again")
    if FORMAT_FILE not in names:
        problem = "is not a newslink output folder" if files.exists(path) else "does not exist"
        raise UserError(f"{location} {problem}")
    try:
        version = OutputFormat.model_validate_json(files.read(path / FORMAT_FILE)).version
    except ValidationError as error:
        raise UserError(f"{path / FORMAT_FILE} is damaged") from error
    if not 1 <= version <= FORMAT_VERSION:
        raise UserError(
            f"{location} has output format {version}, and this newslink knows only those up to "
            f"{FORMAT_VERSION}; upgrade newslink"
        )
    return path
