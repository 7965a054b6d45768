"""Compares the input files with what the output folder has of them.

A file's notes are its `size`, `modified`, `checksum` and `content`; `rows` once its end has been
seen; `numbering`, how a CSV file was cut into rows; `redo`, the settings of the --redo that last
started it again; `repeat`, if that content had been read before; `inherited`, how many records were
read under another path; and `moved`, once its content has gone to another path.
"""

import dataclasses
import fnmatch
import glob
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import stable_id
from newslink.models.languages import profiles
from newslink.models.registry.selection import models_digest
from newslink.pipeline.jobs.files.moves import fingerprint, moved_states
from newslink.transforms.sources.files.listing import InputFile, canonical
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.store.state import SourceState

_LASTING_NOTES = ("size", "modified", "checksum", "content", "numbering")
_MARKED_COLUMNS = ("text_column", "id_column", "keep_columns", "date_format")


@dataclasses.dataclass(frozen=True)
class Changes:
    """What differs between the input files and the folder's record of them."""

    states: dict[str, SourceState]
    # The path under which each file's content was read, for those that move or are read again.
    earlier: dict[str, str]
    # Why a file cannot go on.
    refused: dict[str, str]


def is_finished(state: SourceState) -> bool:
    return state.notes.get("rows") == state.position


def has_changed(file: InputFile, state: SourceState) -> bool:
    if not state.is_file:
        return False
    if file.size != state.notes["size"]:
        return True
    # A copied or touched file has a new time and the same content.
    return file.modified != state.notes["modified"] and file.checksum() != state.notes["checksum"]


def begun(file: InputFile, state: SourceState, numbering: str | None) -> SourceState:
    """The state of a file that is about to be read."""
    if not state.is_file:
        state = state.with_notes(**fingerprint(file))
    if not numbering:
        return state
    # Format 1 noted no numbering, and read every CSV file as `double`.
    if not state.position and not numbering.endswith(str(state.notes.get("numbering", "double"))):
        # Other records lie at its positions now, so this is no repeat of the earlier reading.
        notes = {key: value for key, value in state.notes.items() if key != "repeat"}
        state = state.model_copy(update={"notes": notes})
    return state.with_notes(numbering=numbering)


def named_by(patterns: Sequence[str], files: Sequence[InputFile]) -> set[str]:
    """A pattern is a path, a folder, or a glob of either; or of the file's name alone."""
    named = set()
    for pattern in patterns:
        place = canonical(pattern).rstrip("/")
        forms = [form + end for form in (place, glob.escape(place)) for end in ("", "/*")]
        matches = {
            file.path
            for file in files
            if fnmatch.fnmatchcase(PurePosixPath(file.path).name, pattern)
            or any(fnmatch.fnmatchcase(file.path, form) for form in forms)
        }
        if not matches:
            raise UserError(f"--redo {pattern} names none of the input files")
        named |= matches
    return named


def redo_marker(model: ModelOptions, columns: InputOptions, store_text: bool) -> str:
    """Tells a --redo that is being carried on from a new one with other settings."""
    linkers = set(dict(model.link_models).values())
    is_shared = len(linkers) == 1 and len(model.link_models) == len(profiles())
    # Markers are stored, so this text stays as it is, whatever becomes of the options.
    marked = {
        **{name: getattr(model, name) for name in ("kb", "lang", "device", "preset")},
        "min_link_score": model.min_link_score,
        "ner_models": model.ner_models,
        "link_model": min(linkers) if is_shared else None,
        **{name: getattr(model, name) for name in ("mentions", "precision", "kb_version")},
        "model_version": models_digest(model),
    }
    marked_columns = {
        field.name: getattr(columns, field.name)
        for field in dataclasses.fields(columns)
        if field.name in _MARKED_COLUMNS or getattr(columns, field.name) != field.default
    }
    return stable_id(
        _call("ModelOptions", marked), _call("InputOptions", marked_columns), store_text
    )


def _call(name: str, arguments: Mapping[str, object]) -> str:
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def compare(
    files: Sequence[InputFile], sources: Mapping[str, SourceState], redo: set[str], settings: str
) -> Changes:
    changed, refused = set(), {}
    for file in files:
        try:
            if has_changed(file, sources.get(file.path, SourceState())):
                changed.add(file.path)
        except OSError as error:
            refused[file.path] = f"{file.path}: cannot check whether it has changed: {error}"
    files = [file for file in files if file.path not in refused]
    moved, twins = moved_states(files, sources, changed)
    changes = Changes(moved, twins, refused)
    states = {f.path: moved.get(f.path) or sources.get(f.path, SourceState()) for f in files}
    started = {path for path in redo & states.keys() if states[path].notes.get("redo") == settings}
    # Repeating a --redo that was cut off must carry it on, or its first part would be doubled.
    carried_on = started if not all(is_finished(states[path]) for path in started) else set()
    for file in files:
        path, state = file.path, states[file.path]
        is_vacated = "moved" in state.notes
        is_new = is_vacated or (path in changed and path not in twins)
        fresh = SourceState(reading=state.reading + (state.position > 0))
        if path in redo and file.size and (is_new or path not in carried_on):
            if not is_new and (state.position or "repeat" in state.notes):
                kept = {key: state.notes[key] for key in _LASTING_NOTES if key in state.notes}
                fresh = fresh.with_notes(**kept, repeat=1)
                changes.earlier.setdefault(path, path)
            changes.states[path] = fresh.with_notes(redo=settings)
        elif is_new and (path in redo or is_vacated or state.position == 0):
            changes.states[path] = fresh
        elif is_new:
            refused[path] = (
                f"{path}: it has changed since {state.position:,} of its records were "
                "annotated; name it with --redo to annotate it again"
            )
    return changes
