"""Makes an export's window begin where the one before it really ended.

An export that ends at T lacks the rows dated before T that were not yet in view. So the window
from T reaches back to them. Loading an article twice changes nothing.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from newslink.models.core import files
from newslink.models.core.errors import UserError
from newslink.transforms.store.layout import WINDOWS
from newslink.transforms.store.view import FolderView


def note_early_end(folders: Sequence[files.Place], until: datetime | None) -> None:
    """For a window that ends in the future. Call it before the folders are read."""
    now = datetime.now(UTC)
    if until is None or until <= now:
        return
    for folder in folders:
        try:
            files.make_folder(folder / WINDOWS)
            files.write_new(_note(folder, until), now.isoformat().encode())
        except OSError as error:
            raise UserError(
                f"--until is in the future, and {folder} cannot note where this export really "
                f"ends ({error.strerror or error}); give a time that has passed"
            ) from error


def true_start(views: Sequence[FolderView], since: datetime | None) -> datetime | None:
    if since is None:
        return None
    notes = (files.read_if_present(_note(view.folder, since)) for view in views)
    ended = min([since, *(datetime.fromisoformat(note.decode()) for note in notes if note)])
    intervals = (each for view in views for each in view.state.all_intervals())
    return min([ended, *(began for began, published in intervals if began < ended <= published)])


def copy_notes(folder: files.Place, target: files.Place) -> None:
    for name in files.names(folder / WINDOWS):
        time = files.read(folder / WINDOWS / name)
        files.make_folder(target / WINDOWS)
        earliest = min(time, files.read_if_present(target / WINDOWS / name) or time)
        files.write(target / WINDOWS / name, earliest, durable=True)


def _note(folder: files.Place, end: datetime) -> files.Place:
    return folder / WINDOWS / f"{end.timestamp():.6f}"
