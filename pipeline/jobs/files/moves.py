"""Tells a file that was only moved, copied or compressed from new input."""

import contextlib
import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath

from newslink.models.formats.compression import READ_ERRORS, decompress, format_suffix
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.remote import is_remote
from newslink.transforms.store.state import SourceState

Notes = dict[str, str | int]

_BYTES_A_READ = 1 << 20


def fingerprint(file: InputFile) -> Notes:
    """`content` is the SHA-256 of what is not compressed, where `checksum` is not that already."""
    notes: Notes = {"size": file.size, "modified": file.modified, "checksum": file.checksum()}
    if _is_compressed(file.name) or (is_remote(file.path) and file.format != "parquet"):
        digest = hashlib.sha256()
        # The file's reader will name any damage.
        with contextlib.suppress(*READ_ERRORS), file.open() as stream:
            content = decompress(stream, PurePosixPath(file.name))
            while block := content.read(_BYTES_A_READ):
                digest.update(block)
            notes["content"] = digest.hexdigest()
    return notes


def moved_states(
    files: Sequence[InputFile], sources: Mapping[str, SourceState], changed: Collection[str]
) -> tuple[dict[str, SourceState], dict[str, str]]:
    """The states that change, and for each file that is no new input, the path that it had.

    The same content is no new input if its old file is gone, has the same time, or lies beside
    it under another suffix of compression. Any other twin is a later delivery, which may well go
    back to an earlier text.
    """
    known = {path: state for path, state in sources.items() if _holds_content(state)}
    listed = {file.path for file in files}
    unknown = [f for f in files if f.size and (f.path in changed or f.path not in known)]
    # Hashing is spared where it can show nothing, as when a run over a large archive resumes.
    if known.keys() <= listed and not changed:
        sizes = {state.notes["size"] for state in known.values()}
        times = {state.notes["modified"] for state in known.values()}
        stems = set(map(_stem, known))
        unknown = [
            file
            for file in unknown
            if (file.size in sizes and file.modified in times) or _stem(file.path) in stems
        ]
    by_digest = defaultdict(list)
    for path, state in known.items():
        for digest in _digests(state.notes):
            by_digest[digest].append(path)
    found = []
    for file in unknown if known else ():
        with contextlib.suppress(OSError):
            notes = fingerprint(file)
            found.append((file, notes, [p for each in _digests(notes) for p in by_digest[each]]))

    def is_gone(path: str) -> bool:
        return path in changed or (
            path not in listed and (is_remote(path) or not Path(path).exists())
        )

    twins: dict[str, str] = {}
    for file, _, paths in found:
        alike = [p for p in paths if _stem(p) == _stem(file.path)]
        alike = alike or [p for p in paths if known[p].notes["modified"] == file.modified]
        if alike:
            twins[file.path] = max(alike, key=is_gone)
    taken = set(twins.values())
    for file, _, paths in found:
        free = (path for path in paths if path not in taken and is_gone(path))
        if file.path not in twins and (twin := next(free, None)):
            twins[file.path] = twin
            taken.add(twin)
    states = {path: known[path].with_notes(moved=1) for path in filter(is_gone, taken)}
    for file, notes, _ in found:
        if twin := twins.get(file.path):
            own, old = sources.get(file.path), known[twin]
            # Record ids hold the reading, so a path never has the same one twice.
            reading = own.reading + 1 if own else 0
            kept = {key: value for key, value in old.notes.items() if key != "content"}
            notes = {**kept, **notes, "inherited": old.position}
            states[file.path] = SourceState(position=old.position, reading=reading, notes=notes)
    return states, twins


def repeated_files(sources: Mapping[str, SourceState], new: Collection[str]) -> dict[str, str]:
    """For each of the `new` files whose content another has too, the path of that other."""
    first_paths: dict[object, str] = {}
    repeated = {}
    for path, state in sorted(sources.items(), key=lambda item: item[0] in new):
        if _holds_content(state) and not state.notes.keys() & {"inherited", "repeat"}:
            first = first_paths.setdefault(_digests(state.notes)[0], path)
            if first != path and path in new:
                repeated[path] = first
    return repeated


def _holds_content(state: SourceState) -> bool:
    return (
        state.is_file
        and (state.position > 0 or "repeat" in state.notes)
        and "moved" not in state.notes
    )


def _digests(notes: Notes) -> list[str | int]:
    return [notes[key] for key in ("content", "checksum") if key in notes]


def _is_compressed(name: str) -> bool:
    return format_suffix(PurePosixPath(name)) != PurePosixPath(name).suffix.lower()


def _stem(path: str) -> str:
    return path.rpartition(".")[0] if _is_compressed(path) else path
