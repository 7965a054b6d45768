"""The local folder that a command works in. It can hold articles' text, so none may be left."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from newslink.models.core import files
from newslink.transforms.store.attempt import STAGING
from newslink.transforms.store.folder import OutputFolder

_TEMPORARY = ".newslink-scratch-"


@contextlib.contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """Holds a lock in it, by which a later command tells a live one from one that was killed."""
    parent.mkdir(parents=True, exist_ok=True)
    _clear_killed(parent, prefix)
    # It gets its name only once it is locked, or another command could clear it away.
    made = Path(tempfile.mkdtemp(prefix=".", dir=parent))
    scratch = made.with_name(prefix + made.name[1:])
    try:
        with files.lock(made / "lock", wait=False):
            made.rename(scratch)
            yield scratch
    finally:
        files.remove(made)
        files.remove(scratch)


def temporary_folder() -> contextlib.AbstractContextManager[Path]:
    return scratch_folder(Path(tempfile.gettempdir()), _TEMPORARY)


def clear_temporary_folders() -> None:
    _clear_killed(Path(tempfile.gettempdir()), _TEMPORARY)


def writer_scratch(folder: OutputFolder) -> contextlib.AbstractContextManager[Path]:
    """On a disk it lies in the output folder, where the next writer finds it from any machine."""
    if not isinstance(folder.path, Path):
        return temporary_folder()
    return scratch_folder(folder.path / STAGING, "scratch-")


def _clear_killed(parent: Path, prefix: str) -> None:
    for old in parent.glob(f"{prefix}*/"):
        with (
            contextlib.suppress(BlockingIOError, FileNotFoundError, PermissionError),
            files.lock(old / "lock", wait=False),
        ):
            files.remove(old)
