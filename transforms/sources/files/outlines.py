"""Which columns a file has, by a few of its records."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from newslink.models.formats.csv_header import MissingColumnError
from newslink.models.formats.records import Malformed, Record
from newslink.transforms.sources.column_names import Part
from newslink.transforms.sources.fields import ArticleFields, Cell
from newslink.transforms.sources.files.listing import InputFile
from newslink.transforms.sources.options import InputOptions

_LISTED = 40
_SPLIT_FRAME = {"columns", "index", "data"}


def require_columns(
    file: InputFile,
    samples: Iterable[Record],
    head: Callable[[], Iterable[Record | Malformed]],
    options: InputOptions,
) -> None:
    """Every file needs one text, and any --id-column. `head` gives its first records."""
    missing: list[Part] = ["text", "id"] if options.id_column else ["text"]
    columns: dict[str, None] = {}
    for sample in samples:
        record = {**sample, **options.shared_by_folder(file.partition)}
        fields = ArticleFields(record, options)
        missing = [part for part in missing if not fields.has(part)]
        if not missing:
            if fields.may_be_ambiguous():
                _refuse_ambiguous_text(file, head(), options)
            return
        columns.update(dict.fromkeys(column_paths(record)))
    if columns:
        names = options.text_columns if missing[0] == "text" else [options.named["id"]]
        raise MissingColumnError(f"{file.path} has no {describe_missing(names, columns)}")


def _refuse_ambiguous_text(
    file: InputFile, records: Iterable[Record | Malformed], options: InputOptions
) -> None:
    """A file that mostly has its text under a standard name loses only the odd record."""
    problem = None
    for record in records:
        if not isinstance(record, Malformed):
            fields = ArticleFields(record, options)
            if isinstance(fields.text, Cell) and not fields.may_be_ambiguous():
                return
            problem = problem or (fields.text if isinstance(fields.text, Malformed) else None)
    if problem:
        raise MissingColumnError(f"{file.path}: {problem.detail}")


def describe_missing(names: Sequence[str], columns: Mapping[str, None]) -> str:
    listed = ", ".join(" ".join(name.split()) for name in list(columns)[:_LISTED])
    more = " and more" if len(columns) > _LISTED else ""
    hint = "; name one with --text-column" if len(names) > 1 else ""
    if columns.keys() == _SPLIT_FRAME:
        hint = "; write a data frame with to_json(orient='records')"
    return f"column named {' or '.join(names)}; its columns are {listed}{more}{hint}"


def column_paths(record: Record, prefix: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, Mapping) and value:
            yield from column_paths(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and isinstance(value[0], Mapping):
            yield f"{prefix}{name} (a list of {', '.join(map(str, value[0]))[:200]})"
        else:
            yield f"{prefix}{name}"
