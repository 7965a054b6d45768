"""A KB's folder: immutable segments, a manifest for each version, and the current manifest."""

import contextlib
import hashlib
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints, ValidationError

from newslink.models.core import files
from newslink.models.core.errors import UserError

FORMAT = 1
# A KB that has a packed segment is of this format, so that an earlier release says why it fails.
_PACKED_FORMAT = 2
PACKED_SUFFIX = ".safetensors"
KEEP_REPLACED_SECONDS = 24 * 3600
_MANIFEST = "manifest.json"
_OWN_NAMES = {_MANIFEST, "segments", "versions", ".lock", ".scratch", ".dumps"}
_Digest = Annotated[str, StringConstraints(pattern="^[0-9a-f]+$")]


class _Format(BaseModel):
    format: int


class Manifest(_Format):
    version: _Digest
    segments: list[_Digest]
    """Oldest first."""


def is_kb(path: Path) -> bool:
    return (path / _MANIFEST).is_file()


def segment_path(kb: Path, digest: str) -> Path:
    packed = kb / "segments" / f"{digest}{PACKED_SUFFIX}"
    return packed if packed.exists() else packed.with_suffix(".sqlite")


def read_manifest(kb: Path, version: str | None = None) -> Manifest:
    if not is_kb(kb):
        raise UserError(f"{kb} is not a knowledge base; `newslink kb build` makes one")
    path = kb / _MANIFEST if version is None else kb / "versions" / f"{version}.json"
    try:
        text = path.read_bytes()
        if (found := _Format.model_validate_json(text).format) not in (FORMAT, _PACKED_FORMAT):
            raise UserError(f"{kb} has KB format {found}, which needs a newer newslink")
        return Manifest.model_validate_json(text)
    except FileNotFoundError as error:
        raise UserError(f"{kb} does not hold version {version}") from error
    except (OSError, ValidationError) as error:
        raise UserError(f"cannot read {path}: it is damaged or not readable") from error


def version_of(segments: Sequence[str]) -> str:
    return hashlib.sha256(f"{FORMAT} {' '.join(segments)}".encode()).hexdigest()[:16]


def current_version(path: str | Path) -> str:
    return read_manifest(Path(path)).version


@contextlib.contextmanager
def writing(kb: Path) -> Iterator[Path]:
    """Waits to be the KB's only writer, and yields an empty folder for unfinished files."""
    try:
        kb.mkdir(parents=True, exist_ok=True)
        if not is_kb(kb) and {entry.name for entry in kb.iterdir()} - _OWN_NAMES:
            raise UserError(f"{kb} holds other files; a knowledge base needs a folder of its own")
        lock = files.lock(kb / ".lock", wait=True)
    except OSError as error:
        raise UserError(f"cannot write a knowledge base at {kb}: {error.strerror}") from error
    with lock:
        scratch = kb / ".scratch"
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def publish(kb: Path, kept: Sequence[str], new_segment: Path, digest: str) -> str:
    """Makes `kept` and the new segment the current version. Call it within `writing`."""
    segments = [*kept, digest]
    version = version_of(segments)
    _move_durably(new_segment, kb / "segments" / f"{digest}{new_segment.suffix or '.sqlite'}")
    is_packed = segment_path(kb, segments[0]).suffix == PACKED_SUFFIX
    its_format = _PACKED_FORMAT if is_packed else FORMAT
    manifest = Manifest(format=its_format, version=version, segments=segments)
    with contextlib.suppress(UserError, FileNotFoundError):
        # A version's age counts from when it was replaced.
        os.utime(kb / "versions" / f"{current_version(kb)}.json")
    for target in (kb / "versions" / f"{version}.json", kb / _MANIFEST):
        draft = new_segment.with_name(_MANIFEST)
        draft.write_text(manifest.model_dump_json(indent=2) + "\n", encoding="utf-8")
        _move_durably(draft, target)
    _delete_old_versions(kb)
    return version


def _move_durably(source: Path, target: Path) -> None:
    files.make_folder(target.parent)
    files.sync(source)
    files.rename(source, target)
    files.sync(target.parent)


def share_segment(segment: Path, kb: Path, scratch: Path) -> None:
    """Gives the KB another's segment, as a hard link where the file system allows one."""
    if not (target := kb / "segments" / segment.name).exists():
        try:
            os.link(segment, scratch / segment.name)
        except OSError:
            shutil.copyfile(segment, scratch / segment.name)
        _move_durably(scratch / segment.name, target)


def _delete_old_versions(kb: Path) -> None:
    used = set()
    for path in (kb / "versions").glob("*.json"):
        if time.time() - path.stat().st_mtime > KEEP_REPLACED_SECONDS:
            path.unlink()
        else:
            with contextlib.suppress(UserError):
                used.update(read_manifest(kb, path.stem).segments)
    for path in (kb / "segments").iterdir():
        if path.stem not in used:
            path.unlink()
