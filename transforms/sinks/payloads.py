"""What the payload of a reject shows of its article, though the record could not be parsed."""

import json
import re
from collections.abc import Iterator

from newslink.models.formats.json_lines import salvage
from newslink.transforms.sources.former_ids import url_id

# A shorter id, such as 7, is too likely to be the value of some other column.
_DISTINCTIVE_CHARACTERS = 8
_MOST_CELLS_AN_ID = 4

_ID_KEY = re.compile(r"(id|key|slug)$", re.IGNORECASE)
_ID_IN_DETAIL = re.compile(r' \(doc_id ("(?:[^"\\]|\\.)*")\)$')


def _members(payload: str) -> dict[str, str]:
    is_object = payload.lstrip("\ufeff \t").startswith("{")
    return {key: str(value).strip() for key, value in salvage(payload).items()} if is_object else {}


def split_detail(detail: str | None, payload: str | None) -> tuple[str | None, str | None]:
    """The `detail` and `doc_id` of a reject of format 1 or 2, which had no column for the id."""
    if detail and (named := _ID_IN_DETAIL.search(detail)):
        return detail[: named.start()], json.loads(named[1], strict=False)
    members = {key.lower(): value for key, value in _members(payload or "").items()}
    ids = {key: value for key, value in members.items() if _ID_KEY.search(key)}
    # Where another member may have been the --id-column, nothing tells which.
    doc_id = None if ids.keys() - {"id", "doc_id"} else ids.get("id") or ids.get("doc_id")
    return detail, doc_id and doc_id.encode(errors="backslashreplace").decode()


def possible_ids(payload: str) -> Iterator[str]:
    """For a reject with no `doc_id`: the values that may be its id, and the ids of its URLs."""
    if members := _members(payload):
        yield from (value for key, value in members.items() if _ID_KEY.search(key))
        values = list(members.values())
    else:
        cells = payload.split(",")
        runs = [
            (start, ",".join(cells[start : start + count]).strip(' "'))
            for start in range(len(cells))
            for count in range(1, _MOST_CELLS_AN_ID + 1)
        ]
        yield from (value for start, value in runs if start == 0 or "," in value)
        values = [value for _, value in runs]
    for value in values:
        if len(value) >= _DISTINCTIVE_CHARACTERS:
            yield value
        if "/" in value:
            yield url_id(value)
