"""Turns users' own columns into properties whose names every graph store takes."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from newslink.models.core.errors import UserError
from newslink.pipeline.store.snapshot import Snapshot, sql_string

MAX_PROPERTIES = 500
_NOT_A_LETTER_OR_DIGIT = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Properties:
    """The names of the users' properties, all of which hold text."""

    documents: list[str]
    entities: list[str]
    # Without one, a load keeps what a KB has said of an entity.
    has_kb: bool


def property_name(column: str, taken: Collection[str]) -> str:
    """`Parent Company` as `parent_company`, and `source`, which is taken, as `extra_source`."""
    name = _NOT_A_LETTER_OR_DIGIT.sub("_", column.lower()).strip("_")
    return name if name[:1].isalpha() and name not in taken else f"extra_{name}"


def create_with_properties(
    snapshot: Snapshot, view: str, query: str, columns: Collection[str]
) -> list[str]:
    """Makes a view of the query, with a property for each column of its map `extra`."""
    own = f"SELECT * EXCLUDE (extra) FROM ({query})"
    taken = {column["column_name"] for column in snapshot.rows(f"DESCRIBE {own}")}
    values = defaultdict(list)
    for column in sorted(columns):
        values[property_name(column, taken)].append(f"_row.extra[{sql_string(column)}]")
    if len(values) > MAX_PROPERTIES:
        raise UserError(
            f"the {view} have {len(values):,} columns of your own, "
            f"and an export takes up to {MAX_PROPERTIES}"
        )
    added = "".join(f', coalesce({", ".join(each)}) AS "{name}"' for name, each in values.items())
    snapshot.execute(f"CREATE VIEW {view} AS SELECT * EXCLUDE (extra){added} FROM ({query}) _row")
    return list(values)
