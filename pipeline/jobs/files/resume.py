"""Compares the input files with what the output folder has of them.

A file's notes are its `size`, `modified` and `checksum`; `rows` once its end has been seen;
`numbering`, how a CSV file was cut into rows; and `redo`, the settings of the --redo that last
started it again.
"""

import dataclasses
import fnmatch
import glob
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from newslink.models.core.errors import UserError
from newslink.models.core.options import ModelOptions
from newslink.models.core.records import stable_id
from newslink.models.registry.selection import models_digest
from newslink.transforms.sources.files.listing import InputFile, canonical
from newslink.transforms.sources.options import InputOptions
from newslink.transforms.store.state import SourceState

_ALWAYS_MARKED = {
    *("kb", "lang", "device", "preset", "min_link_score", "ner_models", "link_model"),
    *("mentions", "precision", "kb_version", "model_version"),
    *("text_column", "id_column", "keep_columns", "date_format"),
}


def is_finished(state: SourceState) -> bool:
    return state.notes.get("rows") == state.position


def has_changed(file: InputFile, state: SourceState) -> bool:
    if not state.is_file:
        return False
    if file.size != state.notes["size"]:
        return True
    # A copied or touched file has a new time and the same content.
    return file.modified != state.notes["modified"] and file.checksum() != state.notes["checksum"]


def with_fingerprint(file: InputFile, state: SourceState) -> SourceState:
    if state.is_file:
        return state
    return with_notes(state, size=file.size, modified=file.modified, checksum=file.checksum())


def with_notes(state: SourceState, **notes: str | int) -> SourceState:
    return state.model_copy(update={"notes": {**state.notes, **notes}})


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
    model = dataclasses.replace(model, model_version=models_digest(model))
    return stable_id(_settings(model), _settings(columns), store_text)


def _settings(options: ModelOptions | InputOptions) -> str:
    """Markers are stored, so a field newer than the format counts only where it is set."""
    shown = [
        f"{field.name}={getattr(options, field.name)!r}"
        for field in dataclasses.fields(options)
        if field.name in _ALWAYS_MARKED or getattr(options, field.name) != field.default
    ]
    return f"{type(options).__name__}({', '.join(shown)})"


def restarts(
    files: Sequence[InputFile], sources: Mapping[str, SourceState], redo: set[str], settings: str
) -> tuple[dict[str, SourceState], dict[str, str]]:
    """New states for the files that start again, and the reasons why others cannot go on."""
    states = {file.path: sources.get(file.path, SourceState()) for file in files}
    begun = {path for path in redo & states.keys() if states[path].notes.get("redo") == settings}
    # Repeating a --redo that was cut off must carry it on, or its first part would be doubled.
    carried_on = begun if not all(is_finished(states[path]) for path in begun) else set()
    restarted, refused = {}, {}
    for file in files:
        state = states[file.path]
        try:
            changed = has_changed(file, state)
        except OSError as error:
            refused[file.path] = f"{file.path}: cannot check whether it has changed: {error}"
            continue
        fresh = SourceState(reading=state.reading + (state.position > 0))
        if file.path in redo and file.size and (changed or file.path not in carried_on):
            restarted[file.path] = with_notes(fresh, redo=settings)
        elif changed and (file.path in redo or state.position == 0):
            restarted[file.path] = fresh
        elif changed:
            refused[file.path] = (
                f"{file.path}: it has changed since {state.position:,} of its records were "
                "annotated; name it with --redo to annotate it again"
            )
    return restarted, refused


def repeated_files(sources: Mapping[str, SourceState], new: Collection[str]) -> dict[str, str]:
    """For each of the `new` files whose content was read before, the path that it had then."""
    first_paths: dict[tuple[object, object], str] = {}
    repeated = {}
    for path, state in sorted(sources.items(), key=lambda item: item[0] in new):
        if state.is_file and state.position:
            first = first_paths.setdefault((state.notes["size"], state.notes["checksum"]), path)
            if first != path and path in new:
                repeated[path] = first
    return repeated
