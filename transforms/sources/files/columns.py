"""Finds a wrong column name before any work is done."""

from collections.abc import Sequence

from newslink.models.formats.csv_header import MissingColumnError
from newslink.transforms.sources.fields import ABSENT, Fields
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.files.outlines import column_paths, describe_missing
from newslink.transforms.sources.files.readers import UnreadableFileError, open_reader
from newslink.transforms.sources.options import InputOptions


def check_columns(
    files: Sequence[InputFile], options: InputOptions, *, every_file: bool = False
) -> list[str]:
    """Raises if no file has the text and any --id-column; with `every_file`, if one lacks them.

    Returns a line for each other column that an option names and no file has: files may differ
    in those.
    """
    optional = (name for part, name in options.named.items() if part not in ("text", "id"))
    unseen = [*optional, *options.keep_columns]
    columns: dict[str, None] = {}
    first_lack = None
    for file in files:
        if columns and not unseen and not every_file:
            break
        try:
            with open_reader(file, options) as reader:
                for sample in reader.samples():
                    fields = Fields({**file.partition, **sample})
                    columns.update(dict.fromkeys([*column_paths(sample), *file.partition]))
                    unseen = [name for name in unseen if fields.get(name) is ABSENT]
                    if not unseen:
                        break
        except MissingColumnError as error:
            first_lack = first_lack or error
        except UnreadableFileError:
            continue  # The job names it when it comes to it, and finishes the others.
    if first_lack and (every_file or not columns):
        raise first_lack
    return [
        f"no input file has a {describe_missing([name], columns)}" for name in unseen if columns
    ]
