"""Fills in the load statements under data/."""

from pathlib import Path

import jinja2

from newslink.pipeline.graph.export.options import ExportOptions

_LABELS = ("Document", "Entity", "MENTIONS", "HAS_ROLE", "Erased")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "data"),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


def write_statements(template: str, path: Path, options: ExportOptions, **values: object) -> None:
    labels = {name: options.label_prefix + name for name in _LABELS}
    with path.open("w", encoding="utf-8") as file:
        file.writelines(_TEMPLATES.get_template(template).generate(**labels, **values))
