"""What goes into a job's commit: the workers' files, and what the folder notes beside them."""

from collections.abc import Sequence

from newslink.models.core import files
from newslink.models.core.options import ModelOptions
from newslink.pipeline.jobs.plan import Plan
from newslink.transforms.sinks.staging import FileManifest
from newslink.transforms.store import known
from newslink.transforms.store.attempt import Attempt
from newslink.transforms.store.folder import OutputFolder
from newslink.transforms.store.history import Arrival, StoredOptions
from newslink.transforms.store.state import State


def add_files(
    folder: OutputFolder, attempt: Attempt, plan: Plan, manifests: Sequence[FileManifest]
) -> None:
    """Leaves out the records that `WriteTables` has put in the folder."""
    stored: set[str] = set()
    if any(each.start < folder.state.appended.get(each.source, 0) for each in plan.ranges):
        ids = (each for manifest in manifests for each in known.staged_ids(manifest))
        with folder.unchanging():
            parts = [part for table in known.RECORD_TABLES for part in folder.parts(table)]
            stored = known.stored_among(folder.path, parts, ids, commits=range(1))
    for manifest in manifests:
        for table in manifest.rows:
            if stored:
                attempt.add_rows(table, known.without(known.staged_rows(manifest, table), stored))
            else:
                attempt.add_file(table, files.place(manifest.file(table)))


def arrivals_of(state: State, plan: Plan, commit_seq: int) -> dict[str, list[Arrival]]:
    """A relink's rows are set apart, in the files that may have had other content before."""
    if not plan.repeats:
        return {
            source: [_of_same_file(each, state.arrivals.get(source)) for each in arrivals]
            for source, arrivals in plan.arrivals.items()
        }
    sources = {each.source for task in plan.tasks for each in task.ranges}
    return {
        source: [Arrival(since=commit_seq), state.arrivals[source][-1].resumed(commit_seq + 1)]
        for source in sources
        if source in state.arrivals and (state.sources[source].reading or source in state.appended)
    }


def _of_same_file(arrival: Arrival, earlier: list[Arrival] | None) -> Arrival:
    """A file that was moved and has then changed still holds the versions of its first path."""
    origin = arrival.origin or (earlier[-1].origin if earlier else None)
    return arrival.model_copy(update={"origin": origin}) if origin else arrival


def new_ids_of(plan: Plan, manifests: Sequence[FileManifest]) -> dict[str, str]:
    """The rows of a first --redo need none: they show which earlier ones they replace."""
    sources = plan.sources.items()
    redone = {source for source, each in sources if each.reading == 1 and "repeat" in each.notes}
    return {old: new for manifest in manifests for old, new in manifest.new_ids(redone).items()}


def changed_options(state: State, model: ModelOptions) -> StoredOptions | None:
    options = StoredOptions.of(model)
    has_rows = state.options or (state.file_counts or {}).get("documents") or state.appended
    if has_rows and options.lang != (state.options and state.options.lang):
        options = options.model_copy(update={"lang": None})
    return None if options == state.options else options
