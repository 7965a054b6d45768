"""How a language states a person's role, or credits a reporter.

The patterns read a text in which each name has shrunk to one of these characters.
"""

from dataclasses import dataclass

PERSON = "\ue000"
ORGANIZATION = "\ue001"
PLACE = "\ue002"
# A country's adjective.
NATIONALITY = "\ue003"
PARTY = "\ue004"
OTHER = "\ue005"


@dataclass(frozen=True, kw_only=True)
class RoleForms:
    """`regex` patterns that are matched at a person's name, and may look behind it."""

    # Each has the groups `role` and `entity`, and may have `former`. The same words give only one
    # role, so the surer patterns come first.
    roles: tuple[str, ...] = ()
    # A byline, or a credit for a picture or for editing.
    credit: str = "(?!)"
